//! The model's messages and its tools' results, as session events.

use std::collections::BTreeMap;

use heeler_core::agent::{Action, CallId, SessionEvent};

use super::Voice;
use super::meter::{Meter, Tokens};
use super::tool::{Call, STRUCTURED_OUTPUT, exit_code};
use super::wire::{Assistant, Block, Content, Stream, User};

#[derive(Default)]
pub struct Output {
    pub meter: Meter,
    pub answer: Answer,
    /// The message whose text arrives in deltas.
    streaming: String,
    /// The calls that have started, and whether each is a command.
    running: BTreeMap<String, bool>,
}

/// The last of each that the model said in this turn.
#[derive(Default)]
pub struct Answer {
    pub structured: Option<String>,
    pub prose: String,
}

impl Output {
    pub fn handle_stream(&mut self, event: Stream, voice: &mut Voice) {
        match event {
            Stream::MessageStart { message } => {
                self.count(&message.id, &message.usage, voice);
                self.streaming = message.id;
            }
            Stream::MessageDelta { usage } => self.count(&self.streaming.clone(), &usage, voice),
            Stream::ContentBlockDelta { delta } => {
                let text = delta.text.map(SessionEvent::Text);
                if let Some(event) = text.or(delta.thinking.map(SessionEvent::Thought)) {
                    voice.report(event);
                }
            }
            Stream::Other => {}
        }
    }

    pub fn handle_assistant(&mut self, assistant: Assistant, voice: &mut Voice) {
        let Assistant { message, parent_tool_use_id, .. } = assistant;
        let is_own = parent_tool_use_id.is_none();
        self.count(&message.id, &message.usage, voice);
        for block in message.content.blocks() {
            match block {
                Block::Text { text } if is_own => {
                    // After a broken stream, Claude Code asks for the message in one piece.
                    if message.id != self.streaming {
                        voice.report(SessionEvent::Text(text.clone()));
                    }
                    self.answer.prose = text;
                }
                Block::ToolUse { name, input, .. } if is_own && name == STRUCTURED_OUTPUT => {
                    self.answer.structured = Some(input.to_string());
                }
                Block::ToolUse { id, name, input } => {
                    let call = Call { id, tool: name, input };
                    let action = call.action();
                    self.running.insert(call.id.clone(), matches!(action, Action::Command(_)));
                    voice.report(SessionEvent::ToolStarted { call: CallId(call.id), action });
                }
                _ => {}
            }
        }
    }

    pub fn handle_user(&mut self, user: User, voice: &mut Voice) {
        if user.tool_result_meta.iter().any(|note| note.refused_by.as_deref() == Some("rule")) {
            voice.report(SessionEvent::Denied);
        }
        for block in user.message.content.blocks() {
            if let Block::ToolResult { tool_use_id, content, is_error: failed } = block
                && let Some(is_command) = self.running.remove(&tool_use_id)
            {
                let output = content.map(Content::text).unwrap_or_default();
                let exit = if failed { exit_code(&output) } else { Some(0) }.filter(|_| is_command);
                let call = CallId(tool_use_id);
                voice.report(SessionEvent::ToolEnded { call, failed, exit, output });
            }
        }
    }

    fn count(&mut self, message: &str, tokens: &Tokens, voice: &mut Voice) {
        if let Some(total) = self.meter.stream(message, tokens) {
            voice.report(SessionEvent::Usage(total));
        }
    }
}
