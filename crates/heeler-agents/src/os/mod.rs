//! Every call that differs between operating systems.

mod awake;
#[cfg(target_os = "linux")]
mod linux;
#[cfg(not(target_os = "linux"))]
mod portable;
mod removal;
#[cfg(target_os = "linux")]
mod shield;

use std::path::Path;
use std::time::Duration;

use heeler_core::api::Capacity;
use heeler_core::time::Time;
use rustix::fs::{StatVfsMountFlags, statvfs};
use rustix::process::{Pid, Signal};
use serde::{Deserialize, Serialize};

pub use awake::Awake;
#[cfg(target_os = "linux")]
pub use linux::*;
#[cfg(not(target_os = "linux"))]
pub use portable::*;
pub use removal::until_removed;
#[cfg(target_os = "linux")]
pub(crate) use shield::shield;

/// Only where the system cannot tell of a change by itself.
const POLL: Duration = Duration::from_secs(2);

/// One process, told apart from any later one that gets its pid.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Identity {
    pub pid: u32,
    /// In the system's own unit, which only rises.
    pub start: u64,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Process {
    pub identity: Identity,
    /// 0 at the top of a pid namespace.
    pub parent: u32,
    pub group: u32,
    pub session: u32,
    pub is_zombie: bool,
}

/// A number that a process hands down to all its descendants. It still tells whose they are when
/// their keeper was killed, and ancestry no longer does.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Mark(u64);

impl Identity {
    fn is_alive(self) -> bool {
        process(self.pid).is_some_and(|it| it.identity == self && !it.is_zombie)
    }

    async fn poll_for_exit(self) {
        while self.is_alive() {
            tokio::time::sleep(POLL).await;
        }
    }
}

/// The process, its parent, and so on.
pub(crate) fn lineage(pid: u32) -> impl Iterator<Item = Identity> {
    let parent = |child: &Process| {
        process(child.parent).filter(|parent| parent.identity.start <= child.identity.start)
    };
    std::iter::successors(process(pid), parent).map(|process| process.identity)
}

fn pid(number: u32) -> Option<Pid> {
    Pid::from_raw(number.try_into().ok()?)
}

/// Failure means that the process is gone, or beyond this user's reach.
pub(crate) fn signal(process: u32, signal: Signal) {
    pid(process).map(|pid| rustix::process::kill_process(pid, signal));
}

pub(crate) fn signal_group(group: u32, signal: Signal) {
    // Group 1 would mean every process of the user.
    let group = pid(group).filter(|group| !group.is_init());
    group.map(|group| rustix::process::kill_process_group(group, signal));
}

/// The bytes that programs can still take without swapping, within this process's control group.
pub fn free_memory() -> u64 {
    memory().free_bytes
}

pub fn memory() -> Capacity {
    let Ok(mut system) = sysinfo::System::new() else { return Capacity::default() };
    system.refresh_memory();
    let (total, used) =
        system.cgroup_limits().map_or((u64::MAX, 0), |it| (it.total_memory, it.rss));
    Capacity {
        free_bytes: system.available_memory().min(total.saturating_sub(used)),
        total_bytes: system.total_memory().min(total),
    }
}

/// What this user can still write there. `None` for a disk that is read-only, or does not tell.
pub fn disk(folder: &Path) -> Option<Capacity> {
    let disk = statvfs(folder).ok()?;
    let is_written = !disk.f_flag.contains(StatVfsMountFlags::RDONLY) && disk.f_blocks > 0;
    let free = if rustix::process::geteuid().is_root() { disk.f_bfree } else { disk.f_bavail };
    let bytes = |blocks: u64| blocks.saturating_mul(disk.f_frsize);
    is_written.then(|| Capacity { free_bytes: bytes(free), total_bytes: bytes(disk.f_blocks) })
}

/// By the clock that dates files: one written after this moment never seems older.
pub(crate) fn now() -> Time {
    Time(millis(FILE_CLOCK))
}

fn millis(clock: rustix::time::ClockId) -> u64 {
    let time = rustix::time::clock_gettime(clock);
    (time.tv_sec * 1000 + time.tv_nsec / 1_000_000).try_into().unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn this_process_is_described_as_the_system_knows_it() {
        let own = processes().into_iter().find(|it| it.identity.pid == std::process::id()).unwrap();
        assert_eq!(own.parent, std::os::unix::process::parent_id());
        assert!(now().since(own.identity.started_at()).as_secs() < 3600);
        assert!(free_memory() > 0);
    }
}
