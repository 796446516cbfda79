//! What config says about how long things are kept.

use std::time::Duration;

use heeler_core::upkeep::Retention;
use serde::Deserialize;

use super::value::Span;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RetentionEntry {
    transcripts: Option<Age>,
    commits: Option<Age>,
    notices: Option<Age>,
    history: Option<Age>,
    failures: Option<Age>,
    every: Option<Age>,
}

/// A length of time, or none at all.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "String")]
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
