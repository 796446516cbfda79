//! A step boiled down to what the rules compare.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::LazyLock;

use regex::bytes::Regex;
use serde::{Deserialize, Serialize};

use super::finding::label;
use crate::oversight::diagnostic::{
    Call, Errors, Outcome, Purpose, Stage, any_of, uncoloured, without_noise,
};
use crate::oversight::{Step, StepKind};

/// A longer answer is more than a word on how a job is doing.
const LONGEST_STATUS: usize = 400;
/// The exit status of a shell that cannot find the program.
const NOT_FOUND: i32 = 127;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Attempt {
    pub label: String,
    pub purpose: Purpose,
    pub outcome: Outcome,
    /// What it did.
    pub action: u64,
    /// What came back, without what differs from run to run.
    pub result: u64,
    /// Its errors by file and message: the same when lines move or debug output changes.
    pub errors: Option<u64>,
    /// For a look, its action without line numbers and offsets.
    pub source: Option<u64>,
    pub in_shell: bool,
    pub edits: bool,
    pub silent: bool,
    /// It told nothing new and changed nothing new. The history decides.
    pub stale: bool,
}

impl Attempt {
    /// `None` for a step that waits on purpose. `slept` carries a pause over to the next step.
    pub fn of(step: &Step, slept: &mut bool) -> Option<Self> {
        let subject = step.subject();
        let call = Call::of(step, &subject);
        let after_pause = std::mem::replace(slept, call.pauses && call.purpose == Purpose::Poll);
        let output = uncoloured(&step.output);
        let outcome = Outcome::of(step, &call, &output);
        let explains = outcome == Outcome::Failed && call.purpose > Purpose::Look;
        let errors = explains.then(|| Errors::find(&output)).flatten();
        let is_broken = step.exit == Some(NOT_FOUND)
            || errors.as_ref().is_some_and(|errors| errors.first.place.is_some());
        if !is_broken && waits(&call, after_pause, outcome, &output) {
            return None;
        }
        Some(Self {
            label: label(step, &subject),
            purpose: call.purpose,
            outcome,
            action: call.identity,
            result: result(outcome, errors.as_ref(), &output),
            errors: errors.as_ref().map(gist),
            source: (call.purpose == Purpose::Look).then(|| source(step, &subject)),
            in_shell: step.kind == StepKind::Shell,
            edits: call.edits && (call.purpose.is_run() || !outcome.is_failure()),
            silent: output.trim_start().is_empty(),
            stale: false,
        })
    }

    pub fn failed(&self) -> bool {
        self.outcome.is_failure()
    }

    /// The same action with the same result.
    pub fn repeats(&self, other: &Self) -> bool {
        (self.action, self.result, self.outcome) == (other.action, other.result, other.outcome)
    }
}

fn waits(call: &Call, after_pause: bool, outcome: Outcome, output: &str) -> bool {
    static UNDER_WAY: LazyLock<Regex> = LazyLock::new(|| {
        any_of([
            r"(?i)\b(?:pending|queued|in.progress|still running|not ready)\b",
            r"(?i)(?:status|state)\W+(?:running|starting|waiting)",
        ])
    });
    match call.purpose {
        Purpose::Poll => true,
        Purpose::Edit | Purpose::Check | Purpose::Trial => false,
        _ if call.pauses || after_pause => true,
        Purpose::Run | Purpose::Tool if !outcome.is_failure() => {
            output.len() <= LONGEST_STATUS && UNDER_WAY.is_match(output.as_bytes())
        }
        _ => false,
    }
}

fn result(outcome: Outcome, errors: Option<&Errors>, output: &str) -> u64 {
    match (outcome, errors) {
        // How far it got before it was stopped is chance.
        (Outcome::TimedOut, _) => 0,
        // A program that ends well may be run for the very times that it prints.
        (Outcome::Done, _) => fingerprint(output.trim()),
        (_, Some(errors)) if errors.stage == Stage::Build && errors.first.place.is_some() => {
            fingerprint((&errors.first, rest(errors)))
        }
        _ => {
            let steady = without_noise(output.as_bytes());
            unordered(steady.split(|&byte| byte == b'\n').filter(|line| !is_incidental(line)))
        }
    }
}

/// A blank line, quoted source, or a build tool's word on what it is busy with.
fn is_incidental(line: &[u8]) -> bool {
    const BUSY: [&str; 8] = [
        "Compiling ",
        "Checking ",
        "Download",
        "Blocking ",
        "Updating ",
        "Locking ",
        "> Task ",
        "go: ",
    ];
    let line = line.trim_ascii();
    let mut past_margin = line.iter().skip_while(|byte| matches!(byte, b'0'..=b'9' | b' ' | b'>'));
    let is_quoted = !line.starts_with(b"|") && past_margin.next() == Some(&b'|');
    line.is_empty() || is_quoted || BUSY.iter().any(|word| line.starts_with(word.as_bytes()))
}

/// The errors after the first, without the positions that any edit moves.
fn rest(errors: &Errors) -> u64 {
    unordered(errors.all.iter().skip(1).map(|error| {
        let steady = without_noise(error.as_bytes());
        let parts = steady.split(|byte| b":(),\n".contains(byte)).map(<[u8]>::trim_ascii);
        unordered(parts.filter(|part| !part.iter().all(u8::is_ascii_digit)))
    }))
}

fn gist(errors: &Errors) -> u64 {
    let first = &errors.first;
    let file = first.place.as_ref().map(|place| &place.file);
    fingerprint((file, &first.code, &first.message, rest(errors)))
}

fn source(step: &Step, subject: &str) -> u64 {
    let is_position =
        |word: &&str| word.bytes().any(|it| it.is_ascii_digit()) && !word.contains(['.', '/']);
    let text = if step.kind == StepKind::Shell { subject } else { &step.input };
    unordered(text.split([' ', ',', ':']).filter(|word| !is_position(word)).chain([&*step.tool]))
}

/// Tests and compilers that work in parallel print the same lines in another order.
fn unordered(parts: impl Iterator<Item = impl Hash>) -> u64 {
    parts.map(fingerprint).fold(0, u64::wrapping_add)
}

fn fingerprint(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
