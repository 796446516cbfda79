//! Codex's rollouts, in `~/.codex/sessions`.

use heeler_core::oversight::Step;
use serde::Deserialize;

use super::Event;
use super::record::{Format, OpenCalls, Said, Text};

#[derive(Default)]
pub struct Rollout {
    calls: OpenCalls,
}

#[derive(Deserialize)]
struct Record {
    timestamp: Option<jiff::Timestamp>,
    r#type: String,
    payload: Box<serde_json::value::RawValue>,
}

/// A call ends with its command, or else with what the model was told of it.
#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Payload {
    #[serde(alias = "custom_tool_call")]
    FunctionCall {
        call_id: String,
        name: String,
        #[serde(alias = "input")]
        arguments: String,
    },
    #[serde(alias = "custom_tool_call_output")]
    FunctionCallOutput {
        call_id: String,
        output: Text,
    },
    ItemCompleted {
        item: Item,
    },
    UserMessage {
        message: String,
    },
    #[serde(alias = "turn_aborted")]
    TaskComplete {
        last_agent_message: Option<String>,
    },
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
#[serde(tag = "type")]
enum Item {
    UserMessage {
        content: Text,
    },
    CommandExecution {
        id: String,
        aggregated_output: Option<String>,
        exit_code: Option<i32>,
    },
    #[serde(other)]
    Other,
}

impl Format for Rollout {
    fn read(&mut self, record: &[u8]) -> Option<Vec<Said>> {
        let record: Record = serde_json::from_slice(record).ok()?;
        if !matches!(record.r#type.as_str(), "response_item" | "event_msg") {
            return Some(Vec::new());
        }
        let event = self.take(serde_json::from_str(record.payload.get()).ok()?);
        Some(event.into_iter().map(|event| Said::at(record.timestamp, event)).collect())
    }
}

impl Rollout {
    fn take(&mut self, payload: Payload) -> Option<Event> {
        match payload {
            Payload::FunctionCall { call_id, name, arguments } => {
                self.calls.open(call_id, &name, arguments);
                None
            }
            Payload::FunctionCallOutput { call_id, output } => {
                let result = String::from(output);
                let runs_on = result.lines().take(3).any(|it| it.starts_with("Process running "));
                let call = if runs_on { None } else { self.calls.close(&call_id) };
                Some(Event::Step(finish(call?, &result)))
            }
            Payload::ItemCompleted {
                item: Item::CommandExecution { id, aggregated_output, exit_code },
            } => {
                let output = aggregated_output.unwrap_or_default();
                Some(Event::Step(ended(self.calls.close(&id)?, output, exit_code)))
            }
            Payload::ItemCompleted { item: Item::UserMessage { content } } => {
                Some(Event::Prompt(content.into()))
            }
            Payload::UserMessage { message } => Some(Event::Prompt(message)),
            Payload::TaskComplete { last_agent_message } => {
                Some(Event::TurnEnded(last_agent_message.unwrap_or_default()))
            }
            Payload::ItemCompleted { .. } | Payload::Other => None,
        }
    }
}

/// The output follows a header with the status and the time. That of a patch follows two.
fn finish(call: Step, result: &str) -> Step {
    let (mut output, mut exit) = (result, None);
    while let Some((header, rest)) = output.split_once("\nOutput:\n")
        && header.lines().take(3).any(|line| line.starts_with("Wall time: "))
    {
        exit = exit.or(header.lines().find_map(|line| {
            let status = line.strip_prefix("Process exited with code ");
            status.or(line.strip_prefix("Exit code: "))?.parse().ok()
        }));
        output = rest;
    }
    ended(call, output.into(), exit)
}

fn ended(call: Step, output: String, exit: Option<i32>) -> Step {
    Step { output, exit, failed: exit.map(|exit| exit != 0), ..call }
}
