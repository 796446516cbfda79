//! What passes between the core and a pool of agents.

use std::path::PathBuf;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Agent, Effort, Profile};
use crate::authority::Mode;
use crate::id::SessionId;
use crate::json::Json;
use crate::time::Time;
use crate::usage::Usage;

/// One stay of a session in an agent's process. A retry or a resume is the next attempt.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Attempt {
    pub session: SessionId,
    pub number: u32,
}

/// An order for one attempt. After a crash any of them may come again, and must then do nothing.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Order {
    Open(Arc<Spec>),
    /// May follow `Open` at once; otherwise comes only between turns. Turns count up.
    Prompt {
        turn: u32,
        text: Arc<str>,
    },
    /// Ends the turn and its running commands, and keeps the conversation.
    Interrupt {
        turn: u32,
    },
    Decide {
        call: CallId,
        decision: Decision,
    },
    /// The core has stored all it needs. Interrupts any turn, and ends what the attempt started.
    Close,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Spec {
    pub agent: Agent,
    pub directory: PathBuf,
    pub mode: Mode,
    /// The user has trusted the directory in heeler, so its own agent settings may load.
    pub trusted: bool,
    /// Hide heeler's store and config from its processes, where the system allows.
    pub shielded: bool,
    /// A name that this agent understands; `None` is its default.
    pub model: Option<String>,
    pub effort: Option<Effort>,
    /// For the agent's own structured output. The prompt also asks for it, and the core validates.
    pub schema: Option<Json>,
    pub profile: Profile,
    pub start: Start,
    /// It must not share a process: it may be what crashed the last one.
    pub alone: bool,
}

/// Which conversation an attempt begins with. The text is the vendor's own id.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Start {
    Fresh,
    Resume(String),
    Fork(String),
}

/// The agent's name for a tool call or question, unique within an attempt.
#[derive(
    Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
pub struct CallId(pub String);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Decision {
    Allow,
    /// With the reason, for the agent to read.
    Deny(String),
    /// One answer for each question, in order.
    Answers(Vec<String>),
}

/// What one record of an agent's spool meant for one attempt. After a restart all of an open
/// attempt's reports come again, with the same positions.
#[derive(Debug, Clone, PartialEq)]
pub struct Report {
    pub attempt: Attempt,
    /// Rises within an attempt.
    pub position: u64,
    pub events: Vec<SessionEvent>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SessionEvent {
    /// The conversation exists. May come again when more is known.
    Opened {
        vendor_id: String,
        model: Option<String>,
    },
    /// From the pool: the prompt is in the spool.
    Prompted {
        turn: u32,
        text: Arc<str>,
    },
    Text(String),
    Thought(String),
    ToolStarted {
        call: CallId,
        action: Action,
    },
    ToolEnded {
        call: CallId,
        failed: bool,
        exit: Option<i32>,
        output: String,
    },
    /// From the pool, before the turn's end: it used an editing tool, or ran a command while its
    /// checkout changed.
    Wrote,
    /// The attempt's running total.
    Usage(Usage),
    /// Blocks until [`Order::Decide`].
    Permission(Permission),
    /// Blocks until [`Order::Decide`].
    Questions {
        call: CallId,
        questions: Vec<Question>,
    },
    /// The agent no longer waits for that decision.
    Withdrawn {
        call: CallId,
    },
    /// The agent refused a tool by itself, on heeler's settings.
    Denied,
    /// The agent hit an error and is trying again by itself.
    Retrying(Failure),
    TurnEnded {
        turn: u32,
        outcome: TurnOutcome,
    },
    /// The attempt cannot go on, in a turn or between two.
    Broke(Failure),
    /// From the pool, after [`Order::Close`]: the last event, once what the attempt started has
    /// ended, as far as it can be told from its siblings' work.
    Closed,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Permission {
    pub call: CallId,
    /// By Claude Code's name where one fits (`Bash`, `Edit`, `Write`, `Read`, `WebFetch`), else
    /// by the agent's own.
    pub tool: String,
    pub action: Action,
    /// The call's whole arguments, as the agent gave them.
    pub input: serde_json::Value,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    /// As the model wrote it, without a wrapper such as `bash -lc`.
    Command(String),
    /// The pool makes paths absolute, and follows their symbolic links.
    Edit {
        paths: Vec<PathBuf>,
        diff: String,
    },
    Read {
        paths: Vec<PathBuf>,
    },
    /// With a one-line summary.
    Other(String),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Question {
    pub text: String,
    pub options: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TurnOutcome {
    /// The last message, or the structured output as JSON text, valid or not.
    Said(Arc<str>),
    Interrupted,
    Failed(Failure),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    pub class: FailureClass,
    /// The real cause; with the next step, where the adapter knows it.
    pub message: String,
}

/// What a failure calls for.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FailureClass {
    /// An overloaded or unreachable service: worth another attempt.
    Transient,
    /// It would fail again: an unknown model, a prompt that is too long, a refusal, a huge line.
    Permanent,
    /// heeler will not run this, such as a restriction that the agent cannot enforce.
    Refused,
    RateLimit {
        reset: Option<Time>,
    },
    Quota {
        reset: Option<Time>,
    },
    Login,
    /// The conversation of [`Start::Resume`] cannot be opened.
    CannotResume,
    /// Its process ended, or never started.
    Crashed,
    /// Its process ended with success, which is a crash only while it has work.
    Quit,
    /// The process that it shared with other attempts ended.
    SharedCrash,
    /// Its keeper is gone without a word, as after a reboot.
    Lost,
    /// From the core: silent for too long.
    Stalled,
    /// From the core: working for too long.
    TimedOut,
}

impl FailureClass {
    pub fn because(self, message: impl ToString) -> Failure {
        Failure { class: self, message: message.to_string() }
    }
}
