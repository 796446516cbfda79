//! The wall clock, and the moments when it cannot be taken at its word.

use std::time::{Duration, Instant, SystemTime};

use heeler_core::time::Time;

/// Less than this is the clock being tuned.
const SMALLEST_JUMP: Duration = Duration::from_secs(2);
const RETRY_SPACING: Duration = Duration::from_millis(200);

pub fn now() -> Time {
    SystemTime::now().into()
}

pub struct Clock {
    wall: Time,
    steady: Instant,
    retry_at: Instant,
}

impl Clock {
    pub fn new() -> Self {
        Self { wall: now(), steady: Instant::now(), retry_at: Instant::now() }
    }

    /// How far the wall clock has run ahead since the last call, as it does while the machine sleeps.
    pub fn jump(&mut self) -> Option<Duration> {
        let ahead = now().since(self.wall).saturating_sub(self.steady.elapsed());
        (self.wall, self.steady) = (now(), Instant::now());
        (ahead >= SMALLEST_JUMP).then_some(ahead)
    }

    /// Keeps a busy daemon from trying a full disk with every message.
    pub fn may_retry(&mut self) -> bool {
        let due = Instant::now() >= self.retry_at;
        if due {
            self.retry_at = Instant::now() + RETRY_SPACING;
        }
        due
    }

    pub fn retry_now(&mut self) {
        self.retry_at = Instant::now();
    }
}
