//! An ask as every interface shows it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::digest::Digest;
use crate::id::{AskId, RunId, SessionId};
use crate::time::Time;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct AskView {
    pub id: AskId,
    pub kind: AskKind,
    pub form: Form,
    /// One line. Control and bidirectional characters are spelled out, here and in `detail`.
    pub title: String,
    /// All that the binding covers.
    pub detail: String,
    pub binding: Digest,
    /// The pattern that "allow the like" would add.
    pub like: Option<String>,
    pub run: Option<RunId>,
    pub session: Option<SessionId>,
    /// The name of the session or run that waits.
    pub from: String,
    pub opened_at: Time,
    pub expires_at: Option<Time>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum AskKind {
    Permission,
    Question,
    Gate,
    Apply,
}

/// What sort of reply an ask takes. Any ask can be denied.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Form {
    Approval,
    /// One of these, by its text or its number.
    Choice(Vec<String>),
    /// Any text; these are suggestions.
    Text(Vec<String>),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Approve,
    /// Approves, and adds a rule: this pattern, else the ask's own `like`.
    ApproveLike(Option<String>),
    /// With a reason for the agent.
    Deny(Option<String>),
    Answer(String),
}
