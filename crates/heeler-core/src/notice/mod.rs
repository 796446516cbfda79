//! Notices: what is worth a person's attention, and the outbox that delivers it.

mod browser;
mod channel;
mod command;
mod entry;
mod outbox;
mod push;
mod quiet;
mod recipient;
mod view;

use serde::{Deserialize, Serialize};

pub use browser::*;
pub use channel::*;
pub use entry::Entry;
pub use outbox::Hush;
pub(crate) use outbox::Outbox;
pub use push::{Manner, Outcome, Push, Ticket};
pub use quiet::QuietHours;
pub use recipient::{Address, Recipient, RecipientId, StuckMinutes};
pub use view::*;

use crate::card::{Card, Tone};
use crate::id::{NoticeId, Stem, TokenId};
use crate::text::{self, Secrets};
use crate::time::{Millis, Time};

const TITLE_COLUMNS: usize = 160;
/// With its title, a notice fits the 4 kB of a push.
const BODY_BYTES: usize = 1500;

/// What a rule has to say.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Notice {
    pub subject: Subject,
    pub category: Category,
    pub title: String,
    pub body: String,
    pub tone: Tone,
    pub url: Option<String>,
    /// Its episode goes on until it is ended, and no other begins meanwhile.
    pub open: bool,
    /// What its subject is part of. To hush one of these hushes it too.
    pub within: Vec<Subject>,
    pub audience: Audience,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Audience {
    /// All who want its category.
    All,
    /// Each of them once the silence has lasted their own minutes, or else the `usual` time.
    Patient {
        since: Time,
        usual: Millis,
    },
    Client(Client),
    Heartbeats,
    Test(RecipientId),
}

/// A person's client, by the name of its device or channel if it gave one, and else by its token.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Client {
    pub name: Option<String>,
    pub token: Option<TokenId>,
}

impl Notice {
    pub fn new(subject: Subject, category: Category, title: String, body: String) -> Self {
        let tone = match category {
            Category::Started => Tone::Info,
            Category::Finished => Tone::Success,
            Category::Failed => Tone::Error,
            _ => Tone::Warning,
        };
        let (url, open, within, audience) = (None, false, Vec::new(), Audience::All);
        Self { subject, category, title, body, tone, url, open, within, audience }
    }

    pub fn opened(self) -> Self {
        Self { open: true, ..self }
    }

    pub fn with_card(self, card: Card) -> Self {
        Self { title: card.title, body: card.body.join("\n"), tone: card.tone, ..self }
    }

    /// Fit to leave the machine.
    pub fn masked(self, secrets: &Secrets) -> Self {
        let mask = |text: &str| secrets.mask_cut(&text::plain(text));
        let title = text::cut(&text::flatten(&mask(&self.title)), TITLE_COLUMNS);
        let body = mask(&self.body);
        let body = body[..body.floor_char_boundary(BODY_BYTES)].trim_end().into();
        Self { title, body, ..self }
    }

    fn manner(&self) -> Manner {
        if self.category == Category::Started { Manner::Silent } else { Manner::Alerting }
    }

    /// It is still worth telling in the morning.
    fn is_problem(&self) -> bool {
        !matches!(self.category, Category::Started | Category::Finished | Category::Control)
    }

    fn is_test(&self) -> bool {
        matches!(self.audience, Audience::Test(_))
    }
}

impl NoticeId {
    fn of(subject: &Subject, category: Category) -> Self {
        Self(Stem::of(&(subject, category)))
    }
}
