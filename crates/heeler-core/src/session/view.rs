//! A session as every interface shows it.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::authority::Principal;
use crate::id::{RunId, SessionId};
use crate::time::Time;
use crate::usage::UsageView;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SessionView {
    pub id: SessionId,
    pub name: String,
    pub agent: String,
    /// `None` on this machine.
    pub runner: Option<String>,
    pub status: Status,
    /// Only while it runs.
    pub phase: Option<Phase>,
    pub group: Group,
    /// It takes prompts.
    pub interactive: bool,
    pub run: Option<RunId>,
    pub directory: PathBuf,
    pub model: Option<String>,
    pub vendor_id: Option<String>,
    /// Opens the conversation in the vendor's own program.
    pub vendor_command: Option<Vec<String>>,
    pub usage: UsageView,
    pub error: Option<String>,
    /// The end of its newest message.
    pub last_message: Option<String>,
    pub starter: Principal,
    pub started_at: Time,
    pub active_at: Time,
}

impl SessionView {
    /// `AGENT`, or `AGENT@RUNNER`.
    pub fn agent_and_runner(&self) -> String {
        let runner = self.runner.iter().map(|runner| format!("@{runner}"));
        std::iter::once(self.agent.clone()).chain(runner).collect()
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Running,
    Completed,
    Failed,
    Stopped,
    /// Its process is gone without a word.
    Lost,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    Starting,
    Working,
    Idle,
    NeedsInput,
    WaitingPermission,
}

/// In the order that dashboards list them.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Group {
    NeedsInput,
    Working,
    Idle,
    Completed,
    Stopped,
    Failed,
}
