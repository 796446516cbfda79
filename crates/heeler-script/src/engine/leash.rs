//! The hold that other threads have on a script.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::Duration;

use heeler_core::script::Output;
use heeler_core::time::Millis;

use super::cpu::ThreadClock;
use super::meter::Halt;

/// For the script to halt by itself, which also tells where it was.
const SLACK: Duration = Duration::from_millis(300);

/// QuickJS asks whether to halt only once in 10,000 operations, however long each takes. So a loop
/// around a slow built-in goes on far past its limit, and only another thread can see that.
#[derive(Default)]
pub struct Leash {
    stop: AtomicBool,
    clock: OnceLock<Option<ThreadClock>>,
    /// In milliseconds of `clock`; 0 while the script waits.
    deadline: AtomicU64,
}

impl Leash {
    /// Interrupts the script for good. It gives no further output.
    pub fn stop(&self) {
        self.stop.store(true, Ordering::Relaxed);
    }

    /// The least time before the script can have outrun its CPU limit; `None` while it waits.
    pub fn time_left(&self) -> Option<Duration> {
        // Read before the deadline, so that it cannot be held against that of an earlier step.
        let used = self.clock.get()?.as_ref()?.read()?;
        let deadline = Some(self.deadline.load(Ordering::SeqCst)).filter(|it| *it > 0)?;
        Some((Duration::from_millis(deadline) + SLACK).saturating_sub(used))
    }

    /// Stops a script that has no time left, and gives the last output in its place.
    pub fn give_up(&self) -> Vec<Output> {
        self.stop();
        Vec::from_iter(Halt::Cpu.complaint().map(Output::Threw))
    }

    pub(super) fn is_stopped(&self) -> bool {
        self.stop.load(Ordering::Relaxed)
    }

    /// Called on the script's thread, in whose CPU time the deadline is.
    pub(super) fn set_deadline(&self, deadline: Option<Duration>) {
        self.clock.get_or_init(ThreadClock::of_this_thread);
        self.deadline.store(deadline.map_or(0, |it| Millis::from(it).0), Ordering::SeqCst);
    }
}
