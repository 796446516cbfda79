//! The output of `opencode export`: one JSON document, read a message at a time.

use std::fmt;
use std::io::Read;

use heeler_core::oversight::Step;
use heeler_core::time::Time;
use serde::de::{DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use super::record::Said;
use super::{Event, LONGEST_LINE};
use crate::surrogate;

/// Its entries are all held at once. What lies beyond counts as cut.
const LONGEST_EXPORT: u64 = 512 << 20;

#[derive(Default)]
pub struct Export {
    pub said: Vec<Said>,
    pub skipped: u64,
}

#[derive(Deserialize)]
struct Message {
    info: Info,
    parts: Vec<Part>,
}

#[derive(Deserialize)]
struct Info {
    role: String,
    time: Span,
    finish: Option<String>,
}

#[derive(Deserialize)]
struct Span {
    #[serde(alias = "start")]
    created: Time,
    #[serde(alias = "end")]
    completed: Option<Time>,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Part {
    Text {
        text: String,
    },
    Tool {
        tool: String,
        state: State,
    },
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
struct State {
    input: serde_json::Value,
    output: Option<String>,
    error: Option<String>,
    metadata: Option<Metadata>,
    time: Option<Span>,
}

#[derive(Deserialize)]
struct Metadata {
    exit: Option<i32>,
}

/// As opencode prints it, or on one line.
pub fn starts_export(line: &[u8]) -> bool {
    line.strip_prefix(b"{").is_some_and(|rest| rest.is_empty() || rest.starts_with(b"\"info\""))
}

pub fn read(document: impl Read) -> Export {
    let mut export = Export::default();
    let mut json = serde_json::Deserializer::from_reader(document.take(LONGEST_EXPORT));
    if json.deserialize_map(&mut export).is_err() || export.said.is_empty() {
        export.skipped += 1;
    }
    export
}

impl Message {
    fn read(json: &str) -> Option<Self> {
        let fits = json.len() as u64 <= LONGEST_LINE;
        fits.then(|| serde_json::from_str(&surrogate::mend(json)).ok())?
    }

    fn tell(self, said: &mut Vec<Said>) {
        let mut texts = Vec::new();
        for part in self.parts {
            match part {
                Part::Text { text } => texts.push(text),
                Part::Tool { tool, state } => said.extend(state.step(&tool)),
                Part::Other => {}
            }
        }
        let event = match (self.info.role.as_str(), self.info.finish.as_deref()) {
            ("user", _) => Event::Prompt(texts.join("\n")),
            (_, Some("stop")) => Event::TurnEnded(texts.join("\n")),
            _ => return,
        };
        let Span { created, completed } = self.info.time;
        said.push(Said { number: None, time: completed.or(Some(created)), event });
    }
}

impl State {
    /// `None` while the call is under way.
    fn step(self, tool: &str) -> Option<Said> {
        let exit = self.metadata.and_then(|metadata| metadata.exit);
        let failed = Some(self.error.is_some() || exit.is_some_and(|exit| exit != 0));
        let call = Step::of_tool(tool, self.input.to_string(), self.error.or(self.output)?);
        let time = self.time.and_then(|span| span.completed);
        Some(Said { number: None, time, event: Event::Step(Step { exit, failed, ..call }) })
    }
}

/// Visits the document and then its list of messages, so that a cut keeps what came before it.
impl<'de> Visitor<'de> for &mut Export {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an exported session")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut document: A) -> Result<(), A::Error> {
        while let Some(key) = document.next_key::<String>()? {
            if key == "messages" {
                document.next_value_seed(&mut *self)?;
            } else {
                document.next_value::<IgnoredAny>()?;
            }
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut messages: A) -> Result<(), A::Error> {
        while let Some(message) = messages.next_element::<Box<RawValue>>()? {
            match Message::read(message.get()) {
                Some(message) => message.tell(&mut self.said),
                None => self.skipped += 1,
            }
        }
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for &mut Export {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, messages: D) -> Result<(), D::Error> {
        messages.deserialize_seq(self)
    }
}
