//! A thread's CPU time.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rustix::param::clock_ticks_per_second;
use rustix::time::{ClockId, clock_gettime};

pub fn time_of_this_thread() -> Duration {
    clock_gettime(ClockId::ThreadCPUTime).try_into().unwrap_or_default()
}

/// One thread's CPU time, for any thread to read.
pub struct ThreadClock(PathBuf);

impl ThreadClock {
    /// `None` on a system without `/proc`.
    pub fn of_this_thread() -> Option<Self> {
        Some(Self(Path::new("/proc/thread-self/stat").canonicalize().ok()?))
    }

    /// `None` once the thread has ended.
    pub fn read(&self) -> Option<Duration> {
        let stat = fs::read_to_string(&self.0).ok()?;
        // After the thread's name come eleven other fields, and then its user and system time.
        let times = stat.rsplit_once(") ")?.1.split(' ').skip(11).take(2);
        let ticks: Option<u64> = times.map(|it| it.parse::<u64>().ok()).sum();
        Some(Duration::from_millis(ticks? * 1000 / clock_ticks_per_second()))
    }
}
