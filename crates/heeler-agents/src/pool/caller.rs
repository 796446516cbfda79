//! Tells from a process's ancestry whether it belongs to an agent.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use heeler_core::id::Owner;

use crate::keeper::Tag;
use crate::os::{self, Identity, Mark};

/// An ancestor that exits during the walk breaks it; the next walk finds the new parent.
const WALKS: usize = 3;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Caller {
    Agent(Owner),
    /// Shown to be under no keeper.
    Outside,
    Unknown,
}

/// The keepers that may have descendants: from before their job is sent until their tree is gone.
#[derive(Clone, Default)]
pub struct Keepers(Arc<Mutex<HashMap<Identity, Owner>>>);

impl Keepers {
    fn lock(&self) -> MutexGuard<'_, HashMap<Identity, Owner>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn add(&self, tag: &Tag) {
        self.lock().insert(tag.keeper, tag.owner);
    }

    pub fn remove(&self, tag: &Tag) {
        self.lock().remove(&tag.keeper);
    }

    pub fn caller(&self, pid: u32) -> Caller {
        (0..WALKS).find_map(|_| self.walk(pid)).unwrap_or(Caller::Unknown)
    }

    fn walk(&self, pid: u32) -> Option<Caller> {
        let keepers = self.lock();
        let daemon = os::process(std::process::id())?.identity;
        let oldest = keepers.keys().map(|it| it.start).fold(daemon.start, u64::min);
        // Read first: if the caller is still there below, this was its own mark.
        let is_marked = Mark::of(pid).is_some();
        let mut process = os::process(pid).filter(|it| !it.is_zombie)?;
        loop {
            let identity = process.identity;
            if let Some(&owner) = keepers.get(&identity) {
                return Some(Caller::Agent(owner));
            } else if identity == daemon {
                // What the daemon runs, such as a git hook, may have been written by an agent.
                return Some(if pid == daemon.pid { Caller::Outside } else { Caller::Unknown });
            } else if process.parent == 0 || identity.start < oldest {
                // With a mark and no keeper, it is what a killed keeper left behind.
                return Some(if is_marked { Caller::Unknown } else { Caller::Outside });
            }
            process =
                os::process(process.parent).filter(|it| it.identity.start <= identity.start)?;
        }
    }
}
