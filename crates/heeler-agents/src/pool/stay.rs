//! What the pool itself knows of one attempt in a process.

use std::collections::BTreeSet;
use std::path::PathBuf;

use heeler_core::agent::{Action, CallId, Order, Permission, SessionEvent};
use heeler_core::time::Time;

use super::paths;

#[derive(Default)]
pub struct Stay {
    directory: PathBuf,
    /// Other attempts were in the process before this one.
    pub came_later: bool,
    /// The agent has said something to it.
    pub is_taken: bool,
    pub is_broken: bool,
    pub is_closing: bool,
    /// The adapter has let go of it.
    pub is_let_go: bool,
    pub ran_command: bool,
    prompted: Option<u32>,
    interrupted: BTreeSet<u32>,
    decided: BTreeSet<CallId>,
    turn: Option<Turn>,
}

/// A turn that is not yet known to have written.
struct Turn {
    since: Time,
    edits: BTreeSet<CallId>,
    ran_command: bool,
}

/// An event, or one that depends on a look at the checkout.
pub enum Finding {
    Event(SessionEvent),
    WroteIfChanged { directory: PathBuf, since: Time },
}

impl Stay {
    pub fn new(directory: PathBuf, came_later: bool) -> Self {
        Self { directory, came_later, ..Self::default() }
    }

    /// False for an order that has come before, or comes too late.
    pub fn admit(&mut self, order: &Order, at: Time) -> bool {
        match order {
            _ if self.is_closing => false,
            Order::Close => {
                self.is_closing = true;
                true
            }
            _ if self.is_broken => false,
            Order::Open(_) => false,
            Order::Prompt { turn, .. } if Some(*turn) <= self.prompted => false,
            Order::Prompt { turn, .. } => {
                self.prompted = Some(*turn);
                self.turn = Some(Turn { since: at, edits: BTreeSet::new(), ran_command: false });
                true
            }
            Order::Interrupt { turn } => self.interrupted.insert(*turn),
            Order::Decide { call, .. } => self.decided.insert(call.clone()),
        }
    }

    /// Passes on an event with what the pool adds to it.
    pub fn observe(&mut self, mut event: SessionEvent) -> Vec<Finding> {
        let mut findings = Vec::new();
        match &mut event {
            SessionEvent::Closed => {
                self.is_let_go = true;
                return findings;
            }
            _ if self.is_broken => return findings,
            SessionEvent::ToolStarted { call, action }
            | SessionEvent::Permission(Permission { call, action, .. }) => {
                paths::resolve_action(action, &self.directory);
                self.note_action(call, action);
            }
            SessionEvent::ToolEnded { call, failed: false, .. } => {
                let edited = self.turn.take_if(|turn| turn.edits.contains(call));
                findings.extend(edited.map(|_| Finding::Event(SessionEvent::Wrote)));
            }
            SessionEvent::TurnEnded { .. } => findings.extend(self.end_turn()),
            SessionEvent::Broke(_) => {
                self.is_broken = true;
                findings.extend(self.end_turn());
            }
            _ => {}
        }
        findings.push(Finding::Event(event));
        findings
    }

    fn note_action(&mut self, call: &CallId, action: &Action) {
        self.ran_command |= matches!(action, Action::Command(_));
        match (&mut self.turn, action) {
            (Some(turn), Action::Command(_)) => turn.ran_command = true,
            (Some(turn), Action::Edit { .. }) => drop(turn.edits.insert(call.clone())),
            _ => {}
        }
    }

    pub fn end_turn(&mut self) -> Option<Finding> {
        let turn = self.turn.take().filter(|turn| turn.ran_command)?;
        Some(Finding::WroteIfChanged { directory: self.directory.clone(), since: turn.since })
    }
}
