//! What an agent's hooks tell of a session, in the same shape for every vendor.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::agent::{Action, CallId, Permission, Question};
use crate::id::Stem;
use crate::oversight::Step;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Sighting {
    pub session: Stem,
    /// Tells it from the session's other sightings. One that comes again does nothing.
    pub stamp: u64,
    /// Hooks give it every time, as heeler may first hear of a session at any point.
    pub origin: Option<Origin>,
    pub sign: Sign,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Origin {
    /// The program's name.
    pub agent: String,
    pub vendor_id: String,
    /// Opens the conversation again.
    pub vendor_command: Vec<String>,
    pub model: Option<String>,
    pub directory: PathBuf,
    /// The checkout around the directory, or else the directory.
    pub workspace: PathBuf,
    /// `None` if the agent was not among the hook's ancestors.
    pub process: Option<AgentProcess>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct AgentProcess {
    pub pid: u32,
    /// Tells it from a later process with the same pid.
    pub start: u64,
    /// It has a hook for its exit, so that without one it is lost.
    pub announces_exit: bool,
    /// Where it keeps what it is doing, which hooks do not always tell.
    pub status_file: Option<PathBuf>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Sign {
    Began,
    Prompted(String),
    /// A subagent's call may come between two turns, and then begins none.
    ToolStarted {
        action: Action,
        by_subagent: bool,
    },
    ToolEnded(Action, Step),
    SubagentBegan(String),
    SubagentEnded(String),
    /// A hook waits for heeler's decision.
    Asks(Wish),
    /// It waits for a person, who can answer only in its own terminal.
    Waits(Wish),
    /// The hook of this call no longer waits, though the agent does.
    Released(CallId),
    /// A person answered in the agent's own terminal: this call, or whichever was open.
    Answered(Option<CallId>),
    TurnEnded(Option<String>),
    TurnFailed(String),
    Interrupted,
    Ended,
    /// Its process has exited.
    Gone,
}

/// What an agent wants of a person.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Wish {
    Permission(Permission),
    Questions { call: CallId, action: Action, questions: Vec<Question> },
}

impl Wish {
    pub fn call(&self) -> &CallId {
        match self {
            Self::Permission(Permission { call, .. }) | Self::Questions { call, .. } => call,
        }
    }

    /// That of the tool whose end shows that the wish was met.
    pub(super) fn action(&self) -> &Action {
        match self {
            Self::Permission(Permission { action, .. }) | Self::Questions { action, .. } => action,
        }
    }
}

impl Sign {
    /// Any other may straggle in after a session's end, and does not bring it back.
    pub(super) fn shows_life(&self) -> bool {
        matches!(
            self,
            Self::Began
                | Self::Prompted(_)
                | Self::ToolStarted { .. }
                | Self::ToolEnded(..)
                | Self::Asks(_)
                | Self::Waits(_)
        )
    }
}
