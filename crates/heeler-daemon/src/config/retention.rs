//! What config says about how long things are kept.

use std::time::Duration;

use heeler_core::upkeep::Retention;
use schemars::JsonSchema;
use serde::Deserialize;

use super::value::Span;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct RetentionEntry {
    /// Each session's streamed output.
    #[schemars(extend("default" = Retention::default().transcripts))]
    transcripts: Option<Age>,
    /// Worktrees, and the refs under `refs/heeler/`.
    #[schemars(extend("default" = Retention::default().commits))]
    commits: Option<Age>,
    /// Notices that are over and delivered.
    #[schemars(extend("default" = Retention::default().notices))]
    notices: Option<Age>,
    /// Runs and sessions whole, and the audit log. Unset, for ever.
    history: Option<Age>,
    /// How long failed work counts as unfinished. Unset, for ever.
    failures: Option<Age>,
    /// Between two of the daemon's own sweeps.
    #[schemars(extend("default" = Retention::default().every))]
    every: Option<Age>,
}

/// A length of time, or none at all.
#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(title = "time, or `forever`")]
struct Age(Option<Duration>);

impl TryFrom<String> for Age {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        match text.trim().to_lowercase().as_str() {
            "forever" | "never" => Ok(Self(None)),
            _ => Span::try_from(text)
                .map(|it| Self(Some(it.0)))
                .map_err(|it| it + ", or \"forever\""),
        }
    }
}

impl RetentionEntry {
    pub fn retention(&self) -> Retention {
        let usual = Retention::default();
        let age = |given: Option<Age>, usual| given.map_or(usual, |age| age.0);
        Retention {
            transcripts: age(self.transcripts, usual.transcripts),
            commits: age(self.commits, usual.commits),
            notices: age(self.notices, usual.notices),
            history: age(self.history, usual.history),
            failures: age(self.failures, usual.failures),
            every: age(self.every, usual.every),
        }
    }
}
