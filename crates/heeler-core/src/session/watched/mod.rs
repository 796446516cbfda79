//! Sessions that a person started by hand. heeler has no hold on them, and only hears their hooks.
//!
//! This file holds what such a session has in place of an attempt.

mod sighting;
#[cfg(test)]
mod tests;
mod turn;
mod wish;

use std::collections::{BTreeMap, VecDeque};

use serde::{Deserialize, Serialize};

pub use sighting::*;

use super::{Ending, Note, Phase, Session, name_from};
use crate::Core;
use crate::agent::{Agents, CallId, Decision, Profile};
use crate::api::Steer;
use crate::authority::{Policy, Principal};
use crate::digest::Digest;
use crate::id::{AskId, SessionId, Stem};
use crate::oversight::{Fact, Identity, Tie};
use crate::refusal::{Code, Refusal};
use crate::usage::Caps;
use crate::work::{Charter, Work};

/// A crash must not make more sightings than this come again.
pub const REMEMBERED_SIGHTINGS: usize = 64;

#[derive(Debug)]
pub(crate) struct Watch {
    pub origin: Origin,
    stamps: VecDeque<u64>,
    turns: u32,
    in_turn: bool,
    /// Its own terminal waits for a person, and no ask is open for that.
    waiting: Option<Phase>,
    /// Those of this turn for which a hook has waited.
    pub calls: BTreeMap<CallId, Call>,
    /// It still has the name that heeler made up.
    unnamed: bool,
}

#[derive(Debug)]
pub(crate) struct Call {
    action: Digest,
    pub asks: Vec<AskId>,
    decision: Option<Decision>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    /// For the first time, in another process, or after its end.
    Appeared(Box<Origin>),
    Sighted(u64),
    TurnBegan,
    Waiting(Option<Phase>),
    Called(CallId, Digest),
}

impl Session {
    /// Takes every event of the session, as a watch also follows some that are not its own.
    pub(super) fn apply_to_watch(&mut self, event: &super::Event) {
        if let super::Event::Watched(Event::Appeared(origin)) = event {
            self.ending = None;
            self.vendor_id = Some(origin.vendor_id.clone());
            self.reported_model = origin.model.clone().or(self.reported_model.take());
            self.watch.get_or_insert_with(|| Box::new(Watch::new((**origin).clone())));
        }
        if let Some(watch) = &mut self.watch {
            watch.apply(event);
        }
    }
}

impl Watch {
    fn new(origin: Origin) -> Self {
        Self {
            origin,
            stamps: VecDeque::new(),
            turns: 0,
            in_turn: false,
            waiting: None,
            calls: BTreeMap::new(),
            unnamed: true,
        }
    }

    fn apply(&mut self, event: &super::Event) {
        use super::Event::{Decided, Ending, Renamed, TurnEnded, Watched};
        match event {
            Watched(Event::Appeared(origin)) => self.origin = (**origin).clone(),
            Watched(Event::Sighted(stamp)) => {
                self.stamps.truncate(REMEMBERED_SIGHTINGS - 1);
                self.stamps.push_front(*stamp);
            }
            Watched(Event::TurnBegan) => {
                (self.turns, self.in_turn, self.waiting) = (self.turns + 1, true, None);
                self.calls.clear();
            }
            Watched(Event::Waiting(phase)) => self.waiting = *phase,
            Watched(Event::Called(call, action)) => {
                let new = Call { action: *action, asks: Vec::new(), decision: None };
                self.calls.insert(call.clone(), new);
            }
            Decided { call, decision } => {
                self.calls
                    .entry(call.clone())
                    .and_modify(|it| it.decision = Some(decision.clone()));
            }
            TurnEnded { .. } | Ending(_) => (self.in_turn, self.waiting) = (false, None),
            Renamed(_) => self.unnamed = false,
            _ => {}
        }
    }

    /// Where no ask is open.
    pub fn phase(&self) -> Phase {
        self.waiting.unwrap_or(if self.in_turn { Phase::Working } else { Phase::Idle })
    }
}

