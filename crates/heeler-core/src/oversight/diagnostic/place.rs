//! Where an error is, and in which language.

use std::fmt;

use super::noise::steady;

/// How far from an error its stack is looked for, in lines.
const REACH: usize = 60;
const LONGEST_FRAME: usize = 500;
/// In a stack, these are not the code that the agent works on.
const FOREIGN: [&str; 8] = [
    "site-packages/",
    "/lib/python",
    "node_modules/",
    "node:",
    "java.base/",
    "org.junit.",
    "/src/runtime/",
    "/src/testing/",
];

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Place {
    pub file: String,
    pub line: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Language {
    C,
    Cpp,
    Go,
    Java,
    JavaScript,
    Kotlin,
    ObjectiveC,
    Python,
    Rust,
    Swift,
    TypeScript,
}

impl Language {
    pub(super) fn of_file(file: &str) -> Option<Self> {
        Some(match file.rsplit_once('.')?.1 {
            "c" | "h" => Self::C,
            "cc" | "cpp" | "cxx" | "hpp" => Self::Cpp,
            "go" => Self::Go,
            "java" => Self::Java,
            "js" | "jsx" | "mjs" | "cjs" => Self::JavaScript,
            "kt" | "kts" => Self::Kotlin,
            "m" | "mm" => Self::ObjectiveC,
            "py" => Self::Python,
            "rs" => Self::Rust,
            "swift" => Self::Swift,
            "ts" | "tsx" | "mts" | "cts" => Self::TypeScript,
            _ => return None,
        })
    }
}

impl Place {
    pub(super) fn new(file: &str, line: &str) -> Option<Self> {
        let digits = line.split(|it: char| !it.is_ascii_digit()).next()?;
        let file = file.trim_start_matches("file://").trim_start_matches("./");
        Some(Self { line: digits.parse().ok()?, file: steady(file.as_bytes()) })
    }

    /// The innermost frame of the project's own code. Python prints its stack above the error,
    /// and the others below.
    pub(super) fn in_stack(before: &str, after: &str) -> Option<Self> {
        let mut inside = true;
        let above = before.lines().rev().take(REACH).take_while(|line| {
            // The first line that is not indented may still be a frame.
            std::mem::replace(&mut inside, line.starts_with(' '))
        });
        let is_divider = |line: &str| ["___", "===", "---"].iter().any(|it| line.starts_with(it));
        let below = after.lines().take(REACH).take_while(|line| !is_divider(line));
        above.chain(below).filter(|line| line.len() <= LONGEST_FRAME).find_map(Self::in_frame)
    }

    fn in_frame(frame: &str) -> Option<Self> {
        let place = match frame.trim_start().strip_prefix("File \"") {
            Some(python) => {
                let (file, line) = python.split_once("\", line ")?;
                Self::new(file, line).filter(|_| !file.starts_with('<'))
            }
            None => frame.match_indices(':').find_map(|(at, _)| {
                let file = frame[..at].rsplit([' ', '\t', '(']).next()?;
                Language::of_file(file).and_then(|_| Self::new(file, &frame[at + 1..]))
            }),
        };
        place.filter(|_| !FOREIGN.iter().any(|mark| frame.contains(mark)))
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

impl fmt::Display for Language {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Cpp => f.write_str("C++"),
            Self::ObjectiveC => f.write_str("Objective-C"),
            other => write!(f, "{other:?}"),
        }
    }
}
