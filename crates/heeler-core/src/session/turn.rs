//! The course of an attempt: it begins, takes turns, and closes.

use std::path::PathBuf;
use std::sync::Arc;

use super::{Ending, Event, Note};
use crate::Core;
use crate::agent::{Agent, Failure, FailureClass, Order, Profile, Spec, Start, TurnOutcome};
use crate::authority::Mode;
use crate::batch::Effect;
use crate::id::{Owner, SessionId};
use crate::run::prompt;
use crate::text::tail;
use crate::work::Charter;

const LAST_MESSAGE_BYTES: usize = 400;

impl Spec {
    /// A new conversation, with all else left to the agent.
    pub fn new(agent: Agent, directory: PathBuf, mode: Mode) -> Self {
        Self {
            agent,
            directory,
            mode,
            trusted: false,
            shielded: false,
            model: None,
            effort: None,
            schema: None,
            profile: Profile::default(),
            start: Start::Fresh,
            alone: false,
        }
    }

    /// A new conversation within a charter.
    pub fn fresh(agent: Agent, charter: &Charter, profile: Profile) -> Self {
        let mode = profile.mode.map_or(charter.policy.mode, |mode| mode.min(charter.policy.mode));
        Self {
            effort: profile.effort,
            profile,
            ..Self::new(agent, charter.directory.clone(), mode)
        }
    }
}

impl Core {
    pub(crate) fn spec(&self, owner: Owner, agent: Agent, profile: Profile) -> Spec {
        let charter = &self[owner].charter;
        let fresh = Spec::fresh(agent, charter, profile);
        Spec {
            trusted: self.machine.trusts(&charter.directory),
            // A shield stops `sudo`, which `full` promises not to stand in the way of.
            shielded: self.settings.shield && fresh.mode != Mode::Full,
            ..fresh
        }
    }

    pub(crate) fn begin_attempt(&mut self, id: SessionId, spec: Spec) {
        let spec = Arc::new(self.isolate(id, spec));
        self.record_session(id, Event::Began(spec.clone()));
        self.renew_attempt(id);
        self.order(id, Order::Open(spec));
    }

    pub(crate) fn order(&mut self, id: SessionId, order: Order) {
        // Once its worktree is ready, the pool hears the standing orders.
        let is_due = order == Order::Close || !self[id.owner()].worktrees.holds_up(id);
        if let Some(attempt) = self[id].attempt().filter(|_| is_due) {
            match self.runner_at(id) {
                Some(runner) => self.order_runner(runner, attempt, order),
                None => self.effect(Effect::Order(attempt, order)),
            }
        }
    }

    pub(crate) fn note(&mut self, id: SessionId, note: Note) {
        self.effect(Effect::Note(id, note));
    }

    pub(crate) fn prompt(&mut self, id: SessionId, text: Arc<str>) {
        self.record_session(id, Event::Prompted(text.clone()));
        self.order(id, Order::Prompt { turn: self[id].turns, text });
    }

    pub(super) fn end_turn(&mut self, id: SessionId, outcome: TurnOutcome) {
        let was_interrupted = self[id].turn().is_some_and(|turn| turn.interrupted_at.is_some());
        let last_message = match &outcome {
            TurnOutcome::Said(text) => Some(self.last_words(id, text)),
            _ => None,
        };
        self.count_worked_time(id);
        self.record_session(id, Event::TurnEnded { last_message });
        self.withdraw_asks(id, None);
        let request = self.claimed_request(id);
        match (outcome, &self[id].ending) {
            // An answer that came while the attempt was being put aside is paid for, so it counts.
            (TurnOutcome::Said(text), None | Some(Ending::Suspended)) => {
                self.lift_guessed_hold(&self[id].agent.clone());
                match request.filter(|_| self[id].inbox.is_empty()) {
                    Some(request) => self.judge_answer(request, &text),
                    None => self.next_turn(id),
                }
            }
            (_, Some(_)) => {}
            (TurnOutcome::Failed(failure), None) if !was_interrupted => {
                self.fail_attempt(id, failure)
            }
            (TurnOutcome::Interrupted, None) if !was_interrupted && request.is_some() => {
                self.fail_attempt(
                    id,
                    FailureClass::Transient.because("the agent broke off its turn"),
                );
            }
            (_, None) => self.next_turn(id),
        }
    }

    /// Masked before it is cut, as half a secret could no longer be found.
    pub(super) fn last_words(&self, id: SessionId, message: &str) -> String {
        tail(&self[id.owner()].secrets.mask(message), LAST_MESSAGE_BYTES).into()
    }

    fn count_worked_time(&mut self, id: SessionId) {
        if let Some(stay) = self[id].stay.as_ref().filter(|stay| stay.turn.is_some()) {
            self.count_time(stay.clock.read(self.now).saturating_sub(stay.counted));
        }
    }

    /// Gives a session that is between turns its next message, if it has one and may take it.
    pub(crate) fn next_turn(&mut self, id: SessionId) {
        let session = &self[id];
        let is_parked = session.stay.is_none() && session.ending == Some(Ending::Retired);
        if session.turn().is_some() || session.ending.is_some() && !is_parked {
            return;
        }
        if !is_parked && !session.takes_turns() {
            return self.put_aside(id);
        }
        let Some(message) = session.inbox.front().cloned() else {
            return self.note(id, Note::Idle);
        };
        if is_parked {
            self.reopen(id, session.vendor_id.clone().map_or(Start::Fresh, Start::Resume));
        }
        self.record_session(id, Event::Dequeued);
        let is_request = self.claimed_request(id).is_some();
        self.prompt(id, if is_request { prompt::for_steering(&message).into() } else { message });
    }

