//! macOS and others, untested. They have no subreaper, so a process that detaches leaves the tree.

use std::io;
use std::os::unix::net::UnixStream;
use std::process::Command;

use heeler_core::time::Time;
use rustix::time::ClockId;
use sysinfo::{Pid, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind};

use super::{Identity, Mark, Process};

pub(super) const STAY_AWAKE: [&str; 2] = ["caffeinate", "-i"];
pub(super) const FILE_CLOCK: ClockId = ClockId::Realtime;

pub(crate) fn process(pid: u32) -> Option<Process> {
    list(ProcessesToUpdate::Some(&[Pid::from_u32(pid)])).pop()
}

pub(crate) fn processes() -> Vec<Process> {
    list(ProcessesToUpdate::All)
}

fn list(which: ProcessesToUpdate) -> Vec<Process> {
    let Ok(mut system) = System::new() else { return Vec::new() };
    system.refresh_processes_specifics(which, true, ProcessRefreshKind::nothing().without_tasks());
    let describe = |process: &sysinfo::Process| {
        let pid = process.pid().as_u32();
        let group = rustix::process::getpgid(Some(super::pid(pid)?)).ok()?;
        Some(Process {
            identity: Identity { pid, start: process.start_time() },
            parent: process.parent().map_or(0, Pid::as_u32),
            group: group.as_raw_pid().try_into().ok()?,
            session: process.session_id().map_or(0, Pid::as_u32),
            is_zombie: process.status() == ProcessStatus::Zombie,
        })
    };
    system.processes().values().filter_map(describe).collect()
}

impl Identity {
    pub(crate) fn started_at(self) -> Time {
        Time(self.start * 1000)
    }
}

impl Mark {
    pub(crate) fn new() -> Option<Self> {
        None
    }

    pub(crate) fn of(_pid: u32) -> Option<Self> {
        None
    }
}

pub fn adopt_orphans() -> io::Result<()> {
    Ok(())
}

pub fn tether(_command: &mut Command, _mark: Option<Mark>) {}

pub fn shield(_command: &mut Command, _home: &heeler_home::Home, _files: std::path::PathBuf) {}

pub fn peer(_stream: &UnixStream) -> Option<u32> {
    None
}

pub fn is_memory_critical() -> Option<bool> {
    const CRITICAL: &[u8] = b"4";
    let level = ["-n", "kern.memorystatus_vm_pressure_level"];
    let said = Command::new("sysctl").args(level).output().ok()?;
    said.status.success().then(|| said.stdout.trim_ascii() == CRITICAL)
}

pub fn arguments(pid: u32) -> Vec<String> {
    let (Ok(mut system), pid) = (System::new(), Pid::from_u32(pid)) else { return Vec::new() };
    let words = ProcessRefreshKind::nothing().without_tasks().with_cmd(UpdateKind::Always);
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), true, words);
    let words = system.process(pid).map_or(&[][..], |process| process.cmd());
    words.iter().map(|word| word.to_string_lossy().into()).collect()
}

pub async fn exit_of(identity: Identity) {
    identity.poll_for_exit().await;
}

/// Without the system's help, any file may have changed at any time.
pub struct Folders;

impl Folders {
    pub fn new() -> io::Result<Self> {
        Ok(Self)
    }

    pub fn add(&self, _folder: &std::path::Path) {}

    pub fn add_for_removal(&self, _folder: &std::path::Path) -> io::Result<()> {
        Ok(())
    }

    pub async fn changed(&self) -> io::Result<()> {
        tokio::time::sleep(super::POLL).await;
        Ok(())
    }
}
