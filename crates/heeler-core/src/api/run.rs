//! Runs, their requests, and saved workflows.

use std::collections::BTreeMap;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Place;
use crate::ask::AskView;
use crate::authority::{Conversation, Mode};
use crate::id::RunId;
use crate::json::{self, Json};
use crate::run::{Line, RequestFilter, RunState, RunView};
use crate::usage::Caps;

/// `None` is the default when a run starts, and no change when it resumes.
#[derive(Debug, Default, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Limits {
    pub concurrency: Option<u32>,
    pub max_agents: Option<u32>,
    pub caps: Caps,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct StartRun {
    /// Chosen by the client, so that sending this again starts no second run.
    pub id: RunId,
    /// A path or a saved name.
    pub workflow: String,
    /// The script itself, for which `workflow` is only the name that errors show.
    pub source: Option<String>,
    pub conversation: Option<Conversation>,
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "json::present")]
    pub args: Option<Json>,
    pub agent: Option<String>,
    #[serde(default)]
    pub limits: Limits,
    pub mode: Option<Mode>,
    #[serde(default)]
    pub allow: Vec<String>,
    #[serde(default)]
    pub isolate: bool,
    #[serde(default)]
    pub remote: bool,
    /// Asks are denied, and a wait for quota pauses the run.
    #[serde(default)]
    pub unattended: bool,
    /// The run is cancelled once no client watches it.
    #[serde(default)]
    pub tied: bool,
    pub place: Place,
}

/// Newest first.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct ListRuns {
    pub limit: Option<u32>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct ShowRun {
    pub id: String,
    #[serde(default)]
    pub requests: bool,
}

/// A page of runs, newest first.
#[derive(Default, Clone, Serialize, Deserialize, JsonSchema)]
pub struct SearchRuns {
    /// A part of the name, the id or the directory, in any letter case.
    #[serde(default)]
    pub text: String,
    /// Any state that is not at rest stands for all runs under way.
    pub state: Option<RunState>,
    #[serde(default)]
    pub skip: u32,
    pub limit: u32,
}

/// A page of each phase's requests.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct ListRequests {
    pub id: String,
    pub filter: RequestFilter,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct ShowRequest {
    pub id: String,
}

/// The newest lines of a run's log, oldest first.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct RunTail {
    pub id: String,
    pub lines: usize,
}

/// The saved workflows that [`StartSaved`] can start.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct ListSaved {}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct SavedView {
    /// That of a recent run.
    pub directory: PathBuf,
    /// Each one's description, by its name.
    pub workflows: BTreeMap<String, String>,
}

/// [`StartRun`] for a caller without a [`Place`], such as a browser. The run gets the environment
/// that the daemon last had from the user's own commands.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct StartSaved {
    pub name: String,
    /// That of a recent run.
    pub directory: PathBuf,
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "json::present")]
    pub args: Option<Json>,
    pub agent: Option<String>,
    #[serde(default)]
    pub limits: Limits,
}

/// [`ResumeRun`] for a caller without a [`Place`]. The run keeps its directory, and its environment
/// if the daemon still has that; else it gets the one that [`StartSaved`] would give.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct ContinueRun {
    pub id: String,
    #[serde(default)]
    pub limits: Limits,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct RunLog {
    pub id: String,
}

/// Answers with server-sent events, each a [`RunUpdate`]: one at once, then one for each change and
/// at least one every 5 s. The last has the run at rest and its agents ended.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct WatchRun {
    pub id: String,
    /// How many lines of the log to skip; `None` skips all so far.
    pub since: Option<usize>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct RunUpdate {
    pub run: RunView,
    pub lines: Vec<Line>,
    /// The `since` that goes on from here.
    pub next: usize,
    pub asks: Vec<AskView>,
    /// The run is at rest and its agents have ended.
    pub last: bool,
}

/// Answers once the run's agents have ended.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct PauseRun {
    pub id: String,
}

/// Answers once the run's agents have ended.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct CancelRun {
    pub id: String,
}

/// For a run under way, only changes its limits.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct ResumeRun {
    pub id: String,
    pub script: Option<PathBuf>,
    #[serde(default)]
    pub limits: Limits,
    #[serde(default)]
    pub unattended: bool,
    #[serde(default)]
    pub tied: bool,
    pub place: Place,
}
