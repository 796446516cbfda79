//! Processes as `/proc` shows them.

use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Read};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use heeler_core::time::Time;
use rustix::fs::inotify::{self, CreateFlags, WatchFlags};
use rustix::process::{PidfdFlags, Resource, Rlimit, Signal};
use rustix::time::ClockId;
use tokio::io::Interest;
use tokio::io::unix::AsyncFd;

use super::{Identity, Mark, Process};

pub(super) const STAY_AWAKE: [&str; 4] =
    ["systemd-inhibit", "--what=idle", "--who=heeler", "--why=Agents are at work"];
pub(super) const FILE_CLOCK: ClockId = ClockId::RealtimeCoarse;

pub(crate) fn process(pid: u32) -> Option<Process> {
    let mut stat = [0; 1024];
    let length = File::open(format!("/proc/{pid}/stat")).ok()?.read(&mut stat).ok()?;
    let stat = String::from_utf8_lossy(&stat[..length]);
    // The program's name comes first, in brackets, and may itself hold any character.
    let mut fields = stat.rsplit_once(") ")?.1.split(' ');
    let is_zombie = fields.next()? == "Z";
    let mut number = || fields.next()?.parse().ok();
    let (parent, group, session) = (number()?, number()?, number()?);
    let start = fields.nth(15)?.parse().ok()?;
    Some(Process { identity: Identity { pid, start }, parent, group, session, is_zombie })
}

pub(crate) fn processes() -> Vec<Process> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    entries.filter_map(|entry| process(entry.file_name().to_str()?.parse().ok()?)).collect()
}

impl Identity {
    pub(crate) fn started_at(self) -> Time {
        let boot =
            super::millis(ClockId::Realtime).saturating_sub(super::millis(ClockId::Boottime));
        Time(boot + self.start * 1000 / rustix::param::clock_ticks_per_second())
    }
}

/// A mark is the hard limit on file locks. Linux does not enforce that limit, every child inherits
/// it, and only root can raise it again.
impl Mark {
    const HIGHEST: u64 = 1 << 62;
    const SPREAD: u64 = 1 << 48;

    fn own() -> Self {
        Self(rustix::process::getrlimit(Resource::Locks).maximum.unwrap_or(u64::MAX))
    }

    /// `None` where the limit is already too low to leave room for a unique number.
    pub(crate) fn new() -> Option<Self> {
        let floor = Self::own().0.min(Self::HIGHEST).checked_sub(Self::SPREAD)?;
        Some(Self(floor + RandomState::new().hash_one(()) % Self::SPREAD))
    }

    /// `None` unless the process was marked more deeply than this one.
    pub(crate) fn of(pid: u32) -> Option<Self> {
        let limits = fs::read_to_string(format!("/proc/{pid}/limits")).ok()?;
        let limit = limits.lines().find_map(|line| line.strip_prefix("Max file locks"))?;
        let mark = Self(limit.split_whitespace().nth(1)?.parse().ok()?);
        (mark < Self::own()).then_some(mark)
    }
}

/// Orphans among this process's descendants become its children, and so stay in its tree.
pub fn adopt_orphans() -> io::Result<()> {
    Ok(rustix::process::set_child_subreaper(Some(rustix::process::getpid()))?)
}

/// The command's process will carry the mark, and die with this one.
#[expect(unsafe_code, reason = "only the child itself can ask for these")]
pub fn tether(command: &mut Command, mark: Option<Mark>) {
    let in_child = move || {
        if let Some(Mark(limit)) = mark {
            let limit = Rlimit { current: Some(limit), maximum: Some(limit) };
            rustix::process::setrlimit(Resource::Locks, limit)?;
        }
        Ok(rustix::process::set_parent_process_death_signal(Some(Signal::KILL))?)
    };
    // SAFETY: between fork and exec it makes plain system calls, and takes no lock or memory.
    unsafe { command.pre_exec(in_child) };
}

pub fn peer(stream: &UnixStream) -> Option<u32> {
    let credentials = rustix::net::sockopt::socket_peercred(stream).ok()?;
    credentials.pid.as_raw_pid().try_into().ok()
}

/// For a fifth of the last ten seconds, every busy task has waited for memory.
pub fn is_memory_critical() -> Option<bool> {
    Some(stalled_percent(&fs::read_to_string("/proc/pressure/memory").ok()?)? >= 20.0)
}

fn stalled_percent(pressure: &str) -> Option<f64> {
    let line = pressure.lines().find_map(|line| line.strip_prefix("full avg10="))?;
    line.split(' ').next()?.parse().ok()
}

#[test]
fn pressure_counts_only_when_every_task_is_stalled() {
    let pressure = "some avg10=61.50 avg60=9.00 avg300=2.14 total=10480994\n\
                    full avg10=23.25 avg60=3.00 avg300=0.70 total=1046937\n";
    assert_eq!(stalled_percent(pressure), Some(23.25));
}

/// The words that the process was started with.
pub fn arguments(pid: u32) -> Vec<String> {
    let words = fs::read(format!("/proc/{pid}/cmdline")).unwrap_or_default();
    String::from_utf8_lossy(&words).split_terminator('\0').map(str::to_owned).collect()
}

#[expect(unsafe_code, reason = "tokio has no safe way to wait on a descriptor")]
fn awaitable(descriptor: OwnedFd) -> io::Result<AsyncFd<OwnedFd>> {
    // SAFETY: an owned descriptor stays open, and the same, until it is dropped.
    Ok(unsafe { AsyncFd::register_with_interest(descriptor, Interest::READABLE) }?)
}

/// Returns once the process has exited.
pub async fn exit_of(identity: Identity) {
    let open = |pid| rustix::process::pidfd_open(pid, PidfdFlags::empty()).ok();
    match super::pid(identity.pid).and_then(open).and_then(|it| awaitable(it).ok()) {
        // Checked after the opening, which may have met a later process of the same pid.
        Some(exit) if identity.is_alive() => _ = exit.readable().await,
        _ => identity.poll_for_exit().await,
    }
}

/// Wakes when a file was written in one of its folders.
pub struct Folders(AsyncFd<OwnedFd>);

impl Folders {
    pub fn new() -> io::Result<Self> {
        Ok(Self(awaitable(inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK)?)?))
    }

    pub fn add(&self, folder: &Path) {
        inotify::add_watch(&self.0, folder, WatchFlags::CLOSE_WRITE | WatchFlags::MOVED_TO).ok();
    }

    /// Also wakes when it loses an entry, or when it or a folder above it is moved.
    pub fn add_for_removal(&self, folder: &Path) -> io::Result<()> {
        for above in folder.ancestors().skip(1) {
            inotify::add_watch(&self.0, above, WatchFlags::MOVE_SELF).ok();
        }
        let loss = WatchFlags::DELETE | WatchFlags::MOVE | WatchFlags::MOVE_SELF;
        Ok(inotify::add_watch(&self.0, folder, loss).map(drop)?)
    }

    pub async fn changed(&self) -> io::Result<()> {
        let read = |events: &OwnedFd| Ok(rustix::io::read(events, &mut [0; 4096])?);
        self.0.async_io(Interest::READABLE, read).await.map(drop)
    }
}
