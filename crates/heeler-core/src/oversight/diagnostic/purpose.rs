//! What a call is for, told from its tool or from the programs in its command.

use std::hash::{DefaultHasher, Hash, Hasher};

use serde::{Deserialize, Serialize};

use super::program::{invocation, is_log, of_simple, of_tool};
use super::shell::{self, Simple};
use crate::oversight::{Step, StepKind};

/// A command of several parts has the purpose that comes last here.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Purpose {
    /// Only prints what the agent wrote.
    Say,
    /// Asks after something that changes by itself: a job, a log, a pipeline.
    Poll,
    /// Reads or searches.
    Look,
    /// Moves, removes, restores, installs or commits.
    Chore,
    /// Writes the content of a file.
    Edit,
    /// A tool of the agent's that is none of the others.
    Tool,
    /// Any other program.
    Run,
    /// A script that is named like a test, but may only print what it finds.
    Trial,
    /// A build, a test or a lint.
    Check,
}

pub struct Call {
    pub purpose: Purpose,
    /// The same for two calls that prepare and run the same thing, whatever they edit first or
    /// pipe it through.
    pub identity: u64,
    /// Some part of it writes a file.
    pub edits: bool,
    /// Some part of it sleeps.
    pub pauses: bool,
    /// It set a time limit of its own.
    pub limited: bool,
    /// An exit status of zero may be that of a later part.
    pub hides_status: bool,
}

impl Purpose {
    /// It runs the project's code or tools.
    pub fn is_run(self) -> bool {
        self >= Self::Run
    }
}

impl Call {
    /// `subject` is the step's own, which is not free to work out.
    pub fn of(step: &Step, subject: &str) -> Self {
        let purpose = match step.kind {
            _ if step.is_reported() => Purpose::Check,
            StepKind::Shell => return Self::of_command(subject),
            StepKind::Edit => Purpose::Edit,
            StepKind::Read | StepKind::Search if is_log(subject) => Purpose::Poll,
            StepKind::Read | StepKind::Search => Purpose::Look,
            StepKind::Other => of_tool(&step.tool),
        };
        let mut identity = DefaultHasher::new();
        (&step.tool, &step.input).hash(&mut identity);
        Self {
            purpose,
            identity: identity.finish(),
            edits: purpose == Purpose::Edit,
            pauses: false,
            limited: false,
            hides_status: false,
        }
    }

    fn of_command(line: &str) -> Self {
        let commands = shell::split(line);
        let parts: Vec<_> = commands.iter().map(|command| (of_simple(command), command)).collect();
        // An empty command asks a terminal for more output.
        let purpose = parts.iter().map(|(purpose, _)| *purpose).max().unwrap_or(Purpose::Poll);
        let mut identity = DefaultHasher::new();
        if purpose.is_run() {
            let matters = |(purpose, command): &&(Purpose, &Simple)| {
                purpose.is_run() || *purpose == Purpose::Chore || command.words[0] == "cd"
            };
            for (_, command) in parts.iter().filter(matters) {
                (&command.words, command.document).hash(&mut identity);
            }
        } else {
            line.trim().hash(&mut identity);
        }
        let mut from_main = parts.iter().skip_while(|(it, _)| *it != purpose);
        Self {
            purpose,
            identity: identity.finish(),
            edits: parts.iter().any(|(purpose, _)| *purpose == Purpose::Edit),
            pauses: commands.iter().any(|it| matches!(invocation(it), ["sleep" | "wait", ..])),
            limited: commands.iter().any(|it| it.words[0] == "timeout"),
            hides_status: from_main.next().is_some() && from_main.any(|(_, it)| it.hides_status),
        }
    }
}
