//! Gives each call its key, and pairs it with its settlement, whichever comes first.

use std::collections::{BTreeMap, HashMap};

use heeler_core::digest::Digest;
use heeler_core::script::{Key, Settlement};
use heeler_core::worktree::Head;

use super::scopes::{ScopeId, Writers};

/// Counts a script's calls.
pub type CallId = usize;

pub struct Open {
    pub key: Key,
    pub scope: ScopeId,
    pub heads: Vec<Head>,
    /// Its settlement takes no time.
    pub is_brief: bool,
    /// How many brief calls led up to this one, itself included, with nothing else to wait for.
    pub spins: u32,
}

#[derive(Default)]
pub struct Calls {
    made: usize,
    occurrences: HashMap<Key, u32>,
    open: HashMap<CallId, Open>,
    /// How many of the open calls are not brief.
    lasting: usize,
    /// Calls that have no settlement yet.
    waiting: HashMap<Key, CallId>,
    /// Settlements that have no call yet.
    early: HashMap<Key, Settlement>,
    /// Those that have met, by `order`.
    ready: BTreeMap<u64, (CallId, Settlement)>,
}

impl Calls {
    /// `content` is a digest of all in the call that can change its answer.
    pub fn next_key(&mut self, content: Digest, writers: Writers) -> Key {
        let identity = Digest::of_bytes([content.0, writers.0].as_flattened());
        let occurrence = self.occurrences.entry(identity.into()).or_default();
        *occurrence += 1;
        Digest::of_bytes([&identity.0[..], &occurrence.to_le_bytes()].concat()).into()
    }

    pub fn open(&mut self, call: Open) -> CallId {
        self.made += 1;
        self.waiting.insert(call.key, self.made);
        if let Some(settlement) = self.early.remove(&call.key) {
            self.learn(settlement);
        }
        self.lasting += usize::from(!call.is_brief);
        self.open.insert(self.made, call);
        self.made
    }

    pub fn learn(&mut self, settlement: Settlement) {
        match self.waiting.remove(&settlement.key) {
            Some(call) => drop(self.ready.insert(settlement.order, (call, settlement))),
            None => drop(self.early.insert(settlement.key, settlement)),
        }
    }

    /// The script no longer waits for this call.
    pub fn abandon(&mut self, call: CallId) {
        self.close(call);
    }

    fn close(&mut self, call: CallId) -> Option<Open> {
        self.open.remove(&call).inspect(|open| self.lasting -= usize::from(!open.is_brief))
    }

    pub fn any_lasting(&self) -> bool {
        self.lasting > 0
    }

    pub fn any_open(&self) -> bool {
        !self.open.is_empty()
    }

    pub fn take_earliest(&mut self) -> Option<(CallId, Open, Settlement)> {
        loop {
            let (_, (call, settlement)) = self.ready.pop_first()?;
            if let Some(open) = self.close(call) {
                return Some((call, open, settlement));
            }
        }
    }
}
