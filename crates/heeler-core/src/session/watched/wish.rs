//! A watched agent waits for a person: through an ask, or in its own terminal alone.
//!
//! No policy or rule of heeler's decides for it. Its own settings have chosen to ask.

use super::{Call, Event, Wish};
use crate::Core;
use crate::agent::{Action, CallId, Decision};
use crate::ask::{Ask, AskKind, Blocked, Subject};
use crate::authority::{Mode, Policy};
use crate::digest::Digest;
use crate::id::{SessionId, Stem};
use crate::oversight::Fact;
use crate::session::{Note, Phase};

impl Core {
    /// What a hook is to tell its agent. `None` while it must wait.
    pub fn hook_outcome(&self, session: Stem, call: &CallId) -> Option<Option<Decision>> {
        let id = SessionId::Background(session);
        let known = self.session(id).and_then(|session| session.watch.as_ref()?.calls.get(call));
        match known {
            Some(call) if self.undecided_ask(id, call).is_some() => None,
            known => Some(known.and_then(|call| call.decision.clone())),
        }
    }

    pub(super) fn ask_for(&mut self, id: SessionId, wish: Wish) {
        let call = wish.call().clone();
        if self.watch(id).calls.contains_key(&call) {
            return;
        }
        self.stop_waiting(id);
        self.record_watch(id, Event::Called(call.clone(), Digest::of(wish.action())));
        let subjects = match wish {
            Wish::Permission(permission) => {
                vec![Subject::Permission(permission, Policy { mode: Mode::Ask, allow: Vec::new() })]
            }
            Wish::Questions { questions, .. } => {
                questions.into_iter().map(Subject::Question).collect()
            }
        };
        for subject in subjects {
            self.open_ask(
                id.owner(),
                Blocked::Call { session: id, call: call.clone() },
                subject,
                None,
            );
        }
    }

    pub(super) fn wait_for(&mut self, id: SessionId, wish: &Wish) {
        match wish {
            Wish::Permission(it) => self.start_waiting(id, Phase::WaitingPermission, it.title()),
            Wish::Questions { questions, .. } => {
                let text = questions.first().map(|it| it.text.clone()).unwrap_or_default();
                self.start_waiting(id, Phase::NeedsInput, text);
            }
        }
    }

    pub(super) fn leave_to_terminal(&mut self, id: SessionId, call: &CallId) {
        let Some(ask) = self.watch(id).calls.get(call).and_then(|it| self.undecided_ask(id, it))
        else {
            return;
        };
        let is_permission = ask.kind() == AskKind::Permission;
        let phase = if is_permission { Phase::WaitingPermission } else { Phase::NeedsInput };
        let title = ask.title();
        self.withdraw_asks(id, Some(call));
        self.start_waiting(id, phase, title);
    }

    pub(super) fn note_answered(&mut self, id: SessionId, call: Option<&CallId>) {
        self.withdraw_asks(id, call);
        self.stop_waiting(id);
    }

    /// No agent has a hook for a person's yes. The next sign of it is the end of the tool.
    pub(super) fn note_granted(&mut self, id: SessionId, action: &Action) {
        self.stop_waiting(id);
        if self[id].open_asks.is_empty() {
            return;
        }
        let action = Digest::of(action);
        let mut calls = self.watch(id).calls.iter();
        let met = calls.find(|(_, it)| it.action == action && self.undecided_ask(id, it).is_some());
        if let Some(call) = met.map(|(call, _)| call.clone()) {
            self.withdraw_asks(id, Some(&call));
        }
    }

    /// Agents remind of a dialog that is still up, which is no news.
    fn start_waiting(&mut self, id: SessionId, phase: Phase, what: String) {
        if self.watch(id).waiting.is_none() && self[id].open_asks.is_empty() {
            self.record_watch(id, Event::Waiting(Some(phase)));
            self.note(id, Note::Said(format!("waits in its terminal: {what}")));
            self.observe(id, Fact::Blocked(Some(what)));
        }
    }

    fn stop_waiting(&mut self, id: SessionId) {
        if self.watch(id).waiting.is_some() {
            self.record_watch(id, Event::Waiting(None));
            self.observe(id, Fact::Unblocked);
        }
    }

    fn undecided_ask(&self, id: SessionId, call: &Call) -> Option<&Ask> {
        let open = call.asks.iter().find(|ask| self[id].open_asks.contains(ask))?;
        self[id.owner()].asks.get(open)
    }
}
