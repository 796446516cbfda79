//! Sessions: one conversation with an agent each.
//!
//! This file holds a session's state. The transitions are in the files beside it.

mod event;
mod facts;
mod note;
mod report;
mod show;
mod start;
mod steer;
mod turn;
mod view;
mod watchdog;
pub mod watched;

pub use note::Note;
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

pub use event::Event;
pub use start::NewSession;
pub use view::*;

use crate::agent::{Action, Attempt, CallId, Decision, Failure, Order, Protocol, Spec};
use crate::budget::Spend;
use crate::id::{AskId, SessionId};
use crate::text::{self, Secrets};
use crate::time::{Stopwatch, Time};
use crate::{Core, work};

#[derive(Debug)]
pub struct Session {
    pub(crate) id: SessionId,
    pub(crate) name: String,
    pub(crate) agent: String,
    started_at: Time,
    /// Any sign of life, for the time-outs.
    pub(crate) active_at: Time,
    /// Model output or a tool call. A restart or a retry is no progress.
    pub(crate) progress_at: Time,
    /// Of the newest attempt.
    pub(crate) spec: Option<Arc<Spec>>,
    /// Of the newest attempt; `None` on this machine.
    pub(crate) runner: Option<Arc<str>>,
    pub(crate) vendor_id: Option<String>,
    reported_model: Option<String>,
    /// Over all attempts.
    pub(crate) spent: Spend,
    pub(crate) wrote: bool,
    /// Some tool call of it has been allowed.
    pub(crate) was_allowed: bool,
    attempts: u32,
    turns: u32,
    /// The attempt that has a process, until that is gone.
    pub(crate) stay: Option<Stay>,
    /// How the newest attempt ends, from the moment that is decided.
    pub(crate) ending: Option<Ending>,
    /// Messages that wait for the present turn to end.
    inbox: VecDeque<Arc<str>>,
    open_asks: BTreeSet<AskId>,
    last_message: Option<String>,
    /// Only for one that was started by hand.
    pub(crate) watch: Option<Box<watched::Watch>>,
}

#[derive(Debug, Default)]
pub(crate) struct Stay {
    /// A runner has made it ready to open.
    pub is_placed: bool,
    pub opened: bool,
    turn: Option<Turn>,
    first_prompt: Option<Arc<str>>,
    /// No further turn begins: since when.
    suspended_at: Option<Time>,
    pub spent: Spend,
    /// The position of the report that `spent` came from.
    pub spent_as_of: u64,
    pub spent_before_turn: Spend,
    pub decisions: BTreeMap<CallId, Decision>,
    /// Every ask that a call has opened.
    pub asks: BTreeMap<CallId, Vec<AskId>>,
    /// Runs while a turn goes on and waits for nobody.
    clock: Stopwatch,
    /// How much of `clock` the day's budget has counted.
    counted: Duration,
    // No event holds the rest. After a restart, the pool's reports rebuild it.
    running_tools: BTreeMap<CallId, Action>,
    /// A runner's reports do not come again, so until its next one any tool may be running.
    pub is_unobserved: bool,
    pub may_have_written: bool,
    retries_in_a_row: u32,
}

#[derive(Debug, Clone)]
pub(crate) struct Turn {
    number: u32,
    text: Arc<str>,

    interrupted_at: Option<Time>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    Completed,
    Stopped,
    Failed(Failure),
    /// For a pause or a spent cap. Its request waits, and resumes the conversation.
    Suspended,
    /// A person has its request start again.
    Restarted,
    /// Only its process ends. The next message resumes the conversation.
    Retired,
    /// The vendor's own program has the conversation.
    HandedOver,
}

impl Session {
    pub(crate) fn new(id: SessionId, at: Time) -> Self {
        Self {
            id,
            name: String::new(),
            agent: String::new(),
            started_at: at,
            active_at: at,
            progress_at: at,
            spec: None,
            runner: None,
            vendor_id: None,
            reported_model: None,
            spent: Spend::default(),
            wrote: false,
            was_allowed: false,
            attempts: 0,
            turns: 0,
            stay: None,
            ending: None,
            inbox: VecDeque::new(),
            open_asks: BTreeSet::new(),
            last_message: None,
            watch: None,
        }
    }

    pub(crate) fn attempt(&self) -> Option<Attempt> {
        self.stay.as_ref().map(|_| Attempt { session: self.id, number: self.attempts })
    }

    pub(crate) fn turn(&self) -> Option<&Turn> {
        self.stay.as_ref()?.turn.as_ref()
    }

    /// Every ask that a call has opened.
    pub(crate) fn asks_of(&self, call: &CallId) -> Option<&Vec<AskId>> {
        match &self.watch {
            Some(watch) => Some(&watch.calls.get(call)?.asks),
            None => self.stay.as_ref()?.asks.get(call),
        }
    }

    pub(crate) fn model(&self) -> Option<&str> {
        self.reported_model.as_deref().or(self.spec.as_ref()?.model.as_deref())
    }

    /// Only on a runner does the rehearsal agent have sessions.
    pub(crate) fn is_rehearsed(&self) -> bool {
        self.spec.as_ref().is_some_and(|spec| spec.agent.protocol == Protocol::Rehearsal)
    }

    /// It has not ended, or its process has yet to.
    pub(crate) fn is_running(&self) -> bool {
        self.stay.is_some() || !self.has_ended()
    }

    fn has_ended(&self) -> bool {
        !matches!(self.ending, None | Some(Ending::Retired | Ending::HandedOver))
    }

    /// It has a process that is neither closing nor about to.
    pub(crate) fn takes_turns(&self) -> bool {
        self.ending.is_none() && self.stay.as_ref().is_some_and(|stay| stay.suspended_at.is_none())
    }

    pub(crate) fn is_asking(&self) -> bool {
        !self.open_asks.is_empty()
    }

    pub(crate) fn waits_for_person(&self) -> bool {
        match self.ending {
            None => self.is_asking() || self.turn().is_none(),
            Some(_) => !self.has_ended(),
        }
    }

    /// All that the pool must have heard for the attempt to be where its state says.
    pub(crate) fn standing_orders(&self) -> Vec<Order> {
        let (Some(stay), Some(spec)) = (&self.stay, &self.spec) else { return Vec::new() };
        if self.ending.is_some() {
            return vec![Order::Close];
        }
        let mut orders = vec![Order::Open(spec.clone())];
        if let Some(turn) = &stay.turn {
            orders.push(Order::Prompt { turn: turn.number, text: turn.text.clone() });
            orders.extend(stay.decisions.iter().map(|(call, decision)| Order::Decide {
                call: call.clone(),
                decision: decision.clone(),
            }));
            orders.extend(turn.interrupted_at.map(|_| Order::Interrupt { turn: turn.number }));
        }
        orders
    }
}

/// A short, safe name from free text.
pub(crate) fn name_from(text: &str) -> String {
    // Enough that a secret which starts within the name is seen whole.
    let head = &text[..text.floor_char_boundary(1024)];
    text::cut(&Secrets::default().mask(&text::flatten(head)), 60)
}

impl Core {
    pub(crate) fn record_session(&mut self, id: SessionId, event: Event) {
        self.record(id.owner(), work::Event::Session(id, event));
        self.watch_session(id);
    }
}
