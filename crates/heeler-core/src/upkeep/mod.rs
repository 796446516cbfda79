//! Upkeep: what ended work leaves behind, and when that may go.

mod api;
mod remains;
mod step;

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use api::*;
pub use remains::{Commits, Due, Remains};
pub use step::Step;

const DAY: Duration = Duration::from_hours(24);

/// How long each thing is kept after its work last changed. `None` is for ever.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Retention {
    pub transcripts: Option<Duration>,
    /// With the worktrees that hold them.
    pub commits: Option<Duration>,
    pub notices: Option<Duration>,
    /// Results, journals and the audit log.
    pub history: Option<Duration>,
    /// For this long, failed work counts as unfinished.
    pub failures: Option<Duration>,
    /// Between two of the daemon's own sweeps.
    pub every: Option<Duration>,
}

impl Default for Retention {
    fn default() -> Self {
        Self {
            transcripts: Some(30 * DAY),
            commits: Some(90 * DAY),
            notices: Some(90 * DAY),
            history: None,
            failures: None,
            every: Some(DAY),
        }
    }
}

/// Why nothing of some work may go.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Unfinished {
    /// It goes on, or waits for a person.
    Live,
    Paused,
    /// It has changes that exist nowhere else.
    Unapplied,
    /// A resume would try it again.
    Failed,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    /// Nothing may use its commits any more.
    Expired,
    /// Its worktrees and refs are deleted.
    Cleared,
}
