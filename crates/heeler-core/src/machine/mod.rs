//! What outlasts any one run: tokens, trusted directories and providers that must rest.

mod hold;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

pub use hold::Hold;

use crate::Core;
use crate::authority::{Link, Principal, TokenView, Tokens};
use crate::batch::Effect;
use crate::digest::Digest;
use crate::id::TokenId;
use crate::time::Time;

#[derive(Debug, Default)]
pub(crate) struct Machine {
    pub tokens: Tokens,
    trusted: BTreeSet<PathBuf>,
    /// Digests of the worktree set-ups that the user has approved.
    setups: BTreeSet<Digest>,
    /// By agent.
    holds: BTreeMap<String, Hold>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    TokenCreated { token: TokenView, hash: Digest },
    TokenRevoked(TokenId),
    LinkOffered(Link),
    LinkUsed(Digest),
    Trusted { directory: PathBuf, trusted: bool },
    SetupApproved(Digest),
    Held { agent: String, hold: Option<Hold> },
}

impl Machine {
    pub fn apply(&mut self, event: &Event) {
        match event.clone() {
            Event::TokenCreated { token, hash } => {
                _ = self.tokens.held.insert(token.id, (token, hash))
            }
            Event::TokenRevoked(token) => self.tokens.revoke(token),
            Event::LinkOffered(link) => self.tokens.offer(link),
            Event::LinkUsed(link) => _ = self.tokens.links.remove(&link),
            Event::Trusted { directory, trusted: true } => _ = self.trusted.insert(directory),
            Event::Trusted { directory, trusted: false } => _ = self.trusted.remove(&directory),
            Event::SetupApproved(digest) => _ = self.setups.insert(digest),
            Event::Held { agent, hold: Some(hold) } => _ = self.holds.insert(agent, hold),
            Event::Held { agent, hold: None } => _ = self.holds.remove(&agent),
        }
    }

    pub fn trusts(&self, directory: &Path) -> bool {
        directory.ancestors().any(|folder| self.trusted.contains(folder))
    }

    pub fn approves_setup(&self, digest: &Digest) -> bool {
        self.setups.contains(digest)
    }

    pub fn hold(&self, agent: &str, now: Time) -> Option<&Hold> {
        self.holds.get(agent).filter(|hold| hold.until > now)
    }
}

impl FromIterator<Event> for Machine {
    fn from_iter<T: IntoIterator<Item = Event>>(events: T) -> Self {
        let mut machine = Self::default();
        events.into_iter().for_each(|event| machine.apply(&event));
        machine
    }
}

impl Core {
    pub(crate) fn administer(&mut self, event: Event, by: Principal) {
        let (action, subject) = match &event {
            Event::TokenCreated { token, .. } => ("mint a token", token.id.to_string()),
            Event::TokenRevoked(token) => {
                self.effect(Effect::Disconnect(*token));
                self.drop_devices_of(*token);
                ("revoke a token", token.to_string())
            }
            Event::Trusted { directory, trusted } => {
                (if *trusted { "trust" } else { "distrust" }, directory.display().to_string())
            }
            Event::LinkOffered(link) => ("make a link", format!("{:.12}", link.hash)),
            Event::LinkUsed(link) => ("use a link", format!("{link:.12}")),
            Event::SetupApproved(digest) => ("approve a set-up", digest.to_string()),
            Event::Held { agent, .. } => ("hold", agent.clone()),
        };
        self.audit(by, action, subject, None, "");
        self.record_machine(event);
    }
}
