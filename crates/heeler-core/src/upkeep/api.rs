//! The bodies and replies of upkeep's routes.

use std::collections::BTreeMap;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Retention, Unfinished};
use crate::api::Environment;
use crate::ask::AskView;
use crate::id::{SessionId, Stem};
use crate::json::Json;
use crate::run::{Line, RunView};
use crate::time::Millis;

/// Deletes what is past its retention.
#[derive(Default, Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Sweep {
    pub dry_run: bool,
    /// Replaces the retention of transcripts, commits and notices.
    pub older_than: Option<Millis>,
    /// `older_than` replaces that of history too.
    pub forget: bool,
}

/// What went, or in a dry run would go.
#[derive(Debug, Default, Clone, Serialize, Deserialize, JsonSchema)]
pub struct SweepView {
    pub dry_run: bool,
    pub freed_bytes: u64,
    pub transcripts: u32,
    /// Runs and sessions whose commits and worktrees went.
    pub commits: u32,
    /// Files and folders that a crash left.
    pub strays: u32,
    pub notices: u32,
    /// Runs and sessions that went whole.
    pub forgotten: u32,
    /// Runs and sessions that are old enough, and stay.
    pub kept: BTreeMap<Stem, Unfinished>,
    /// What could not be deleted. The next sweep tries again.
    pub problems: Vec<String>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct ExportRun {
    pub id: String,
    /// Its secrets are masked too, as the daemon may no longer have the run's own.
    #[serde(default)]
    pub environment: Environment,
}

/// A run for others to read, with secrets masked.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct RunExport {
    /// Of heeler.
    pub version: String,
    pub run: RunView,
    pub script: String,
    pub args: Option<Json>,
    pub log: Vec<Line>,
    pub asks: Vec<AskView>,
    pub transcripts: BTreeMap<SessionId, String>,
}

/// Copies the store to a new file, while work goes on. Answers with its size in bytes.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct BackUp {
    /// Absolute.
    pub file: PathBuf,
}

impl Sweep {
    pub fn retention(&self, usual: Retention) -> Retention {
        let Some(age) = self.older_than else { return usual };
        let age = Some(age.into());
        let history = if self.forget { age } else { usual.history };
        Retention { transcripts: age, commits: age, notices: age, history, ..usual }
    }
}