impl Core {
    /// The watched sessions that run, and whose process is known.
    pub fn watched_processes(&self) -> Vec<(Stem, AgentProcess)> {
        let process = |session: &Session| match session.id {
            SessionId::Background(stem) => {
                Some((stem, session.watch.as_ref()?.origin.process.clone()?))
            }
            SessionId::Request(_) => None,
        };
        self.works.values().flat_map(Work::running).filter_map(process).collect()
    }

    pub(crate) fn is_watched(&self, id: SessionId) -> bool {
        self.session(id).is_some_and(|session| session.watch.is_some())
    }

    pub(crate) fn take_sighting(&mut self, sighting: Sighting) {
        let Sighting { session, stamp, origin, sign } = sighting;
        let id = SessionId::Background(session);
        let known = self.session(id).map(|session| session.watch.as_deref());
        if known.is_some_and(|watch| watch.is_none_or(|watch| watch.stamps.contains(&stamp))) {
            return;
        }
        if let Some(origin) = origin.filter(|_| sign.shows_life()) {
            self.admit_watched(id, origin);
        }
        if self.session(id).is_some_and(Session::is_running) {
            self.record_watch(id, Event::Sighted(stamp));
            self.take_sign(id, sign);
        }
    }

    fn admit_watched(&mut self, id: SessionId, origin: Origin) {
        let known = self.session(id).filter(|session| session.is_running());
        if let Some(session) = known {
            let same_model = origin.model.is_none() || origin.model == session.reported_model;
            if same_model && self.watch(id).origin.process == origin.process {
                return;
            }
        }
        if self.session(id).is_none() {
            self.found(id.owner(), charter(&origin));
            let folder = origin.workspace.file_name().unwrap_or_default().to_string_lossy();
            let name = name_from(&format!("{} in {folder}", origin.agent));
            // Before its name, so that it is never taken for a session of heeler's own.
            self.record_watch(id, Event::Appeared(Box::new(origin.clone())));
            self.record_session(id, super::Event::Created { name, agent: origin.agent });
        } else {
            self.record_watch(id, Event::Appeared(Box::new(origin)));
        }
        self.introduce(id);
    }

    /// Tells the rules who the session is.
    fn introduce(&mut self, id: SessionId) {
        let (name, workspace) = (self[id].name.clone(), self.watch(id).origin.workspace.clone());
        self.observe(id, Fact::Began(Identity { name, workspace, tie: Tie::Watched }));
    }

    pub(super) fn steer_watched(
        &mut self,
        id: SessionId,
        steer: Steer,
        by: Principal,
    ) -> Result<(), Refusal> {
        match steer {
            Steer::Rename(name) => {
                super::steer::check_message(&name)?;
                self.rename_watched(id, &name);
            }
            // Nothing else would ever tell that this one is over.
            Steer::Stop if self.watch(id).origin.process.is_none() && self[id].is_running() => {
                self.note(id, Note::Said(format!("no longer watched, by the wish of {by}")));
                self.observe(id, Fact::Stopped);
                self.close(id, Ending::Stopped);
            }
            _ => return Err(self.only_watched(id)),
        }
        Ok(())
    }

    pub(super) fn only_watched(&self, id: SessionId) -> Refusal {
        let Origin { agent, vendor_command, .. } = &self.watch(id).origin;
        let hint = if self[id].is_running() {
            format!("use the terminal where {agent} runs")
        } else {
            format!("to go on with it: {}", vendor_command.join(" "))
        };
        let cause = format!("session {id} was started by hand, and heeler only watches it");
        Code::WrongState.because(cause).hint(hint)
    }

    fn rename_watched(&mut self, id: SessionId, name: &str) {
        self.record_session(id, super::Event::Renamed(name_from(name)));
        if self[id].is_running() {
            self.introduce(id);
        }
    }

    fn watch(&self, id: SessionId) -> &Watch {
        self[id].watch.as_ref().expect("the session is checked to be watched")
    }

    fn record_watch(&mut self, id: SessionId, event: Event) {
        self.record_session(id, super::Event::Watched(event));
    }
}

/// Its directory, and the default permissions.
fn charter(origin: &Origin) -> Charter {
    Charter {
        directory: origin.directory.clone(),
        agents: Agents::default(),
        policy: Policy::default(),
        caps: Caps::default(),
        inherited: Profile::default(),
        starter: Principal::User,
        unattended: false,
        isolation: Default::default(),
    }
}
