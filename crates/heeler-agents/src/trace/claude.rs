//! Claude Code's transcripts, in `~/.claude/projects`.

use heeler_core::oversight::{Step, StepKind};
use serde::Deserialize;

use super::Event;
use super::record::{Format, OpenCalls, Said, Text};
use crate::adapter::claude::tool::exit_code;

#[derive(Default)]
pub struct Transcript {
    calls: OpenCalls,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Record {
    User(Turn),
    Assistant(Turn),
    /// There are dozens of kinds, and each release adds some.
    #[serde(other)]
    Bookkeeping,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Turn {
    message: Message,
    timestamp: Option<jiff::Timestamp>,
    /// Claude Code wrote it, not the user.
    #[serde(default)]
    is_meta: bool,
}

#[derive(Deserialize)]
struct Message {
    content: Content,
    stop_reason: Option<String>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Content {
    Text(String),
    Blocks(Vec<Block>),
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Block {
    Text {
        text: String,
    },
    ToolUse {
        id: String,
        name: String,
        input: serde_json::Value,
    },
    ToolResult {
        tool_use_id: String,
        content: Option<Text>,
        #[serde(default)]
        is_error: bool,
    },
    #[serde(other)]
    Other,
}

impl Format for Transcript {
    fn read(&mut self, record: &[u8]) -> Option<Vec<Said>> {
        let (turn, is_prompt) = match serde_json::from_slice(record).ok()? {
            Record::User(turn) if !turn.is_meta => (turn, true),
            Record::User(turn) | Record::Assistant(turn) => (turn, false),
            Record::Bookkeeping => return Some(Vec::new()),
        };
        let ends_turn =
            matches!(turn.message.stop_reason.as_deref(), Some("end_turn" | "stop_sequence"));
        let blocks = match turn.message.content {
            Content::Text(text) => vec![Block::Text { text }],
            Content::Blocks(blocks) => blocks,
        };
        let events = blocks.into_iter().filter_map(|block| match block {
            Block::Text { text } if is_prompt => Some(Event::Prompt(text)),
            Block::Text { text } => ends_turn.then_some(Event::TurnEnded(text)),
            Block::ToolUse { id, name, input } => {
                self.calls.open(id, &name, input.to_string());
                None
            }
            Block::ToolResult { tool_use_id, content, is_error } => {
                let output = content.map(String::from).unwrap_or_default();
                Some(Event::Step(finish(self.calls.close(&tool_use_id)?, output, is_error)))
            }
            Block::Other => None,
        });
        Some(events.map(|event| Said::at(turn.timestamp, event)).collect())
    }
}

/// A failed command's status is the first line of its result.
fn finish(call: Step, result: String, failed: bool) -> Step {
    let (_, rest) = result.split_once('\n').unwrap_or((&result, ""));
    let (exit, output) = match exit_code(&result) {
        Some(exit) if failed => (Some(exit), rest.into()),
        _ => ((call.kind == StepKind::Shell && !failed).then_some(0), result),
    };
    Step { output, exit, failed: Some(failed), ..call }
}
