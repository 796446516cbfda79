//! How compilers, test runners and runtimes announce an error.

use std::sync::LazyLock;

use regex::bytes::{Match, Regex};

use super::noise::steady;
use super::{Diagnostic, Language, Place, any_of};

/// How many errors are read in search of one with a place.
const CANDIDATES: usize = 4;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Stage {
    /// None of the project's code ran, so the errors are all that the output has to say.
    Build,
    Run,
}

/// The first that matches is taken. Without a `file`, a `Run` error is placed by its stack.
const FORMATS: [(Stage, &str); 17] = [
    // rustc
    (
        Stage::Build,
        r"error(?:\[(?<code>\w+)\])?: (?<message>.+)\n *--> (?<file>[^:\n]+):(?<line>\d+)",
    ),
    (
        Stage::Run,
        r"thread '.*'(?: \(\d+\))? panicked at (?<file>[^:\n]+):(?<line>\d+):\d+:\n(?<message>.*)",
    ),
    // tsc, plain and pretty
    (
        Stage::Build,
        r"(?<file>[^\s(:][^(:\n]*)[(:](?<line>\d+)[,:]\d+(?:\):| -) error (?<code>\w+): (?<message>.+)",
    ),
    // XCTest, Swift's traps and Swift Testing
    (
        Stage::Run,
        r"(?<file>[^\s:][^:\n]*):(?<line>\d+): (?:error: .+ :|Fatal error:) (?<message>.+)",
    ),
    (
        Stage::Run,
        r"\S+ +Test .+ recorded an issue at (?<file>[^\s:]+):(?<line>\d+):\d+: (?<message>.+)",
    ),
    // gcc, clang, javac, swiftc, mypy and rustc's short form
    (
        Stage::Build,
        r" *(?<file>[^\s:][^:\n]*):(?<line>\d+)(?::\d+)?: (?:fatal )?error(?:\[(?<code>\w+)\])?: (?<message>.+)",
    ),
    // Maven and Kotlin
    (
        Stage::Build,
        r"(?:\[ERROR\]|e:) (?<file>\S+\.(?:java|kts?)):\[?(?<line>\d+)[,:]\d+\]? (?<message>.+)",
    ),
    // go build and go vet, go test, a panic
    (Stage::Build, r"(?:vet: )?(?<file>\S+\.go):(?<line>\d+):\d+: (?<message>.+)"),
    (Stage::Run, r" *--- FAIL: .+\n +(?<file>\S+\.go):(?<line>\d+): (?<message>.*)"),
    (Stage::Run, r" +(?<file>\S+\.go):(?<line>\d+): (?<message>.*)\n *--- FAIL: "),
    (Stage::Run, r"panic: (?<message>.+)"),
    // pytest, in full and in its summary
    (Stage::Run, r"(?:E   +|FAILED \S+ - )(?:(?<code>[\w.]*(?:Error|Exception)): )?(?<message>.+)"),
    // jest, whose other bullets head what the tests logged
    (Stage::Run, r" *● .+\n\n +(?:(?<code>\w*Error): )?(?<message>(?:[^c\s]|c[^o]).*)"),
    // A test under Gradle
    (Stage::Run, r" +(?<code>[\w.]+(?:Error|Exception)) at (?<file>[^\s:]+):(?<line>\d+)"),
    // An exception in Python, JavaScript or Java
    (
        Stage::Run,
        r#"(?:Exception in thread ".*" )?(?<code>[\w.]*(?:Error|Exception))(?: \[\w+\])?(?:: (?<message>.*))?$"#,
    ),
    // A linker
    (Stage::Build, r".*: (?<message>undefined (?:reference to|symbol:) .+)"),
    // Any tool that says so, and Gradle's summary
    (
        Stage::Build,
        r"(?:(?:[\w+-]+: )?(?:fatal error|error|fatal|ERROR)(?:\[(?<code>\w+)\])?: |\* What went wrong:\n)(?<message>.+)",
    ),
];

static EACH: LazyLock<Vec<(Stage, Regex)>> = LazyLock::new(|| {
    FORMATS.iter().map(|(stage, pattern)| (*stage, any_of([&*format!(r"\A{pattern}")]))).collect()
});

/// Finds every error in one pass, so that the single formats only ever see a line or two.
static ANY: LazyLock<Regex> = LazyLock::new(|| {
    let unnamed = FORMATS.map(|(_, pattern)| {
        let groups = ["(?<file>", "(?<line>", "(?<code>", "(?<message>"];
        groups.iter().fold(format!("^{pattern}"), |pattern, group| pattern.replace(group, "(?:"))
    });
    any_of(unnamed.iter().map(String::as_str))
});

/// The errors in an output.
pub struct Errors<'a> {
    pub first: Diagnostic,
    pub stage: Stage,
    /// The lines that announce each error, the first one included.
    pub all: Vec<Match<'a>>,
}

impl<'a> Errors<'a> {
    pub fn occur_in(output: &str) -> bool {
        ANY.is_match(output.as_bytes())
    }

    pub fn find(output: &'a str) -> Option<Self> {
        let all: Vec<_> = ANY.find_iter(output.as_bytes()).collect();
        let mut candidates = all.iter().take(CANDIDATES).filter_map(|found| read(output, found));
        let has_place = |(_, diagnostic): &(Stage, Diagnostic)| diagnostic.place.is_some();
        let (stage, first) = match candidates.next()? {
            earliest if has_place(&earliest) => earliest,
            earliest => candidates.find(has_place).unwrap_or(earliest),
        };
        Some(Self { first, stage, all })
    }
}

fn read(output: &str, found: &Match) -> Option<(Stage, Diagnostic)> {
    let (stage, format) = EACH.iter().find(|(_, format)| format.is_match(found.as_bytes()))?;
    let parts = format.captures(found.as_bytes())?;
    let part = |name| str::from_utf8(parts.name(name)?.as_bytes()).ok();
    let place = match (part("file").zip(part("line")), stage) {
        (Some((file, line)), _) => Place::new(file, line),
        (None, Stage::Run) => {
            Place::in_stack(output.get(..found.start())?, output.get(found.end()..)?)
        }
        (None, Stage::Build) => None,
    };
    let diagnostic = Diagnostic {
        language: place.as_ref().and_then(|place| Language::of_file(&place.file)),
        place,
        code: part("code").map(String::from),
        message: steady(part("message").unwrap_or_default().as_bytes()),
    };
    Some((*stage, diagnostic))
}
