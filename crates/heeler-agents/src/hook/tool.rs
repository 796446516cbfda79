//! A tool call as hooks tell of it: what it does, and how it went.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::PathBuf;

use heeler_core::agent::{Action, Question};
use heeler_core::json::{self, DEEPEST_INPUT};
use heeler_core::oversight::{Step, StepKind};
use serde::Deserialize;
use serde_json::Value;

use super::Vendor;
use crate::adapter::claude::tool::{Call, exit_code};
use crate::adapter::diff;
use crate::trace;

/// Bytes that are kept at each end of a long text. Diagnostics come first, and verdicts last.
const KEPT: usize = 32 << 10;
/// A person cannot check more than this away from the agent's own terminal.
const LARGEST_ASK: usize = 1 << 20;
const ROLLOUT_TAIL: u64 = 256 << 10;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Tool {
    #[serde(rename = "tool_name")]
    pub name: String,
    #[serde(rename = "tool_input")]
    pub input: Value,
    tool_use_id: Option<String>,
    tool_response: Value,
    pub error: Option<String>,
    transcript_path: Option<PathBuf>,
}

impl Tool {
    pub fn action(&self) -> Action {
        let path = self.text(&["file_path", "filePath", "filepath", "notebook_path", "path"]);
        let paths = path.into_iter().map(PathBuf::from).collect();
        match (StepKind::of_tool(&self.name), self.text(&["command", "patchText", "diff"])) {
            (StepKind::Shell, Some(command)) => Action::Command(command.into()),
            (StepKind::Edit, Some(patch)) if path.is_none() => {
                Action::Edit { paths: patched_files(patch), diff: patch.into() }
            }
            (StepKind::Edit, Some(patch)) => Action::Edit { paths, diff: patch.into() },
            (StepKind::Edit, None) => {
                let old = self.text(&["old_string", "oldString"]).unwrap_or_default();
                let new = self.text(&["new_string", "newString", "content", "new_source"]);
                let diff = diff::unified(path.unwrap_or_default(), old, new.unwrap_or_default());
                Action::Edit { paths, diff }
            }
            (StepKind::Read, _) if path.is_some() => Action::Read { paths },
            _ => {
                let subject = self.text(&["url", "query", "pattern", "skill", "description"]);
                let subject = subject.or(path).and_then(|text| text.lines().next());
                Action::Other(
                    format!("{} {}", self.name, subject.unwrap_or_default()).trim().into(),
                )
            }
        }
    }

    pub fn brief_action(&self) -> Action {
        match self.action() {
            Action::Command(command) => Action::Command(abridged(&command)),
            Action::Edit { paths, diff } => Action::Edit { paths, diff: abridged(&diff) },
            Action::Other(summary) => Action::Other(abridged(&summary)),
            read => read,
        }
    }

    pub fn fits_an_ask(&self) -> bool {
        self.input.to_string().len() <= LARGEST_ASK && json::depth(&self.input) <= DEEPEST_INPUT
    }

    pub fn questions(&self) -> Option<Vec<Question>> {
        Call { id: String::new(), tool: self.name.clone(), input: self.input.clone() }.questions()
    }

    pub fn step(&self, vendor: Vendor) -> Step {
        let kind = StepKind::of_tool(&self.name);
        let input = match self.text(&["command"]) {
            Some(command) if kind == StepKind::Shell => abridged(command),
            _ => abridged(&self.input.to_string()),
        };
        let (output, exit) = match &self.error {
            Some(error) => match (exit_code(error), error.split_once('\n')) {
                (None, _) => (error.clone(), None),
                (exit, rest) => (rest.map_or("", |(_, output)| output).into(), exit),
            },
            None if kind == StepKind::Shell => self.command_result(vendor),
            None => (self.output(), None),
        };
        let erred = self.error.is_some() || self.tool_response["error"].is_object();
        let failed = if erred { Some(true) } else { exit.map(|exit| exit != 0) };
        Step { exit, failed, ..Step::of_tool(&self.name, input, abridged(&output)) }
    }

    fn command_result(&self, vendor: Vendor) -> (String, Option<i32>) {
        let response = &self.tool_response;
        match vendor {
            Vendor::Claude => {
                let streams =
                    ["stdout", "stderr"].map(|it| response[it].as_str().unwrap_or_default());
                // These have not ended, or with a status that Claude Code chose to overlook.
                let unknown = response["interrupted"] == true
                    || ["backgroundTaskId", "returnCodeInterpretation"]
                        .iter()
                        .any(|it| response[it].is_string());
                (streams.join("\n").trim_end().into(), (!unknown).then_some(0))
            }
            Vendor::Codex => (self.output(), self.exit_in_rollout()),
            Vendor::Gemini => trace::unwrap_command(&self.output()),
            Vendor::Opencode => (self.output(), i32::deserialize(&response["exit"]).ok()),
        }
    }

    fn output(&self) -> String {
        let response = &self.tool_response;
        let text = [response, &response["llmContent"], &response["output"]];
        text.iter().find_map(|it| it.as_str()).map_or_else(|| response.to_string(), Into::into)
    }

    /// Codex tells a hook nothing of a command's status, but has just written it down.
    fn exit_in_rollout(&self) -> Option<i32> {
        let (call, path) = (self.tool_use_id.as_deref()?, self.transcript_path.as_ref()?);
        let length = path.metadata().ok().filter(|it| it.is_file())?.len();
        let (mut rollout, mut tail) = (File::open(path).ok()?, Vec::new());
        rollout.seek(SeekFrom::Start(length.saturating_sub(ROLLOUT_TAIL))).ok()?;
        rollout.read_to_end(&mut tail).ok()?;
        let tail = String::from_utf8_lossy(&tail);
        tail.lines().rev().filter(|line| line.contains(call)).find_map(|line| {
            let record: Value = serde_json::from_str(line).ok()?;
            i32::deserialize(&record["payload"]["item"]["exit_code"]).ok()
        })
    }

    /// The first of these arguments that the call has.
    fn text(&self, keys: &[&str]) -> Option<&str> {
        keys.iter().find_map(|&key| self.input[key].as_str())
    }
}

fn patched_files(patch: &str) -> Vec<PathBuf> {
    let headings = patch.lines().filter_map(|line| line.strip_prefix("*** "));
    headings.filter_map(|it| it.split_once(" File: ")).map(|(_, path)| path.into()).collect()
}

/// Without its middle, if it is long.
pub fn abridged(text: &str) -> String {
    if text.len() <= 2 * KEPT {
        return text.into();
    }
    let (head, tail) = (text.floor_char_boundary(KEPT), text.ceil_char_boundary(text.len() - KEPT));
    format!("{}\n…\n{}", &text[..head], &text[tail..])
}
