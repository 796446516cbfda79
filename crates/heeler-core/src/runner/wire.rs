//! What passes between the core and runners.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::agent::{Attempt, Order, Report, SessionEvent, Spec};
use crate::authority::Mode;
use crate::id::{Owner, Stem};
use crate::time::Millis;
use crate::worktree::Commit;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct RunnerId {
    pub name: Arc<str>,
    /// New each time that it starts, as its agents do not outlive it.
    pub life: Stem,
}

/// What a runner has said. It counts as an agent's word.
#[derive(Debug, Clone)]
pub enum Word {
    /// `None` as it leaves.
    Present(Option<Presence>),
    /// With the reason.
    Unreadable(String),
    /// Answered by a [`Dispatch::Reply`] to this address.
    Query(Query, String),
    About(Attempt, News<Commit>),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Presence {
    pub agents: BTreeSet<String>,
    pub slots: u32,
    /// It takes no more requests, and leaves once its own are done.
    pub draining: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Query {
    /// It has taken up an offer, and has a slot free.
    Claim {
        agent: String,
    },
    Renew {
        held: Vec<Attempt>,
    },
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reply {
    /// Its orders follow.
    Granted {
        attempt: Attempt,
        lease: Millis,
    },
    NoneWaits,
    /// All but these, which are no longer the runner's.
    Renewed {
        void: Vec<Attempt>,
    },
}

/// How an attempt goes. `C` is the form that changed files have.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum News<C> {
    Placed(Placement),
    /// All its changes so far, or why they cannot be had. They come ahead of the turn's end, so no
    /// answer counts without them.
    Changed(Result<C, String>),
    Report {
        position: u64,
        events: Vec<SessionEvent>,
    },
}

/// What the runner's own config and disk have made of a spec.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Placement {
    pub directory: PathBuf,
    pub mode: Mode,
    pub model: Option<String>,
    pub skipped_setup: bool,
}

/// The core's effects on the cluster.
#[derive(Debug)]
pub enum Dispatch {
    /// An offer names no request, so one that is lost, late or doubled does no harm.
    Offer {
        agent: Arc<str>,
        count: usize,
    },
    Reply(String, Reply),
    Instruct(RunnerId, Instruction),
    Retire(Owner, BTreeSet<RunnerId>),
    /// A report that comes from the claim's holder.
    Transcribe(Report),
    /// Who is there has changed.
    Redraw,
}

/// Each is safe to repeat.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Instruction {
    Open(Attempt, Box<Assignment>),
    Order(Attempt, Order),
    Retire(Owner),
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Assignment {
    pub spec: Arc<Spec>,
    pub lease: Millis,
    /// `None` outside a git repository.
    pub source: Option<Source>,
}

/// The files that an attempt starts with.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Source {
    /// Of the checkout's folder.
    pub name: String,
    /// From its root to where the run was started.
    pub inner: PathBuf,
    pub base: Commit,
    pub start: Commit,
    pub setup: Option<String>,
}
