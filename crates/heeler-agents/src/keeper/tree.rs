//! The processes that an agent started, and how they end.

use std::collections::{HashMap, HashSet};
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::{Duration, Instant};

use heeler_home::Home;
use rustix::io::Errno;
use rustix::process::{Signal, WaitOptions};

use super::{Census, Folder, Tag};
use crate::os::{self, Mark, Process};

/// For an agent to save its conversation and end its commands.
const AGENT_GRACE: Duration = Duration::from_millis(600);
const OTHERS_GRACE: Duration = Duration::from_millis(300);
/// A process that outlasts this much killing belongs to root, or hangs in the kernel.
const KILLING: Duration = Duration::from_millis(500);

/// This keeper's descendants.
pub struct Tree {
    home: Home,
    /// Until it has been reaped.
    agent: Option<u32>,
    /// The daemon that this keeper started, which may not hold the lock yet.
    pub daemon: Option<u32>,
    /// As of the last reaping.
    has_children: bool,
}

impl Tree {
    pub fn new(home: Home, agent: Option<u32>) -> Self {
        Self { home, agent, daemon: None, has_children: true }
    }

    /// Collects the children that have exited, and gives the agent's status if it is one of them.
    pub fn reap(&mut self) -> Option<ExitStatus> {
        let mut found = None;
        loop {
            let waited = rustix::process::wait(WaitOptions::NOHANG);
            self.has_children = waited.as_ref().err() != Some(&Errno::CHILD);
            let Ok(Some((pid, status))) = waited else { return found };
            let is_it = |child: &mut u32| u32::try_from(pid.as_raw_pid()) == Ok(*child);
            self.daemon.take_if(is_it);
            if self.agent.take_if(is_it).is_some() {
                found = Some(ExitStatus::from_raw(status.as_raw()));
            }
        }
    }

    /// Reading every process is dear when hundreds of keepers end at once, so most never do.
    fn members(&self) -> Members {
        if !self.has_children {
            return Members::default();
        }
        let keeper = std::process::id();
        Members::find(&self.home, self.daemon, |process| process.parent == keeper)
    }

    pub fn census(&self, note: String) -> Census {
        let keeper = std::process::id();
        let mut others = self.members().processes;
        others.retain(|it| Some(it.identity.pid) != self.agent && !it.is_zombie);
        Census {
            note,
            orphaned: others.iter().any(|it| it.parent == keeper),
            detached: others.iter().any(|it| it.session != keeper),
            latest_start: others.iter().map(|it| it.identity.started_at()).max(),
        }
    }

    /// Reaping comes before each look, never after: a process that forks and exits to dodge the
    /// look then still leaves a zombie in it, whose group holds the child.
    fn look(&mut self) -> Members {
        self.reap();
        self.members()
    }

    /// True if nothing is left.
    pub fn end(&mut self) -> bool {
        self.agent.inspect(|&agent| os::signal_group(agent, Signal::TERM));
        within(AGENT_GRACE, || self.reap().is_some() || self.agent.is_none());
        self.look().signal(Signal::TERM);
        within(OTHERS_GRACE, || self.look().processes.is_empty())
            || within(KILLING, || self.look().kill())
    }
}

/// Kills a keeper that is dead or deaf, and all that can still be shown to be its own.
pub fn sweep(home: &Home, tag: &Tag) {
    let is_marked = |process: &Process| {
        let is_younger = process.identity.start >= tag.keeper.start;
        is_younger && tag.mark.is_some() && Mark::of(process.identity.pid) == tag.mark
    };
    let is_alive = || os::process(tag.keeper.pid).is_some_and(|it| it.identity == tag.keeper);
    within(KILLING, || {
        let keeper = is_alive().then_some(tag.keeper.pid);
        let is_root = |it: &Process| !it.is_zombie && (Some(it.parent) == keeper || is_marked(it));
        Members::find(home, None, is_root).kill()
    });
    if is_alive() {
        os::signal(tag.keeper.pid, Signal::KILL);
    }
}

/// The exit of a process that is not a child gives no signal, so this has to look again and again.
fn within(patience: Duration, mut is_done: impl FnMut() -> bool) -> bool {
    let start = Instant::now();
    while !is_done() {
        if start.elapsed() > patience {
            return false;
        }
        std::thread::sleep(Duration::from_millis(1) + start.elapsed() / 4);
    }
    true
}

#[derive(Default)]
struct Members {
    processes: Vec<Process>,
    /// Those that hold members alone. A signal to a group cannot miss a child in mid-fork.
    groups: HashSet<u32>,
}

impl Members {
    /// The roots and their descendants, but for the home's daemon and keepers and theirs.
    fn find(home: &Home, daemon: Option<u32>, is_root: impl Fn(&Process) -> bool) -> Self {
        let all = os::processes();
        let mut processes = descend(&all, is_root);
        let spared = pids(&spared(home, daemon, &processes));
        processes.retain(|it| !spared.contains(&it.identity.pid));
        let members = pids(&processes);
        let mut groups: HashSet<_> = processes.iter().map(|it| it.group).collect();
        for other in all.iter().filter(|it| !members.contains(&it.identity.pid)) {
            groups.remove(&other.group);
        }
        Self { processes, groups }
    }

    fn signal(&self, signal: Signal) {
        self.groups.iter().for_each(|&group| os::signal_group(group, signal));
        let loners = self.processes.iter().filter(|it| !self.groups.contains(&it.group));
        loners.for_each(|it| os::signal(it.identity.pid, signal));
    }

    /// True if there was nothing left to kill.
    fn kill(self) -> bool {
        self.signal(Signal::KILL);
        self.processes.is_empty()
    }
}

fn spared(home: &Home, daemon: Option<u32>, among: &[Process]) -> Vec<Process> {
    // Keepers lead their sessions, which few others do; tags are read only then.
    let has_leader = among.iter().any(|it| it.session == it.identity.pid);
    let folders = if has_leader { Folder::all(home).unwrap_or_default() } else { Vec::new() };
    let keepers: HashSet<_> = folders.iter().flat_map(Folder::tag).map(|it| it.keeper).collect();
    let daemons = [daemon, home.last_daemon(), Some(std::process::id())];
    descend(among, |it| daemons.contains(&Some(it.identity.pid)) || keepers.contains(&it.identity))
}

fn pids(processes: &[Process]) -> HashSet<u32> {
    processes.iter().map(|it| it.identity.pid).collect()
}

fn descend(all: &[Process], is_root: impl Fn(&Process) -> bool) -> Vec<Process> {
    let (mut found, others): (Vec<Process>, Vec<_>) = all.iter().partition(|it| is_root(it));
    let mut children = HashMap::<u32, Vec<Process>>::new();
    others.into_iter().for_each(|it| children.entry(it.parent).or_default().push(it));
    let mut next = 0;
    while let Some(parent) = found.get(next).map(|it| it.identity) {
        let children = children.remove(&parent.pid).into_iter().flatten();
        // An older "child" named an earlier holder of the pid.
        found.extend(children.filter(|child| child.identity.start >= parent.start));
        next += 1;
    }
    found
}
