//! When two outputs count as the same.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::LazyLock;

use regex::bytes::Regex;
use serde::{Deserialize, Serialize};

use crate::oversight::diagnostic::{Errors, Language, Outcome, Stage, any_of, without_noise};
use crate::oversight::{Step, StepKind};

/// A new compiler may hash otherwise, which only makes a count start again.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Fingerprint(u64);

impl Fingerprint {
    pub fn of(value: impl Hash) -> Self {
        let mut hasher = DefaultHasher::new();
        value.hash(&mut hasher);
        Self(hasher.finish())
    }

    /// Tests and compilers that work in parallel print the same lines in another order.
    fn unordered(parts: impl Iterator<Item = impl Hash>) -> Self {
        Self(parts.map(|part| Self::of(part).0).fold(0, u64::wrapping_add))
    }

    /// All that an output has to tell, debug output included.
    pub fn of_result(outcome: Outcome, errors: Option<&Errors>, output: &str) -> Self {
        match (outcome, errors) {
            // How far it got before it was stopped is chance.
            (Outcome::TimedOut, _) => Self::of(()),
            // A program that ends well may be run for the very times that it prints.
            (Outcome::Done, _) => Self::of(output.trim()),
            (_, Some(errors)) if errors.stage == Stage::Build && errors.first.place.is_some() => {
                Self::of((&errors.first, Self::of_errors(errors, output)))
            }
            _ => {
                let first = errors.map(|errors| &errors.first);
                let is_python = first.is_some_and(|it| it.language == Some(Language::Python));
                let steady = without_noise(output.as_bytes());
                let lines = steady.split(|&byte| byte == b'\n');
                let telling = lines.filter(|line| !(is_python && is_python_source(line)));
                Self::of((first, Self::unordered(telling.filter_map(substance))))
            }
        }
    }

    /// The errors and their tallies, without the positions that any edit moves.
    pub fn of_errors(errors: &Errors, output: &str) -> Self {
        static TALLY: LazyLock<Regex> = LazyLock::new(|| {
            any_of([
                r"\d+ (?:fail|pass|error|problem|exception|previous error)",
                r"(?:[Ff]ailures|[Ee]rrors)(?:=|: )\d+",
            ])
        });
        let first = &errors.first;
        let file = first.place.as_ref().map(|place| &place.file);
        let rest = Self::unordered(errors.all.iter().skip(1).map(|error| {
            let steady = without_noise(error.as_bytes());
            let parts = steady.split(|byte| b":(),\n".contains(byte)).map(<[u8]>::trim_ascii);
            Self::unordered(parts.filter(|part| !part.iter().all(u8::is_ascii_digit)))
        }));
        let tallies = Self::unordered(TALLY.find_iter(output.as_bytes()).map(|it| it.as_bytes()));
        Self::of((file, &first.code, &first.message, rest, tallies))
    }

    /// What a step reads, without the line numbers or offsets.
    pub fn of_source(step: &Step, subject: &str) -> Self {
        let is_position = |word: &&str| {
            word.bytes().any(|byte| byte.is_ascii_digit()) && !word.contains(['.', '/'])
        };
        let call = if step.kind == StepKind::Shell { subject } else { &step.input };
        let words = call.split([' ', ',', ':']).filter(|word| !is_position(word));
        Self::unordered(words.chain([&*step.tool]))
    }
}

/// A traceback indents its frames and their source, and so does pytest.
fn is_python_source(line: &[u8]) -> bool {
    line.starts_with(b"  ") || line.starts_with(b">")
}

/// `None` for a blank line, quoted source, a warning, or a build tool's word on what it is doing.
fn substance(line: &[u8]) -> Option<&[u8]> {
    const ASIDES: [&str; 12] = [
        "Compiling ",
        "Checking ",
        "Download",
        "Blocking ",
        "Updating ",
        "Locking ",
        "> Task ",
        "go: ",
        "warning: ",
        "--> ",
        "= note: ",
        "= help: ",
    ];
    // jest gives the time of a test only if it took a while.
    let line = line.strip_suffix("(…)".as_bytes()).unwrap_or(line).trim_ascii();
    let margin = line.iter().take_while(|byte| matches!(byte, b'0'..=b'9' | b' ' | b'>')).count();
    let is_quoted = match &line[margin..] {
        [b'|', rest @ ..] => margin > 0 || rest.is_empty() || rest.contains(&b'^'),
        _ => false,
    };
    let is_aside = ASIDES.iter().any(|start| line.starts_with(start.as_bytes()));
    (!line.is_empty() && !is_quoted && !is_aside).then_some(line)
}
