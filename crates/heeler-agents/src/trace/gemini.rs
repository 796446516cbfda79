//! Gemini CLI's chats, in `~/.gemini/tmp`. A message is written again each time that it changes.

use std::collections::HashSet;

use heeler_core::oversight::{Step, StepKind};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::Event;
use super::record::{Format, Said, Text};

#[derive(Default)]
pub struct Chat {
    /// The newest message's id, and what has been told of it.
    message: String,
    told: HashSet<String>,
    /// What the agent said last. It ended its turn, unless calls are yet added to that message.
    last_word: Option<Said>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Record {
    Message(Message),
    Bookkeeping {
        #[serde(rename = "sessionId", alias = "$set", alias = "$patch", alias = "$rewindTo")]
        _mark: IgnoredAny,
    },
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Message {
    id: String,
    r#type: Author,
    timestamp: Option<jiff::Timestamp>,
    content: Text,
    #[serde(default)]
    tool_calls: Vec<Call>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Author {
    User,
    Gemini,
    #[serde(other)]
    Cli,
}

#[derive(Deserialize)]
struct Call {
    id: String,
    name: String,
    args: serde_json::Value,
    status: Status,
    timestamp: Option<jiff::Timestamp>,
    result: Option<Vec<ResultPart>>,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "snake_case")]
enum Status {
    Success,
    #[serde(alias = "cancelled")]
    Error,
    #[serde(other)]
    UnderWay,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ResultPart {
    function_response: Option<FunctionResponse>,
}

#[derive(Deserialize)]
struct FunctionResponse {
    response: Response,
}

#[derive(Deserialize)]
struct Response {
    output: Option<String>,
    error: Option<String>,
}

impl Format for Chat {
    fn read(&mut self, record: &[u8]) -> Option<Vec<Said>> {
        let Record::Message(message) = serde_json::from_slice(record).ok()? else {
            return Some(Vec::new());
        };
        let mut said = Vec::new();
        if self.message != message.id {
            said.extend(self.last_word.take());
            *self = Self { message: message.id.clone(), ..Self::default() };
        }
        let text = String::from(message.content);
        match message.r#type {
            Author::User if text.is_empty() || text.starts_with("<session_context>") => {}
            Author::User if self.told.insert(message.id) => {
                said.push(Said::at(message.timestamp, Event::Prompt(text)));
            }
            Author::Gemini => {
                let ends_turn = message.tool_calls.is_empty();
                self.last_word =
                    ends_turn.then(|| Said::at(message.timestamp, Event::TurnEnded(text)));
                let calls = message.tool_calls.into_iter();
                let new = calls
                    .filter(|it| it.status != Status::UnderWay && self.told.insert(it.id.clone()));
                said.extend(new.map(|call| Said::at(call.timestamp, Event::Step(call.step()))));
            }
            Author::User | Author::Cli => {}
        }
        Some(said)
    }

    fn finish(&mut self) -> Option<Said> {
        self.last_word.take()
    }
}

impl Call {
    fn step(self) -> Step {
        let mut responses = self.result.into_iter().flatten().filter_map(|it| it.function_response);
        let output = responses.find_map(|it| it.response.error.or(it.response.output));
        let mut step = Step::of_tool(&self.name, self.args.to_string(), output.unwrap_or_default());
        if step.kind == StepKind::Shell && self.status == Status::Success {
            (step.output, step.exit) = unwrap_command(&step.output);
        }
        step.failed = Some(self.status == Status::Error || step.exit.is_some_and(|it| it != 0));
        step
    }
}

/// A command's output comes between labelled lines, and its status only if that is not zero.
pub(crate) fn unwrap_command(result: &str) -> (String, Option<i32>) {
    let Some((_, labelled)) = result.split_once("Output: ") else { return (result.into(), None) };
    let body = labelled.rsplit_once("\nProcess Group PGID: ").map_or(labelled, |(body, _)| body);
    let status = body.rsplit_once("\nExit Code: ");
    let (output, exit) =
        status.and_then(|(output, exit)| Some((output, exit.parse().ok()?))).unwrap_or((body, 0));
    (if output == "(empty)" { String::new() } else { output.into() }, Some(exit))
}