    /// Begins an attempt like the last, within the charter as it is now.
    fn reopen(&mut self, id: SessionId, start: Start) {
        let session = &self[id];
        let Some(last) = session.spec.as_deref() else { return };
        let spec = Spec {
            model: last.model.clone(),
            effort: last.effort,
            schema: last.schema.clone().filter(|_| self.claimed_request(id).is_some()),
            start,
            ..self.spec(id.owner(), last.agent.clone(), last.profile.clone())
        };
        self.begin_attempt(id, spec);
    }

    /// Closes the attempt and keeps its conversation. The watchdog interrupts a turn that goes on.
    pub(crate) fn suspend(&mut self, id: SessionId) {
        let Some(session) = self.session(id) else { return };
        if session.takes_turns() {
            self.record_session(id, Event::Suspended);
            self.next_turn(id);
        } else if session.ending == Some(Ending::Retired) && self.claimed_request(id).is_some() {
            self.close(id, Ending::Suspended);
        }
    }

    pub(super) fn put_aside(&mut self, id: SessionId) {
        let ending = match (self.claimed_request(id), self.spent_cap(id.owner())) {
            (None, Some(cap)) => Ending::Failed(FailureClass::Permanent.because(cap)),
            _ => Ending::Suspended,
        };
        self.close(id, ending);
    }

    pub(crate) fn interrupt(&mut self, id: SessionId) {
        let Some(turn) = self[id].turn().filter(|turn| turn.interrupted_at.is_none()) else {
            return;
        };
        let order = Order::Interrupt { turn: turn.number };
        self.record_session(id, Event::Interrupted);
        self.order(id, order);
        self.withdraw_asks(id, None);
    }

    pub(crate) fn fail_attempt(&mut self, id: SessionId, failure: Failure) {
        if self[id].ending.is_some() {
            return;
        }
        self.hold_provider(&self[id].agent.clone(), &failure);
        self.note(id, Note::Error(failure.message.clone()));
        let logged_out = self.claimed_request(id).filter(|_| failure.class == FailureClass::Login);
        let reason = format!("{} is not logged in: {}", self[id].agent, failure.message);
        self.close(id, Ending::Failed(failure));
        if let Some(request) = logged_out {
            self.pause(request.run, reason);
        }
    }

    /// Ends an attempt whose runner will never say that it has closed.
    pub(crate) fn give_up_attempt(&mut self, id: SessionId, failure: Failure) {
        if !self[id].has_ended() {
            self.note(id, Note::Error(failure.message.clone()));
            self.close(id, Ending::Failed(failure));
        }
        if self[id].stay.is_some() {
            self.note_closed(id);
        }
    }

    /// Decides how the attempt ends. What follows from that waits until its processes are gone.
    pub(crate) fn close(&mut self, id: SessionId, ending: Ending) {
        let was_open = self[id].ending.is_none();
        self.note_cut_short(id);
        self.record_session(id, Event::Ending(ending));
        self.withdraw_asks(id, None);
        if self[id].stay.is_none() {
            self.after_close(id);
        } else if was_open {
            self.order(id, Order::Close);
        }
    }

    /// The pool looks at the checkout only when a turn ends, so one that does not may have written.
    pub(super) fn note_cut_short(&mut self, id: SessionId) {
        let stay = self[id].stay.as_ref().filter(|_| !self[id].wrote);
        if stay.is_some_and(|stay| stay.turn.is_some() && stay.may_have_written) {
            self.record_session(id, Event::Wrote);
        }
    }

    pub(super) fn note_closed(&mut self, id: SessionId) {
        self.count_worked_time(id);
        let session = &self[id];
        let unheard = session.stay.as_ref().and_then(|stay| stay.first_prompt.clone());
        let could_not_resume = matches!(&session.ending, Some(Ending::Failed(it)) if it.class == FailureClass::CannotResume)
            && session.spec.as_ref().is_some_and(|spec| matches!(spec.start, Start::Resume(_)));
        self.record_session(id, Event::Closed);
        id.request().into_iter().for_each(|request| self.unwind_lease(request));
        self.vacate_remote(id);
        let unheard = unheard.filter(|_| could_not_resume && !self.stopping);
        // A request that nobody has steered starts again through its run.
        let again = unheard.and_then(|text| match self.claimed_request(id) {
            Some(request) => prompt::for_steering_afresh(&self[request].call, &text)
                .filter(|_| self[request.run].is_under_way())
                .map(Into::into),
            None => Some(text),
        });
        match again {
            Some(prompt) => {
                self.note(id, Note::Said("it goes on in a new conversation".into()));
                self.reopen(id, Start::Fresh);
                self.prompt(id, prompt);
            }
            None => self.after_close(id),
        }
    }

    fn after_close(&mut self, id: SessionId) {
        let Some(ending) = self[id].ending.clone() else { return };
        if let Some(request) = self.claimed_request(id) {
            self.release(request, &ending);
        }
        if !self[id].inbox.is_empty() && !self.stopping {
            self.next_turn(id);
        }
    }
}
