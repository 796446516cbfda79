//! What outlasts any one run: tokens, trusted directories and providers that must rest.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::Core;
use crate::agent::{Failure, FailureClass};
use crate::authority::{Link, Principal, TokenView, Tokens};
use crate::batch::Effect;
use crate::digest::Digest;
use crate::id::TokenId;
use crate::time::{Millis, Time};
use crate::timer::Timer;

#[derive(Debug, Default)]
pub(crate) struct Machine {
    pub tokens: Tokens,
    trusted: BTreeSet<PathBuf>,
    /// Digests of the worktree set-ups that the user has approved.
    setups: BTreeSet<Digest>,
    /// By agent.
    holds: BTreeMap<String, Hold>,
}

/// A provider's rate limit or spent quota. No request goes to it meanwhile.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Hold {
    pub until: Time,
    pub cause: String,
    pub quota: bool,
    /// How many holds in a row had no reset time, so that `until` is a guess.
    pub guesses: u32,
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

impl Hold {
    pub(crate) fn describe(&self, agent: &str, now: Time) -> String {
        let what = if self.quota { "is out of quota" } else { "is rate-limited" };
        let wait = Millis::from(self.until.since(now) + Duration::from_millis(999));
        let when = if self.guesses > 0 { "worth another try" } else { "reset" };
        format!("{agent} {what}, {when} in {wait}: {}", self.cause)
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

    /// Rests the provider if the failure calls for that.
    pub(crate) fn hold_provider(&mut self, agent: &str, failure: &Failure) {
        let (quota, reset, first_guess, longest_guess) = match failure.class {
            FailureClass::RateLimit { reset } => (false, reset, 5, 300),
            FailureClass::Quota { reset } => (true, reset, 60, 3600),
            _ => return,
        };
        let reset = reset.filter(|reset| *reset > self.now);
        // Requests that were in flight together fail together, which is one hold.
        if self.machine.hold(agent, self.now).is_some_and(|hold| reset <= Some(hold.until)) {
            return;
        }
        let guessed = self.machine.holds.get(agent).map_or(0, |hold| hold.guesses);
        let guess = Duration::from_secs(longest_guess.min(first_guess << guessed.min(10)));
        let hold = Hold {
            until: reset.unwrap_or(self.now + guess),
            cause: failure.message.clone(),
            quota,
            guesses: if reset.is_some() { 0 } else { guessed + 1 },
        };
        if quota {
            self.tell_quota(agent, &hold);
        }
        self.record_machine(Event::Held { agent: agent.into(), hold: Some(hold) });
        self.watch_holds();
    }

    /// For when there is reason to think that the provider serves again.
    pub(crate) fn lift_guessed_hold(&mut self, agent: &str) {
        if self.machine.holds.get(agent).is_some_and(|hold| hold.guesses > 0) {
            self.record_machine(Event::Held { agent: agent.into(), hold: None });
        }
    }

    pub(crate) fn watch_holds(&mut self) {
        self.may_admit = true;
        let holds = self.machine.holds.iter();
        let reset = holds.filter(|(_, hold)| hold.guesses == 0 && hold.until <= self.now);
        for agent in reset.map(|(agent, _)| agent.clone()).collect::<Vec<_>>() {
            self.end_quota(agent);
        }
        let ends = self.machine.holds.values().map(|hold| hold.until);
        if let Some(earliest) = ends.filter(|until| *until > self.now).min() {
            self.timers.set(Timer::Hold, earliest);
        }
    }
}
