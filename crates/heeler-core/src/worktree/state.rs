//! One owner's worktrees and commits, as a fold over events.

use std::collections::{BTreeMap, HashMap};

use serde::{Deserialize, Serialize};

use super::{Basis, Commit, Head};
use crate::apply::{self, Apply};
use crate::digest::Digest;
use crate::id::SessionId;
use crate::session;

#[derive(Debug, Default)]
pub(crate) struct Worktrees {
    pub(super) leases: BTreeMap<SessionId, Lease>,
    pub(super) vacancies: BTreeMap<u32, Vacancy>,
    /// How many slots there have been, and how many leases.
    pub(super) slots: u32,
    pub(super) leased: u64,
    /// Each session's last slot. Some agents find a conversation by its directory.
    pub(super) seats: BTreeMap<SessionId, u32>,
    merges: HashMap<Digest, Basis>,
    /// Where each session that changed something started, and its newest commit.
    pub(crate) patches: BTreeMap<SessionId, (Commit, Commit)>,
    pub(super) setup_declined: bool,
    /// The patches or the pass have changed since they were last combined.
    pub(crate) is_uncombined: bool,
    pub(crate) apply: Apply,
    /// Git is combining or applying. No event holds this.
    pub(crate) is_running: bool,
    /// What is being combined is out of date. No event holds this.
    pub(crate) is_overtaken: bool,
}

/// A session's hold on a directory, from its first attempt until its changes are committed.
#[derive(Debug)]
pub(super) struct Lease {
    pub slot: u32,
    pub number: u64,
    pub keeps_ignored: bool,
    /// `None` until the directory is ready.
    pub start: Option<Commit>,
    // No event holds the rest. After a restart, the directory is committed once more.
    /// Git is at work on it.
    pub is_running: bool,
    /// The directory may hold more than its last commit.
    pub is_ahead: bool,
    pub has_ignored: bool,
    /// The directory holds the only copy of some work.
    pub must_stay: bool,
}

/// A slot that nobody holds.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Vacancy {
    pub(super) heir: Option<Heir>,
}

/// The calls that may go on with the ignored files in a slot: later ones of the same item.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct Heir {
    /// The group and the item; `None` is the script's top level.
    pub item: Option<(u32, u32)>,
    pub pass: u32,
    pub after_request: u32,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    Merged(Digest, Vec<Head>),
    Leased {
        session: SessionId,
        slot: u32,
        keeps_ignored: bool,
    },
    Prepared(SessionId, Commit),
    Committed(SessionId, Commit),
    /// Without a vacancy the directory could not all be committed, so it is never used or removed.
    Vacated(SessionId, Option<Vacancy>),
    SetupDeclined,
    Apply(apply::Event),
}

impl Worktrees {
    pub fn apply(&mut self, event: &Event) {
        match event {
            Event::Merged(id, heads) => {
                self.merges.insert(*id, Basis::Merge(*id, self.basis(heads).into()));
            }
            &Event::Leased { session, slot, keeps_ignored } => {
                self.vacancies.remove(&slot);
                self.seats.insert(session, slot);
                (self.slots, self.leased) = (self.slots.max(slot + 1), self.leased + 1);
                self.leases.insert(session, Lease::new(slot, self.leased, keeps_ignored));
            }
            Event::Prepared(session, start) => {
                self.leases.entry(*session).and_modify(|lease| lease.start = Some(start.clone()));
            }
            Event::Committed(session, commit) => {
                if let Some(start) = self.leases.get(session).and_then(|it| it.start.clone()) {
                    self.patches.entry(*session).or_insert((start, commit.clone())).1 =
                        commit.clone();
                }
                self.outdate();
            }
            Event::Vacated(session, vacancy) => {
                let slot = self.leases.remove(session).map(|lease| lease.slot);
                self.vacancies.extend(slot.zip(vacancy.clone()));
                self.outdate();
            }
            Event::SetupDeclined => self.setup_declined = true,
            Event::Apply(event) => {
                match event {
                    apply::Event::Combined(_) => {
                        self.is_uncombined = false;
                        self.vacancies.values_mut().for_each(|vacancy| vacancy.heir = None);
                    }
                    apply::Event::Discarded => {
                        self.patches.clear();
                        self.merges.clear();
                    }
                    apply::Event::Began(_) | apply::Event::Ended(_) => {}
                }
                self.apply.apply(event);
            }
        }
    }

    pub fn note_session(&mut self, id: SessionId, event: &session::Event) {
        if matches!(event, session::Event::TurnEnded { .. } | session::Event::Closed) {
            self.leases.entry(id).and_modify(|lease| lease.is_ahead = true);
        }
    }

    /// For when what is to be applied may have changed.
    pub fn outdate(&mut self) {
        (self.is_uncombined, self.is_overtaken) = (self.leased > 0, true);
    }

    pub fn knows(&self, merge: &Digest) -> bool {
        self.merges.contains_key(merge)
    }

    /// Empty for the base alone.
    pub(super) fn basis(&self, heads: &[Head]) -> Vec<Basis> {
        let resolve = |head: &Head| match head {
            Head::Base => None,
            Head::Commit(commit) => Some(Basis::Commit(commit.clone())),
            Head::Merge(id) => self.merges.get(id).cloned(),
        };
        heads.iter().filter_map(resolve).collect()
    }

    pub fn is_held_by(&self, session: SessionId) -> bool {
        self.leases.contains_key(&session)
    }

    /// The session's agent cannot start yet.
    pub fn holds_up(&self, session: SessionId) -> bool {
        self.leases.get(&session).is_some_and(|lease| lease.start.is_none())
    }

    /// One is held, or could not all be committed.
    pub fn keeps_a_directory(&self) -> bool {
        self.slots as usize > self.vacancies.len()
    }

    pub fn has_leases(&self) -> bool {
        !self.leases.is_empty()
    }

    /// Directories that are about to be free.
    pub fn committing(&self) -> u32 {
        self.leases.values().filter(|it| it.is_running && it.start.is_some()).count() as u32
    }
}

impl Lease {
    fn new(slot: u32, number: u64, keeps_ignored: bool) -> Self {
        let (is_running, is_ahead, has_ignored, must_stay) = Default::default();
        Self {
            slot,
            number,
            keeps_ignored,
            start: None,
            is_running,
            is_ahead,
            has_ignored,
            must_stay,
        }
    }
}
