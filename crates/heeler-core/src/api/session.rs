//! Sessions.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Environment, Place};
use crate::authority::Mode;
use crate::id::Stem;
use crate::usage::Caps;

/// Running sessions, and the newest of all others. By group, needs-input first.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct RecentSessions {
    pub limit: u32,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct StartSession {
    /// Chosen by the client, so that sending this again starts no second session.
    pub id: Stem,
    pub prompt: String,
    pub name: Option<String>,
    pub agent: Option<String>,
    pub agent_type: Option<String>,
    pub model: Option<String>,
    pub mode: Option<Mode>,
    #[serde(default)]
    pub allow: Vec<String>,
    #[serde(default)]
    pub caps: Caps,
    #[serde(default)]
    pub isolate: bool,
    pub place: Place,
}

/// By group, needs-input first.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct ListSessions {
    /// With ended ones.
    #[serde(default)]
    pub all: bool,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct ShowSession {
    pub id: String,
}

/// The transcript as readable text.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct SessionLog {
    pub id: String,
    /// Only the last lines.
    pub lines: Option<usize>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct SteerSession {
    pub id: String,
    pub steer: Steer,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Steer {
    /// Becomes the next turn, once the present one is over.
    Send(String),
    /// `Send`, and ends the present turn, which a stuck agent would never do.
    Nudge(String),
    Interrupt,
    /// Final. A request gives its script `null`. Answers once the agent has ended.
    Stop,
    /// Starts a request again from its prompt.
    Retry,
    Rename(String),
    /// Ends heeler's hold on the conversation, so that the vendor's own program can open it.
    /// Answers once the agent has ended. [`ResumeSession`] takes it back.
    HandOver,
}

/// Goes on with a session that has ended or was handed over.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct ResumeSession {
    pub id: String,
    /// Without it a background session waits idle, and a request is told to finish its task.
    pub text: Option<String>,
    /// `None` keeps the environment that the session had, or else takes the user's last.
    pub environment: Option<Environment>,
}
