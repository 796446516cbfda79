//! A notice as `inbox`, a webhook and every other interface show it.

use std::fmt;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::RecipientId;
use crate::card::Tone;
use crate::id::{AskId, NoticeId, RunId, SessionId};
use crate::time::Time;

/// Its text is masked and has no control characters, but a channel must still escape it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct NoticeView {
    /// The same for every notice of one subject and category.
    pub id: NoticeId,
    /// Differs from one notice to the next, and rises.
    pub episode: u64,
    pub category: Category,
    /// One line.
    pub title: String,
    pub body: String,
    pub tone: Tone,
    /// What it is about, and what a link to it opens.
    pub subject: Subject,
    /// What it opens: the panel's page of its subject, or one elsewhere, such as a pull request's.
    pub url: Option<String>,
    pub at: Time,
    /// When it stopped being true: the ask was decided, or the agent went on.
    pub ended_at: Option<Time>,
    pub deliveries: Vec<DeliveryView>,
}

/// The most pressing first.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Category {
    Ask,
    Failed,
    Stuck,
    Looping,
    Budget,
    Machine,
    Control,
    Finished,
    /// Always silent. A run's heartbeats are of this category too.
    Started,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", content = "id", rename_all = "snake_case")]
pub enum Subject {
    Ask(AskId),
    Session(SessionId),
    Run(RunId),
    Workspace(PathBuf),
    /// That of a checkout.
    PullRequest(PathBuf),
    Resource(String),
    /// An agent's provider, by the agent's name.
    Provider(String),
    /// The daily caps.
    Day,
    Disk,
    Memory,
    /// Of a summary, and of a test.
    Inbox,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct DeliveryView {
    pub to: RecipientId,
    pub state: DeliveryState,
    /// Why it waits, failed or was not sent.
    pub reason: Option<String>,
    /// When it was sent, or else when it is next tried.
    pub at: Option<Time>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum DeliveryState {
    /// On its way, or to be tried again.
    Pending,
    /// It goes later, if it is still true then.
    Held,
    Sent,
    Withdrawing,
    Withdrawn,
    Skipped,
    Failed,
}

impl Category {
    pub const ALL: [Self; 9] = [
        Self::Ask,
        Self::Failed,
        Self::Stuck,
        Self::Looping,
        Self::Budget,
        Self::Machine,
        Self::Control,
        Self::Finished,
        Self::Started,
    ];
}

impl fmt::Display for Category {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for DeliveryState {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Ask(id) => write!(f, "ask {id}"),
            Self::Session(id) => write!(f, "session {id}"),
            Self::Run(id) => write!(f, "run {id}"),
            Self::Workspace(path) => write!(f, "workspace {}", path.display()),
            Self::PullRequest(path) => write!(f, "the pull request of {}", path.display()),
            Self::Resource(name) => write!(f, "resource {name}"),
            Self::Provider(agent) => write!(f, "the quota of {agent}"),
            Self::Day => f.write_str("the daily budget"),
            Self::Disk => f.write_str("disk space"),
            Self::Memory => f.write_str("memory"),
            Self::Inbox => f.write_str("the inbox"),
        }
    }
}
