//! Time as a plain value, so that deadlines survive a restart.

use std::ops::{Add, Sub};
use std::str::FromStr;
use std::time::{Duration, SystemTime};

use jiff::{Span, SpanRelativeTo};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Milliseconds since the Unix epoch.
#[derive(
    Debug,
    Default,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
)]
pub struct Time(pub u64);

impl Time {
    /// Zero if the clock went back.
    pub fn since(self, earlier: Self) -> Duration {
        Duration::from_millis(self.0.saturating_sub(earlier.0))
    }
}

impl Add<Duration> for Time {
    type Output = Self;

    fn add(self, duration: Duration) -> Self {
        Self(self.0.saturating_add(Millis::from(duration).0))
    }
}

impl Sub<Duration> for Time {
    type Output = Self;

    fn sub(self, duration: Duration) -> Self {
        Self(self.0.saturating_sub(Millis::from(duration).0))
    }
}

impl From<SystemTime> for Time {
    fn from(time: SystemTime) -> Self {
        Self::default() + time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default()
    }
}

/// A duration that is a number of milliseconds in JSON.
#[derive(
    Debug, Default, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
pub struct Millis(pub u64);

impl From<Duration> for Millis {
    fn from(duration: Duration) -> Self {
        Self(duration.as_millis().try_into().unwrap_or(u64::MAX))
    }
}

impl From<Millis> for Duration {
    fn from(millis: Millis) -> Self {
        Self::from_millis(millis.0)
    }
}

/// As people write it: `90s`, `1h 30m`, `2 days`.
impl FromStr for Millis {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let length =
            text.parse().and_then(|it: Span| it.to_duration(SpanRelativeTo::days_are_24_hours()));
        let length = length.ok().and_then(|length| Duration::try_from(length).ok());
        length.map(Self::from).ok_or("give a length of time with its unit, such as 90s, 30m or 2h")
    }
}

/// The two largest units: `48s`, `4m12s`, `2h5m`.
impl std::fmt::Display for Millis {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let seconds = self.0 / 1000;
        let (minutes, hours) = (seconds / 60, seconds / 3600);
        match seconds {
            0..60 => write!(f, "{seconds}s"),
            60..3600 => write!(f, "{minutes}m{}s", seconds % 60),
            3600..86_400 => write!(f, "{hours}h{}m", minutes % 60),
            _ => write!(f, "{}d{}h", hours / 24, hours % 24),
        }
    }
}

/// Time that counts only while something runs.
#[derive(Debug, Default, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Stopwatch {
    counted: Duration,
    since: Option<Time>,
}

impl Stopwatch {
    pub fn set_running(&mut self, running: bool, now: Time) {
        *self = Self { counted: self.read(now), since: running.then_some(now) };
    }

    pub fn read(&self, now: Time) -> Duration {
        self.counted + self.since.map_or(Duration::ZERO, |since| now.since(since))
    }

    /// Takes back time that should not have counted.
    pub fn excuse(&mut self, gap: Duration) {
        self.since = self.since.map(|since| since + gap);
    }
}
