//! What needs a person, as every interface shows it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::api::Limits;
use crate::ask::AskView;
use crate::card::Tone;
use crate::id::{RunId, SessionId};
use crate::notice::{Category, Subject};
use crate::time::Time;

#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct NeedsView {
    /// The longest-blocking first.
    pub needs: Vec<Need>,
    /// What has happened since the given time and needs nobody, newest first.
    pub meanwhile: Vec<Happening>,
}

/// An open ask or a live problem. Its subject and category tell it from every other.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Need {
    pub subject: Subject,
    pub category: Category,
    pub tone: Tone,
    /// One line.
    pub title: String,
    /// For an ask, all that its binding covers.
    pub evidence: String,
    pub since: Time,
    pub ask: Option<AskView>,
    pub run: Option<RunId>,
    pub session: Option<SessionId>,
    /// The likeliest first.
    pub actions: Vec<Action>,
}

/// What a person can do about a need, given the authority.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Approve,
    Answer,
    Deny,
    /// Send the session a message.
    Nudge,
    /// Stop the session.
    Stop,
    Resume,
    /// Resume the run with these limits: twice each one that is spent.
    RaiseCap(Limits),
    /// Cancel the run.
    Cancel,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Happening {
    pub subject: Subject,
    pub tone: Tone,
    /// One line.
    pub title: String,
    pub at: Time,
}

impl Subject {
    /// The panel's page that shows it.
    pub fn path(&self) -> String {
        match self {
            Self::Ask(id) => format!("/asks/{id}"),
            Self::Session(id) => format!("/sessions/{id}"),
            Self::Run(id) => format!("/runs/{id}"),
            Self::Workspace(_) | Self::Resource(_) => "/sessions".into(),
            Self::Disk | Self::Memory => "/machine".into(),
            Self::PullRequest(_) | Self::Provider(_) | Self::Day | Self::Inbox => "/".into(),
        }
    }
}
