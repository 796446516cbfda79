//! Cards: a run in a few lines, for a live display or a notice.

mod apply;
mod feed;
mod heartbeat;
mod look;
mod problem;
mod terminal;
#[cfg(test)]
mod tests;

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use feed::Feed;
pub use heartbeat::progress_line;
pub use look::Look;
pub use problem::Problem;
pub use terminal::spending;

use crate::agent::REHEARSAL;
use crate::run::{Counts, RunView};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Card {
    pub title: String,
    pub body: Vec<String>,
    pub tone: Tone,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Tone {
    Info,
    Success,
    Warning,
    Error,
}

impl fmt::Display for Card {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.title)?;
        self.body.iter().try_for_each(|line| write!(f, "\n{line}"))
    }
}

/// Some of the run's answers are made up, which every view must say.
pub fn is_rehearsal(run: &RunView) -> bool {
    run.agent == REHEARSAL || run.models.iter().any(|model| model == REHEARSAL)
}

fn rehearsal_mark(run: &RunView) -> String {
    if is_rehearsal(run) { format!(" · {REHEARSAL}") } else { String::new() }
}

pub fn inspect_command(run: &RunView) -> String {
    format!("heeler show {}", run.id)
}

fn if_any(word: &str, count: u32) -> Option<String> {
    (count > 0).then(|| format!("{word} {count}"))
}

fn progress(counts: &Counts) -> impl Iterator<Item = String> {
    let always = [format!("done {}", counts.answered), format!("queued {}", counts.queued)];
    let trouble = [("fail", counts.failed), ("dropped", counts.dropped), ("denied", counts.denied)];
    always.into_iter().chain(trouble.into_iter().filter_map(|(word, count)| if_any(word, count)))
}

fn budget(run: &RunView) -> Option<String> {
    run.budget_share.map(|share| format!("budget {share}%"))
}

fn last_log(run: &RunView, look: &Look) -> Option<String> {
    run.last_log.as_ref().map(|text| look.line("» ", text, ""))
}
