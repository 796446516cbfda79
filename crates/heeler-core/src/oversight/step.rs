//! One finished tool call or reported check, in the same shape for every agent.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

/// The tool of a check that was reported by name.
const REPORT: &str = "heeler report";

#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
pub struct Step {
    pub kind: StepKind,
    pub tool: String,
    /// A plain command, or the call's arguments as JSON. That of an edit must hold the change, or
    /// all edits of one file look alike.
    pub input: String,
    pub output: String,
    pub exit: Option<i32>,
    /// Some agents call every finished command a success, so only `exit` can vouch for one.
    pub failed: Option<bool>,
}

/// Follows the tool: `cat` in a shell is `Shell`.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StepKind {
    Shell,
    Edit,
    Read,
    Search,
    #[default]
    #[serde(other)]
    Other,
}

impl StepKind {
    /// By the names that agents give their tools.
    pub fn of_tool(tool: &str) -> Self {
        match tool.to_ascii_lowercase().as_str() {
            "bash" | "shell" | "shell_command" | "exec_command" | "run_shell_command" => {
                Self::Shell
            }
            "edit" | "multiedit" | "notebookedit" | "write" | "write_file" | "replace"
            | "patch" | "apply_patch" => Self::Edit,
            "read" | "read_file" | "read_many_files" | "view_image" => Self::Read,
            "grep"
            | "grep_search"
            | "search_file_content"
            | "glob"
            | "ls"
            | "list"
            | "list_directory" => Self::Search,
            _ => Self::Other,
        }
    }
}

/// The arguments that say what a call works on.
#[derive(Deserialize)]
struct Arguments {
    #[serde(alias = "cmd")]
    command: Option<CommandArgument>,
    #[serde(alias = "file_path", alias = "filePath")]
    path: Option<String>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum CommandArgument {
    Line(String),
    Words(Vec<String>),
}

impl Step {
    /// A call whose status is not known.
    pub fn of_tool(tool: &str, input: impl Into<String>, output: impl Into<String>) -> Self {
        let (kind, tool) = (StepKind::of_tool(tool), tool.into());
        Self { kind, tool, input: input.into(), output: output.into(), exit: None, failed: None }
    }

    /// A check that some tool ran and reported by name.
    pub fn reported(check: &str, passed: bool, output: impl Into<String>) -> Self {
        Self { failed: Some(!passed), ..Self::of_tool(REPORT, check, output) }
    }

    pub fn is_reported(&self) -> bool {
        self.tool == REPORT
    }

    /// What it worked on: the command of a shell, the file of another tool, else the whole input.
    pub fn subject(&self) -> Cow<'_, str> {
        let named = self.arguments().and_then(|arguments| match self.kind {
            StepKind::Shell => arguments.command.map(CommandArgument::into_line),
            _ => arguments.path,
        });
        named.map_or(Cow::Borrowed(&self.input), Cow::Owned)
    }

    fn arguments(&self) -> Option<Arguments> {
        self.input.starts_with('{').then(|| serde_json::from_str(&self.input).ok())?
    }
}

impl CommandArgument {
    fn into_line(self) -> String {
        match self {
            Self::Line(line) => line,
            Self::Words(words) => match words.as_slice() {
                [_shell, flag, line] if flag == "-c" || flag == "-lc" => line.clone(),
                _ => words.join(" "),
            },
        }
    }
}
