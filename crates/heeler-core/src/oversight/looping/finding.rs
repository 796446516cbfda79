//! What the detector tells, in words for a person.

use super::rules::Proof;
use crate::oversight::diagnostic::{self, Diagnostic};
use crate::oversight::{Step, StepKind};
use crate::text;

/// In bytes, of a command or a path, and of a line of output.
const LABEL: usize = 80;
const LINE: usize = 200;
const STEPS_SHOWN: usize = 5;
const LINES_SHOWN: usize = 3;

#[derive(Debug, Clone, PartialEq)]
pub enum Finding {
    Began(Loop),
    /// A success or a different failure came.
    Over,
}

/// Its text has no control characters, but is not masked. It is only ever cut between words, so a
/// secret in it is whole, and can still be found.
#[derive(Debug, Clone, PartialEq)]
pub struct Loop {
    pub kind: LoopKind,
    /// Such as "Same Rust error 3x at src/db.rs:71".
    pub title: String,
    /// Such as "3x cargo test", oldest first.
    pub steps: Vec<String>,
    /// The first diagnostic of the newest step, or else the start of its output.
    pub output: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LoopKind {
    SameError,
    TimeOuts,
    FailedEdits,
    /// Tool calls that are malformed or denied.
    Refusals,
    /// One action with one result.
    Repeat,
    Cycle,
    BackAndForth,
    /// A command keeps its result, whatever is edited.
    NoEffect,
    NothingNew,
    /// The checks pass, and it goes on checking.
    NotFinishing,
    Paging,
}

impl Loop {
    pub(super) fn of(proof: &Proof, step: &Step) -> Self {
        let diagnostic = proof.gists[0].failed().then(|| diagnostic::first(&step.output)).flatten();
        let output = diagnostic.as_ref().map_or_else(|| step.output.clone(), Diagnostic::to_string);
        let lines = output.lines().map(text::flatten).filter(|line| !line.is_empty());
        let shown: Vec<_> = lines.take(LINES_SHOWN).map(|line| brief(&line, LINE)).collect();
        Self {
            kind: proof.kind,
            title: brief(&text::flatten(&title(proof, diagnostic)), LINE),
            steps: steps(proof),
            output: shown.join("\n"),
        }
    }

    /// The steps and then the output, a line each: a notice's body, or a nudge.
    pub fn evidence(&self) -> String {
        format!("{}\n{}", self.steps.join("\n"), self.output).trim_end().into()
    }
}

fn title(proof: &Proof, diagnostic: Option<Diagnostic>) -> String {
    let (count, label) = (proof.gists.len(), &proof.gists[0].label);
    match (proof.kind, diagnostic) {
        (LoopKind::SameError, Some(Diagnostic { place: Some(place), language, .. })) => {
            let language = language.map(|it| format!("{it} ")).unwrap_or_default();
            format!("Same {language}error {count}x at {place}")
        }
        (LoopKind::SameError, Some(Diagnostic { code: Some(code), .. })) => {
            format!("Same {code} {count}x: {label}")
        }
        (LoopKind::SameError, _) => format!("Same failure {count}x: {label}"),
        (LoopKind::TimeOuts, _) => format!("Timed out {count}x: {label}"),
        (LoopKind::FailedEdits, _) => format!("{count} edits in a row failed"),
        (LoopKind::Refusals, _) => format!("{count} tool calls in a row were refused"),
        (LoopKind::Repeat, _) => format!("Same result {count}x: {label}"),
        (LoopKind::Cycle, _) => format!("Going in a circle for {count} steps"),
        (LoopKind::BackAndForth, _) => format!("Going back and forth: {label}"),
        (LoopKind::NoEffect, _) => format!("No change after {count} tries: {label}"),
        (LoopKind::NothingNew, _) => format!("{count} recent steps brought nothing new"),
        (LoopKind::NotFinishing, _) => "Checks pass, but it does not finish".into(),
        (LoopKind::Paging, _) => format!("{count} pages in a row: {label}"),
    }
}

fn steps(proof: &Proof) -> Vec<String> {
    let mut counts: Vec<(&str, usize)> = Vec::new();
    for gist in proof.gists.iter().rev() {
        match counts.iter_mut().find(|(label, _)| *label == gist.label) {
            Some((_, count)) => *count += 1,
            None => counts.push((&gist.label, 1)),
        }
    }
    let shown = counts.iter().take(STEPS_SHOWN);
    shown.map(|(label, count)| format!("{count}x {}", text::flatten(label))).collect()
}

/// A step in a few words.
pub fn label(step: &Step, subject: &str) -> String {
    let subject = brief(subject.trim_start().lines().next().unwrap_or_default(), LABEL);
    let speaks_for_itself =
        step.kind == StepKind::Shell || step.is_reported() || subject.starts_with(&step.tool);
    if speaks_for_itself { subject } else { format!("{} {subject}", brief(&step.tool, LABEL)) }
}

/// Cuts between words, as half a secret could no longer be masked.
pub fn brief(line: &str, bytes: usize) -> String {
    if line.len() <= bytes {
        return line.into();
    }
    let whole_words = line[..line.floor_char_boundary(bytes)].rsplit_once(' ');
    format!("{}…", whole_words.unwrap_or_default().0)
}
