//! The pages. Each calls the API as the person who looks, and draws the reply.

mod ask;
mod machine;
pub mod needs;
pub mod request;
pub mod review;
mod run;
mod runs;
mod session;
mod settings;
mod start;
mod totals;
mod transcript;

use heeler_core::refusal::Refusal;
use maud::Markup;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IntoDeserializer, value};

use super::sheet::Sheet;

/// With its subject's id as the address has it.
pub enum Page {
    Needs,
    Ask(String),
    Runs,
    Start,
    Run(String),
    Review(String),
    Sessions,
    Session(String),
    /// A session by its vendor's id, in hexadecimal.
    Conversation(String),
    Machine,
    Settings,
}

/// The query of a page's address.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Choices {
    q: String,
    state: String,
    phase: Option<usize>,
    skip: usize,
    /// How far back a list or a transcript goes.
    shown: Option<u32>,
    /// Nothing is cut short.
    all: bool,
}

impl Choices {
    fn state<T: DeserializeOwned>(&self) -> Option<T> {
        T::deserialize(IntoDeserializer::<value::Error>::into_deserializer(&*self.state)).ok()
    }
}

impl Page {
    pub async fn draw(&self, sheet: &Sheet) -> Result<Markup, Refusal> {
        match self {
            Self::Needs => needs::draw(sheet).await,
            Self::Ask(id) => ask::draw(sheet, id).await,
            Self::Runs => runs::draw(sheet).await,
            Self::Start => start::draw(sheet).await,
            Self::Run(id) => run::draw(sheet, id).await,
            Self::Review(id) => review::draw(sheet, id).await,
            Self::Sessions => session::list(sheet).await,
            Self::Session(id) => session::draw(sheet, id).await,
            Self::Conversation(id) => session::of_conversation(sheet, id).await,
            Self::Settings => settings::draw(sheet).await,
            Self::Machine => machine::draw(sheet).await,
        }
    }

    /// The path of the section that it belongs to.
    pub fn section(&self) -> &'static str {
        match self {
            Self::Needs | Self::Ask(_) => "/",
            Self::Runs | Self::Start | Self::Run(_) | Self::Review(_) => "/runs",
            Self::Sessions | Self::Session(_) | Self::Conversation(_) => "/sessions",
            Self::Machine => "/machine",
            Self::Settings => "/settings",
        }
    }
}
