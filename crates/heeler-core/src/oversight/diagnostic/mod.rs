//! Reading a step: what it was for, how it went, and the first error that it printed.

mod format;
#[cfg(test)]
mod fuzz;
mod noise;
mod outcome;
mod place;
mod program;
mod purpose;
mod shell;
#[cfg(test)]
mod tests;

use std::fmt;

use regex::bytes::{Regex, RegexBuilder};
use serde::{Deserialize, Serialize};

pub(super) use format::{Errors, Stage};
pub(super) use noise::{uncoloured, without_noise};
pub(super) use outcome::{Outcome, complains};
pub use place::{Language, Place};
pub(super) use purpose::{Call, Purpose};

use super::Step;

/// An error from a compiler, a test runner or a crash, without what differs from run to run.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Diagnostic {
    pub language: Option<Language>,
    pub place: Option<Place>,
    /// Such as `E0308`, `TS2322` or `KeyError`.
    pub code: Option<String>,
    pub message: String,
}

/// How a build, a test or a lint went.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Green,
    Red,
}

/// The first error that has a place, or else the first of all.
pub fn first(output: &str) -> Option<Diagnostic> {
    Some(Errors::find(&uncoloured(output))?.first)
}

/// `None` if the step is no check. Where the exit status is missing, or hidden by a pipe, the
/// output decides.
pub fn verdict(step: &Step) -> Option<Verdict> {
    let call = Call::of(step, &step.subject());
    matches!(call.purpose, Purpose::Check | Purpose::Trial).then(|| {
        let outcome = Outcome::of(step, &call, &uncoloured(&step.output));
        if outcome.is_failure() { Verdict::Red } else { Verdict::Green }
    })
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let place = self.place.as_ref().map(Place::to_string);
        let parts = [place.as_deref(), self.code.as_deref(), Some(&self.message)];
        let said: Vec<_> = parts.into_iter().flatten().filter(|part| !part.is_empty()).collect();
        f.write_str(&said.join(": "))
    }
}

/// Any of the branches, line by line. Unicode classes would rule out the fast matcher.
pub(super) fn any_of<'a>(branches: impl IntoIterator<Item = &'a str>) -> Regex {
    let groups: Vec<_> = branches.into_iter().map(|branch| format!("(?:{branch})")).collect();
    let mut builder = RegexBuilder::new(&groups.join("|"));
    builder.unicode(false).multi_line(true).build().expect("the pattern is valid")
}
