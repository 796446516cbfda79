//! What anything can tell the rules about a session.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::Step;
use crate::id::RunId;

/// Every fact but a step is safe to repeat, and one about a session that has not begun is ignored.
/// Text may be raw and of any length: the rules mask it and then cut it.
///
/// Keep-alives, log chatter and an agent's own retries are no facts.
#[derive(Debug, Clone, PartialEq)]
pub enum Fact {
    /// It exists, between turns. For a known session this only updates its identity.
    Began(Identity),
    /// A turn began.
    Prompted,
    /// Model output, the start of a tool call, a build, a reload or a new error, its subagents'
    /// too. With a few words if there are any, such as the command. After a turn's end it begins no
    /// new turn.
    Activity(Option<String>),
    /// A tool call ended. An edit's input must hold the change, and `exit` is `Some(0)` where
    /// success is known.
    Step(Step),
    /// It ended its turn by itself, with its last message.
    TurnEnded(Option<String>),
    /// Its turn was broken off, which is neither finishing nor being stuck.
    Interrupted,
    /// By the agent's own id for it. A session has finished only when these have.
    SubagentBegan(String),
    SubagentEnded(String),
    /// It waits for a person, until `Unblocked`, a prompt or the turn's end. With words for what it
    /// wants, this is an `ask` notice. Give none if the core has an open ask, which is a notice
    /// already.
    Blocked(Option<String>),
    Unblocked,
    /// It failed, or its process vanished in mid-turn; with the cause.
    Died(String),
    /// It exited in good order. How its last turn went is still told.
    Ended,
    /// A person stopped it, so there is nothing to tell.
    Stopped,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Identity {
    /// What notices call it.
    pub name: String,
    /// Its checkout, or else its directory.
    pub workspace: PathBuf,
    pub tie: Tie,
}

/// How heeler knows a session.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Tie {
    /// It works on a request. Only its run's outcome is a notice, and not its own.
    Request(RunId),
    Background,
    /// By its hooks. It cannot be nudged or interrupted.
    Watched,
    /// By `heeler report` alone.
    Reported,
}
