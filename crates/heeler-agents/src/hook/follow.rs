//! What hooks do not tell of a watched agent: that its process is gone, that a person pressed Esc
//! or answered a dialog, and which callers are its own.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::{fs, future};

use heeler_core::id::Stem;
use heeler_core::session::watched::{AgentProcess, Sign};
use serde::Deserialize;
use tokio::task::JoinSet;

use crate::os::{self, Folders, Identity};

/// The agents' processes, each with the session that was last heard from it. A process stays for
/// as long as it lives, so ending its session gives it no more authority.
#[derive(Clone, Default)]
pub struct Followed(Arc<Mutex<HashMap<Identity, Stem>>>);

impl Followed {
    /// The session of the nearest agent at or above this process.
    pub fn caller(&self, pid: u32) -> Option<Stem> {
        let followed = self.lock();
        if followed.is_empty() {
            return None;
        }
        os::lineage(pid).find_map(|process| followed.get(&process).copied())
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<Identity, Stem>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A sign for every session of a process.
pub type News = (AgentProcess, Sign);

pub struct Follower {
    followed: Followed,
    exits: JoinSet<AgentProcess>,
    folders: Option<Folders>,
    statuses: HashMap<Identity, (AgentProcess, Option<Status>)>,
}

/// As Claude Code keeps it.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(tag = "status", rename_all = "snake_case")]
enum Status {
    Busy,
    Idle,
    Waiting,
}

impl Follower {
    pub fn new(followed: Followed) -> Self {
        Self { followed, exits: JoinSet::new(), folders: None, statuses: HashMap::new() }
    }

    pub fn follow(&mut self, session: Stem, process: &AgentProcess) {
        let identity = identity(process);
        if self.followed.lock().insert(identity, session).is_none() {
            let process = process.clone();
            self.exits.spawn(async move {
                os::exit_of(identity).await;
                process
            });
        }
        // Every time, as the folder may come after the first hook.
        if let Some(folder) = process.status_file.as_ref().and_then(|file| file.parent()) {
            self.folders = self.folders.take().or_else(|| Folders::new().ok());
            self.folders.iter().for_each(|folders| folders.add(folder));
            self.statuses.entry(identity).or_insert_with(|| (process.clone(), status(process)));
        }
    }

    /// Loses nothing when it is cancelled.
    pub async fn next(&mut self) -> Vec<News> {
        let written = async {
            if let Some(folders) = &self.folders
                && folders.changed().await.is_ok()
            {
                return;
            }
            future::pending().await
        };
        tokio::select! {
            Some(Ok(process)) = self.exits.join_next() => {
                self.followed.lock().remove(&identity(&process));
                self.statuses.remove(&identity(&process));
                vec![(process, Sign::Gone)]
            }
            () = written => self.changes(),
        }
    }

    /// Whether a sign from [`Self::next`] has not been overtaken.
    pub fn still_holds((process, sign): &News) -> bool {
        *sign != Sign::Interrupted || status(process) == Some(Status::Idle)
    }

    fn changes(&mut self) -> Vec<News> {
        let change = |(process, last): &mut (AgentProcess, Option<Status>)| {
            let now = status(process)?;
            let sign = match (last.replace(now)?, now) {
                (Status::Busy | Status::Waiting, Status::Idle) => Sign::Interrupted,
                (Status::Waiting, Status::Busy) => Sign::Answered(None),
                _ => return None,
            };
            Some((process.clone(), sign))
        };
        self.statuses.values_mut().filter_map(change).collect()
    }
}

fn identity(process: &AgentProcess) -> Identity {
    Identity { pid: process.pid, start: process.start }
}

fn status(process: &AgentProcess) -> Option<Status> {
    let file = process.status_file.as_ref().filter(|file| file.is_file())?;
    serde_json::from_slice(&fs::read(file).ok()?).ok()
}
