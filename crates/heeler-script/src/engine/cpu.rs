//! A thread's CPU time.

#![expect(unsafe_code, reason = "no library reads the clock of another thread")]

use std::time::Duration;

use rustix::time::{ClockId, Timespec, clock_gettime};

pub fn time_of_this_thread() -> Duration {
    clock_gettime(ClockId::ThreadCPUTime).try_into().unwrap_or_default()
}

/// One thread's CPU time, for any thread to read.
pub struct ThreadClock(libc::clockid_t);

impl ThreadClock {
    #[cfg(target_os = "linux")]
    pub fn of_this_thread() -> Option<Self> {
        let mut id = 0;
        // SAFETY: the thread is alive, and `id` can be written.
        let status = unsafe { libc::pthread_getcpuclockid(libc::pthread_self(), &mut id) };
        (status == 0).then_some(Self(id))
    }

    #[cfg(not(target_os = "linux"))]
    pub fn of_this_thread() -> Option<Self> {
        None
    }

    /// `None` once the thread has ended.
    pub fn read(&self) -> Option<Duration> {
        let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
        // SAFETY: `time` can be written, and a clock that is gone is only an error.
        let status = unsafe { libc::clock_gettime(self.0, &mut time) };
        let time = Timespec { tv_sec: time.tv_sec, tv_nsec: time.tv_nsec };
        time.try_into().ok().filter(|_| status == 0)
    }
}
