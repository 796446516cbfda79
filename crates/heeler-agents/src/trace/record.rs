//! What the formats share.

use std::collections::VecDeque;

use heeler_core::oversight::Step;
use heeler_core::time::Time;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::{Event, claude, codex, gemini, steps};

/// More calls than any agent makes at once.
const CALLS_KEPT: usize = 256;

/// A format with one record a line.
pub trait Format {
    /// `None` if the record is not one of the format's. Bookkeeping is, and says nothing.
    fn read(&mut self, record: &[u8]) -> Option<Vec<Said>>;

    /// What only the end of the file makes certain.
    fn finish(&mut self) -> Option<Said> {
        None
    }
}

/// An entry that has no index yet.
pub struct Said {
    pub number: Option<u64>,
    pub time: Option<Time>,
    pub event: Event,
}

impl Said {
    pub fn at(timestamp: Option<jiff::Timestamp>, event: Event) -> Self {
        let time = timestamp.and_then(|it| it.as_millisecond().try_into().ok()).map(Time);
        Self { number: None, time, event }
    }
}

/// The keys that tell the formats apart.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Marks {
    tool: Option<IgnoredAny>,
    payload: Option<IgnoredAny>,
    project_hash: Option<IgnoredAny>,
    session_id: Option<IgnoredAny>,
    message: Option<IgnoredAny>,
    r#type: Option<IgnoredAny>,
}

pub fn recognise(record: &[u8]) -> Option<Box<dyn Format>> {
    Some(match serde_json::from_slice(record).ok()? {
        Marks { tool: Some(_), .. } => Box::new(steps::Steps),
        Marks { project_hash: Some(_), .. } => Box::<gemini::Chat>::default(),
        Marks { r#type: Some(_), payload: Some(_), .. } => Box::<codex::Rollout>::default(),
        Marks { r#type: Some(_), session_id: Some(_), .. }
        | Marks { r#type: Some(_), message: Some(_), .. } => Box::<claude::Transcript>::default(),
        _ => return None,
    })
}

/// Text, or a list of parts of which some are text.
#[derive(Deserialize)]
#[serde(untagged)]
pub enum Text {
    Whole(String),
    Parts(Vec<Part>),
}

#[derive(Deserialize)]
pub struct Part {
    text: Option<String>,
}

impl From<Text> for String {
    fn from(text: Text) -> Self {
        match text {
            Text::Whole(text) => text,
            Text::Parts(parts) => {
                parts.into_iter().filter_map(|part| part.text).collect::<Vec<_>>().join("\n")
            }
        }
    }
}

/// The calls whose results have not come yet.
#[derive(Default)]
pub struct OpenCalls(VecDeque<(String, Step)>);

impl OpenCalls {
    pub fn open(&mut self, id: String, tool: &str, input: String) {
        self.0.push_front((id, Step::of_tool(tool, input, "")));
        self.0.truncate(CALLS_KEPT);
    }

    pub fn close(&mut self, id: &str) -> Option<Step> {
        let position = self.0.iter().position(|(open, _)| open == id)?;
        Some(self.0.remove(position)?.1)
    }
}
