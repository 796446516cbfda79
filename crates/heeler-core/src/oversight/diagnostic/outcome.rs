//! How a step went: by its status where that can be trusted, and else by its output.

use std::sync::LazyLock;

use regex::bytes::Regex;
use serde::{Deserialize, Serialize};

use super::{Call, Errors, Purpose, any_of};
use crate::oversight::{Step, StepKind};

/// The exit status of `timeout`, which agents use for their own limits too.
const TIMED_OUT: i32 = 124;
/// Longer output of a step that only reads is what it read, whatever errors it mentions.
const LONGEST_COMPLAINT: usize = 400;

/// What test runners, build tools and shells say of a failure.
static RED: LazyLock<Regex> = LazyLock::new(|| {
    any_of([
        r"\bFAIL(?:ED|URE)?\b",
        r"(?:^|[ (])[1-9]\d* (?:failed|failing|errors?)\b",
        r"\b[Ee]xit(?:ed with)? (?:[Cc]ode|status):? [1-9]",
        r"^npm (?:ERR!|error)|^make.*: \*\*\*|^Traceback ",
        r"sh: .*(?:not found|syntax error|Permission denied)|Segmentation fault",
    ])
});
/// A tally that outweighs the errors which passing tests log.
static GREEN: LazyLock<Regex> =
    LazyLock::new(|| any_of([r"\b\d+ (?:passed|passing)\b", r"^(?:OK|ok|PASS)\b", r"BUILD SUCCE"]));
/// How a program says in its last line that all is well.
static ALL_IS_WELL: LazyLock<Regex> = LazyLock::new(|| {
    any_of([r"(?i)\b(?:ok|pass(?:ed)?|success(?:ful(?:ly)?)?|succeeded|done|finished)\b|✓|✅"])
});
static COMPLAINT: LazyLock<Regex> = LazyLock::new(|| {
    any_of([
        r"(?i)(?:^|[ >])(?:error|fatal|failed|invalid|cannot|can't|could not|unable to)(?:[ :(]|$)",
        r"(?i) not found\b|no such file|does not exist|permission denied|connection refused",
    ])
});
static TIME_OUT: LazyLock<Regex> =
    LazyLock::new(|| any_of([r"(?i)timed out|exceed(?:ed|ing) (?:the )?time ?(?:out|limit)"]));

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    /// A check that went green, or a script that says that all is well.
    Passed,
    /// It ended well, which says nothing of what it found.
    Done,
    /// It has no status, and its output does not tell.
    Unknown,
    Failed,
    TimedOut,
}

impl Outcome {
    pub fn of(step: &Step, call: &Call, output: &str) -> Self {
        let status = status(step);
        if status != Some(true) && timed_out(step, call, output) {
            return Self::TimedOut;
        }
        let failed = match status {
            Some(true) if !(call.hides_status && call.purpose.is_run()) => false,
            Some(false) => true,
            _ => shows_failure(call.purpose, output),
        };
        match call.purpose {
            _ if failed => Self::Failed,
            Purpose::Check if status.is_some() || GREEN.is_match(output.as_bytes()) => Self::Passed,
            _ if call.purpose.is_run() && says_all_is_well(output) => Self::Passed,
            _ if status.is_some() => Self::Done,
            _ => Self::Unknown,
        }
    }

    pub fn is_failure(self) -> bool {
        matches!(self, Self::Failed | Self::TimedOut)
    }
}

/// Whether the agent says that it went well.
fn status(step: &Step) -> Option<bool> {
    match (step.exit, step.failed) {
        (_, Some(true)) => Some(false),
        (Some(exit), _) => Some(exit == 0),
        (None, Some(false)) if step.kind != StepKind::Shell => Some(true),
        (None, _) => None,
    }
}

fn timed_out(step: &Step, call: &Call, output: &str) -> bool {
    match step.exit {
        // To run a server for a few seconds is no accident.
        Some(TIMED_OUT) => !call.limited || call.purpose != Purpose::Run,
        Some(0..=127) => false,
        _ => {
            (call.purpose.is_run() || output.len() <= LONGEST_COMPLAINT)
                && TIME_OUT.is_match(output.as_bytes())
                && !Errors::occur_in(output)
        }
    }
}

fn shows_failure(purpose: Purpose, output: &str) -> bool {
    let bytes = output.as_bytes();
    let is_short = output.len() <= LONGEST_COMPLAINT;
    match purpose {
        Purpose::Check | Purpose::Trial | Purpose::Run => {
            RED.is_match(bytes)
                || (Errors::occur_in(output) || is_short && complains(output))
                    && !GREEN.is_match(bytes)
        }
        Purpose::Edit | Purpose::Tool | Purpose::Chore => {
            complains(output) || is_short && RED.is_match(bytes)
        }
        Purpose::Look | Purpose::Poll | Purpose::Say => is_short && complains(output),
    }
}

/// Its first line says that something went wrong.
pub fn complains(output: &str) -> bool {
    COMPLAINT.is_match(output.trim_start().lines().next().unwrap_or_default().as_bytes())
}

fn says_all_is_well(output: &str) -> bool {
    let last = output.trim_end().lines().next_back().unwrap_or_default();
    ALL_IS_WELL.is_match(last.as_bytes())
        && !last.contains("not ")
        && !RED.is_match(output.as_bytes())
}
