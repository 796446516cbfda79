//! What passes between a workflow script and the core.
//!
//! A script is a function of its [`Program`] and of the [`Settlement`]s that it has been given.
//! Started again with the same ones, it gives the same [`Output`]s in the same order.

use std::collections::BTreeMap;
use std::ops::Not;
use std::path::PathBuf;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::agent::Effort;
use crate::ask::Form;
use crate::digest::Digest;
use crate::json::Json;
use crate::time::Millis;
use crate::worktree::Head;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Workflow {
    /// The name that errors show.
    pub path: PathBuf,
    pub source: Arc<str>,
    pub meta: Meta,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Meta {
    pub name: String,
    pub description: String,
    pub when_to_use: Option<String>,
    /// Titles.
    pub phases: Vec<String>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Program {
    pub workflow: Workflow,
    /// `None` is `undefined`.
    pub args: Option<Json>,
    /// What `budget` reads before anything has settled.
    pub budget: BudgetView,
    /// The most entries of one `parallel` or `pipeline`.
    pub max_entries: u32,
    /// A digest of each agent file, so that editing one changes the keys of its requests.
    pub agent_types: BTreeMap<String, Digest>,
}

/// What a script's `budget` shows.
#[derive(Debug, Default, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct BudgetView {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub total: Option<u64>,
    pub spent: u64,
}

/// A call's identity, unique in one pass over the script. It hashes the call, the writers that
/// came before it, and how many equal calls did.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Key(#[serde(with = "hex")] [u8; 16]);

impl From<Digest> for Key {
    /// Half is plenty to tell one run's calls apart, and each call's key is held many times.
    fn from(digest: Digest) -> Self {
        Self(std::array::from_fn(|at| digest.0[at]))
    }
}

#[derive(Debug, Clone, PartialEq)]
pub enum Output {
    /// Given for every call, also for one whose settlement is already known.
    Call(Key, Call),
    /// Names several heads at once, before the first call that builds on them.
    Merge(Digest, Vec<Head>),
    Phase(String),
    Log(String),
    /// A task or item became `null`, by a throw or by a `null` stage. The text says which and why.
    Dropped(String),
    /// Given at most once in a batch, when it has changed.
    Items(Items),
    /// The script's result; `null` if it returned nothing.
    Returned(Json),
    /// Starts with `FILE:LINE:COLUMN` where there is one.
    Threw(String),
}

#[derive(Debug, Clone, PartialEq)]
pub enum Call {
    Agent(Arc<AgentCall>),
    /// `sleep()` or `setTimeout()`. Settles with `null`.
    Sleep(Millis),
    /// Settles with a boolean for [`Form::Approval`], else a string; on a time-out with `false`
    /// or `null`.
    Ask(Gate),
    /// Settles with a [`Workflow`] as JSON.
    Load(WorkflowRef),
}

#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct AgentCall {
    pub prompt: Arc<str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    /// The option, else the current `phase()`; in a nested workflow, that workflow's name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub phase: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub schema: Option<Json>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub effort: Option<Effort>,
    #[serde(skip_serializing_if = "Not::not")]
    pub worktree: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent_type: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stall: Option<Millis>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timeout: Option<Millis>,
    /// The innermost `pipeline` or `parallel` around the call.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scope: Option<Scope>,
    /// What its worktree starts from, merged. With any of these it is isolated.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub heads: Vec<Head>,
    /// For `exec()`: the prompt is a command, with this time-out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exec: Option<Millis>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Scope {
    /// Counts the script's `pipeline` and `parallel` calls.
    pub group: u32,
    pub item: u32,
    pub stage: u32,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Gate {
    pub question: String,
    pub detail: String,
    pub form: Form,
    pub timeout: Option<Millis>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum WorkflowRef {
    Name(String),
    Path(PathBuf),
}

/// Progress through the entries of every outermost `pipeline` and `parallel` so far.
#[derive(Debug, Default, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Items {
    pub total: u64,
    /// Past their last stage, or failed.
    pub done: u64,
    pub failed: u64,
    /// The earliest stage (from 1) that an unfinished item of the newest pipeline is in, and how
    /// many stages that pipeline has.
    pub stage: Option<(u32, u32)>,
}

/// How a call ended. A script takes these in the order of `order`, among the calls that it has made.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Settlement {
    pub key: Key,
    /// Unique in the run, and rising. It also names the writer.
    pub order: u64,
    /// The promise's value, or the message that it rejects with.
    pub outcome: Result<Json, String>,
    /// The request changed files.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub wrote: bool,
    /// What later calls build on, if the request was isolated.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub head: Option<Head>,
    pub budget: BudgetView,
}
