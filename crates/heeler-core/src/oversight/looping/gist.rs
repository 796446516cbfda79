//! A step boiled down to what the rules compare.

use std::sync::LazyLock;

use regex::bytes::Regex;
use serde::{Deserialize, Serialize};

use super::finding::label;
use super::fingerprint::Fingerprint;
use crate::oversight::diagnostic::{Call, Errors, Outcome, Purpose, any_of, complains, uncoloured};
use crate::oversight::{Step, StepKind};

/// A longer answer is more than a word on how a job is doing.
const LONGEST_STATUS: usize = 400;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Gist {
    pub label: String,
    pub purpose: Purpose,
    pub outcome: Outcome,
    /// What it did.
    pub action: u64,
    /// What came back, without what differs from run to run.
    pub result: Fingerprint,
    /// Its errors by file and message: the same when lines move or debug output changes.
    pub errors: Option<Fingerprint>,
    /// For a look, its action without line numbers and offsets.
    pub source: Option<Fingerprint>,
    /// The file that a tool named.
    pub file: Option<Fingerprint>,
    pub in_shell: bool,
    pub edits: bool,
    pub silent: bool,
    /// It told nothing new and changed nothing new. The history decides.
    pub stale: bool,
}

impl Gist {
    /// `None` for a step that waits on purpose. `slept` carries a pause over to the next step.
    pub fn of(step: &Step, slept: &mut bool) -> Option<Self> {
        let subject = step.subject();
        let call = Call::of(step, &subject);
        let after_pause = std::mem::replace(slept, call.pauses && call.purpose == Purpose::Poll);
        let output = uncoloured(&step.output);
        let outcome = Outcome::of(step, &call, &output);
        let explains = outcome == Outcome::Failed && call.purpose > Purpose::Look;
        let errors = explains.then(|| Errors::find(&output)).flatten();
        let has_place = errors.as_ref().is_some_and(|errors| errors.first.place.is_some());
        if !has_place && waits(step, &call, after_pause, &output) {
            return None;
        }
        let in_shell = step.kind == StepKind::Shell;
        Some(Self {
            label: label(step, &subject),
            purpose: call.purpose,
            outcome,
            action: call.identity,
            result: Fingerprint::of_result(outcome, errors.as_ref(), &output),
            errors: errors.as_ref().map(|errors| Fingerprint::of_errors(errors, &output)),
            source: (call.purpose == Purpose::Look).then(|| Fingerprint::of_source(step, &subject)),
            file: (!in_shell && subject != step.input).then(|| Fingerprint::of(&subject)),
            in_shell,
            edits: call.edits && (call.purpose.is_run() || !outcome.is_failure()),
            silent: output.trim_start().is_empty(),
            stale: false,
        })
    }

    pub fn failed(&self) -> bool {
        self.outcome.is_failure()
    }

    /// A check with no status passed unless its output shows otherwise.
    pub fn passed(&self) -> bool {
        self.outcome == Outcome::Passed || self.purpose == Purpose::Check && !self.failed()
    }

    /// Both failed, and in the same way, whatever they ran.
    pub fn fails_like(&self, other: &Self) -> bool {
        let same_errors = self.errors.is_some() && self.errors == other.errors;
        self.failed() && other.failed() && (same_errors || self.result == other.result)
    }

    /// The same action with the same result.
    pub fn repeats(&self, other: &Self) -> bool {
        (self.action, self.result, self.outcome) == (other.action, other.result, other.outcome)
    }
}

fn waits(step: &Step, call: &Call, after_pause: bool, output: &str) -> bool {
    static UNDER_WAY: LazyLock<Regex> = LazyLock::new(|| {
        any_of([
            r"(?i)\b(?:pending|queued|in.progress|still running|not ready)\b",
            r"(?i)(?:status|state)\W+(?:running|starting|waiting)",
        ])
    });
    let is_refused = || step.exit.is_some_and(|exit| exit != 0) && complains(output);
    match call.purpose {
        Purpose::Edit | Purpose::Check | Purpose::Trial => false,
        _ if call.pauses || after_pause => true,
        Purpose::Poll => !is_refused(),
        Purpose::Run | Purpose::Tool => {
            output.len() <= LONGEST_STATUS
                && UNDER_WAY.is_match(output.as_bytes())
                && !complains(output)
        }
        Purpose::Say | Purpose::Look | Purpose::Chore => false,
    }
}
