//! A run as every interface shows it.

use std::path::PathBuf;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::apply::ApplyView;
use crate::authority::{Conversation, Policy, Principal};
use crate::id::{RequestId, RunId};
use crate::json::Json;
use crate::script::{Items, Scope};
use crate::time::{Millis, Time};
use crate::usage::{Caps, UsageView};

/// The runner that is the daemon's own pool.
pub const LOCAL: &str = "local";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RunView {
    pub id: RunId,
    pub name: String,
    pub state: RunState,
    /// Why it failed, paused, was cancelled or waits.
    pub reason: Option<String>,
    /// Who asked for its pause, if anybody did.
    pub paused_by: Option<Principal>,
    /// `null` until it has finished, and in listings.
    pub result: Json,
    pub counts: Counts,
    pub usage: UsageView,
    pub agent: String,
    pub directory: PathBuf,
    pub policy: Policy,
    pub caps: Caps,
    pub max_agents: u32,
    /// The larger share of its cost and token caps, in percent, rounded down.
    pub budget_share: Option<u32>,
    pub starter: Principal,
    /// Where an agent started it through MCP.
    pub conversation: Option<Conversation>,
    pub started_at: Time,
    /// When it ended or paused.
    pub rested_at: Option<Time>,
    /// Without the time that it was paused.
    pub elapsed_ms: Millis,
    /// When a wait for a provider's quota ends.
    pub continues_at: Option<Time>,
    /// How long it has made no progress, once that is a stall.
    pub stalled_ms: Option<Millis>,
    pub phase: Option<String>,
    pub phases: Vec<PhaseView>,
    pub items: Items,
    /// Oldest first. Of those that other runners hold, only the first few.
    pub working: Vec<WorkingView>,
    /// Each agent and model that has worked, as `agent` or `agent (model)`.
    pub models: Vec<String>,
    pub open_asks: u32,
    pub last_log: Option<String>,
    /// What became of its worktrees' changes, once it has ended with some.
    pub apply: Option<ApplyView>,
    /// Only when asked for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub requests: Option<Vec<RequestView>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum RunState {
    /// An agent holds a request.
    Working,
    /// Requests wait for an agent.
    Waiting,
    Running,
    Paused,
    Finished,
    Failed,
    Cancelled,
}

impl RunState {
    /// It has ended or paused, so there is nothing to wait for.
    pub fn is_at_rest(self) -> bool {
        !matches!(self, Self::Working | Self::Waiting | Self::Running)
    }
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Counts {
    pub total: u32,
    pub answered: u32,
    pub failed: u32,
    /// Requests in which a permission was refused.
    pub denied: u32,
    pub queued: u32,
    pub working: u32,
    /// Answered after a failed attempt.
    pub recovered: u32,
    /// Answered before the last resume, and not asked again.
    pub replayed: u32,
    /// Tasks and items that a throw or a `null` ended.
    pub dropped: u32,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PhaseView {
    pub title: String,
    pub reached: bool,
    pub counts: Counts,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct WorkingView {
    pub id: RequestId,
    pub label: String,
    pub elapsed_ms: Millis,
    /// Two minutes without activity, and not waiting on a person.
    pub idle: bool,
    pub asking: bool,
    /// `None` on this machine.
    pub runner: Option<Arc<str>>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RequestView {
    pub id: RequestId,
    pub label: String,
    pub phase: Option<String>,
    pub state: RequestState,
    pub prompt: Arc<str>,
    pub answer: Json,
    pub error: Option<String>,
    pub runner: Option<String>,
    /// One with the same id. A worker has none.
    pub has_session: bool,
    pub corrections: u32,
    pub expired_claims: u32,
    pub attempts: u32,
    pub denied: bool,
    pub agent: String,
    pub model: Option<String>,
    pub usage: UsageView,
    pub elapsed_ms: Millis,
    pub scope: Option<Scope>,
    pub times: RequestTimes,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RequestTimes {
    pub opened_at: Time,
    /// Of its first claim.
    pub claimed_at: Option<Time>,
    pub ended_at: Option<Time>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct RequestFilter {
    /// Only this phase, by its place among the run's phases from 1; 0 is outside any phase.
    pub phase: Option<usize>,
    pub state: Option<RequestState>,
    /// A part of the label, in any letter case.
    #[serde(default)]
    pub text: String,
    /// These two count in each phase.
    #[serde(default)]
    pub skip: usize,
    pub limit: usize,
}

/// Some of one phase's requests, in the order of their calls.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct RequestGroup {
    /// As in [`RequestFilter::phase`].
    pub phase: usize,
    pub requests: Vec<RequestView>,
    pub more: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum RequestState {
    Waiting,
    Claimed,
    Answered,
    Failed,
    /// The run ended before it did.
    Cancelled,
}

/// A line of a run's log.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Line {
    pub at: Time,
    pub kind: LineKind,
    pub text: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum LineKind {
    /// From the script's `log()`.
    Log,
    Phase,
    Dropped,
    /// From heeler, such as how an interrupted request went on.
    Note,
    /// A failed attempt or request. The text is the cause.
    Failure(FailureLine),
    /// 80 or 100 percent of a cap, told once for each cap.
    Budget(u32),
    /// Most of the time cap is used up.
    TimeCap,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct FailureLine {
    pub request: RequestId,
    pub label: String,
    pub phase: Option<String>,
    pub attempt: u32,
    pub attempts_allowed: u32,
    /// `None` when the request has failed for good.
    pub retry_at: Option<Time>,
}
