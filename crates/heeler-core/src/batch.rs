//! What the core hands to its driver: events to commit, and effects to perform after that.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::agent::{Attempt, Order};
use crate::ask::AskView;
use crate::authority::AuditEntry;
use crate::budget::Day;
use crate::id::{AskId, Owner, RunId, SessionId, TokenId};
use crate::json::Json;
use crate::notice::{Entry, Push};
use crate::run::worker::{self, ClaimView};
use crate::run::{Claim, RunView, ScriptId};
use crate::runner::Dispatch;
use crate::script::{Key, Program, Settlement, WorkflowRef};
use crate::session::{Note, SessionView};
use crate::table::Row;
use crate::time::Time;
use crate::upkeep::Remains;
use crate::worktree::{Base, Task};
use crate::{machine, work};

#[derive(Debug, Default)]
pub struct Batch {
    pub events: Vec<(Time, Event)>,
    /// Rows that let history be listed and found without reading its events.
    pub listings: Vec<Listing>,
    /// Work that the next daemon must now restore at its start, or no longer needs to.
    pub liveness: Vec<(Owner, bool)>,
    pub effects: Vec<Effect>,
    /// Work whose views have changed.
    pub changed: BTreeSet<Owner>,
}

#[derive(Debug, Clone)]
pub enum Event {
    Work(Owner, work::Event),
    Machine(machine::Event),
    /// The day's new total.
    Day(Day),
    Audit(Box<AuditEntry>),
    /// What the rules or the outbox now remember.
    Row(Row),
    /// Replaces the entry of the same episode.
    Notice(Box<Entry>),
    /// Deletes the work's events and listings, those of these asks among them.
    Forgotten(Owner, Vec<AskId>),
}

#[derive(Debug)]
pub enum Listing {
    Run(Box<RunView>),
    Session(Box<SessionView>),
    /// With the view of an open offer to apply, which may wait for months with its work on disk.
    Ask(AskId, Owner, Option<Box<AskView>>),
    Remains(Remains),
}

/// Each is safe to repeat, and recovery repeats those that may have been lost.
#[derive(Debug)]
pub enum Effect {
    /// Replaces any script that the run has.
    StartScript {
        script: ScriptId,
        program: Box<Program>,
        journal: Vec<Settlement>,
    },
    Settle(RunId, Settlement),
    StopScript(RunId),
    /// Answered by `Command::Loaded`.
    Load {
        run: RunId,
        key: Key,
        workflow: WorkflowRef,
    },
    /// Answered by `Command::Answer`.
    Rehearse {
        claim: Claim,
        schema: Option<Json>,
    },
    /// Answered by `Command::Answer`.
    RehearseExec(Claim),
    /// Gives a claim to the worker that waits for one. If this is lost, the claim runs out.
    Hand(worker::Ticket, Box<ClaimView>),
    /// Answered by `Command::Git`.
    Git(Arc<Base>, Task),
    Order(Attempt, Order),
    Cluster(Box<Dispatch>),
    Note(SessionId, Note),
    /// Puts an ask to the permission tool. If `or_deny`, nobody else will decide it.
    Consult {
        owner: Owner,
        ask: Box<AskView>,
        or_deny: bool,
    },
    /// Ends the owner's processes and drops its environment. Answered by `Command::Retired`.
    Retire(Owner),
    Disconnect(TokenId),
    /// Deletes what is past its retention, by way of `Command::Upkeep`.
    Sweep,
    /// Answered by `Command::Delivered`.
    Deliver(Box<Push>),
}
