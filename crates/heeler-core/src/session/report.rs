//! Taking what the pool reports. After a restart it reports everything again, and only what is
//! new has an effect.

use super::{Ending, Event, Stay};
use crate::Core;
use crate::agent::{Action, Failure, FailureClass, Report, SessionEvent};
use crate::id::SessionId;

/// Agents retry a bad key or a rate limit for minutes. After this many, heeler takes over.
const PATIENCE: u32 = 3;

impl Core {
    pub(crate) fn take_report(&mut self, report: Report) {
        let id = report.attempt.session;
        let is_news = self.is_news(&report);
        for event in report.events {
            if self.session(id).is_none_or(|session| session.attempt() != Some(report.attempt)) {
                return;
            }
            if is_news {
                self.oversee_report(id, &event);
            }
            self.note_activity(id, &event);
            self.take_session_event(id, report.position, event);
            self.watch_session(id);
        }
    }

    fn take_session_event(&mut self, id: SessionId, position: u64, event: SessionEvent) {
        let session = &self[id];
        match event {
            SessionEvent::Opened { vendor_id, model } => {
                let was_open = session.stay.as_ref().is_some_and(|stay| stay.opened);
                let is_known = was_open
                    && session.vendor_id.as_ref() == Some(&vendor_id)
                    && (model.is_none() || model == session.reported_model);
                if !is_known {
                    self.record_session(id, Event::Opened { vendor_id, model });
                }
                if !was_open {
                    self.note_resumed(id);
                }
            }
            SessionEvent::Wrote if !session.wrote => self.record_session(id, Event::Wrote),
            SessionEvent::Usage(usage) => self.charge(id, position, usage),
            SessionEvent::Permission(permission) => self.take_permission(id, permission),
            SessionEvent::Questions { call, questions } => self.take_questions(id, call, questions),
            SessionEvent::Withdrawn { call } => self.withdraw_asks(id, Some(&call)),
            SessionEvent::Denied => self.count_denial(id),
            SessionEvent::Retrying(failure) => self.take_retry(id, failure),
            SessionEvent::TurnEnded { turn, outcome } => {
                if session.turn().is_some_and(|current| current.number == turn) {
                    self.note_model(id);
                    self.end_turn(id, outcome);
                }
            }
            SessionEvent::Broke(failure) => self.take_break(id, failure),
            SessionEvent::Closed => {
                self.fail_attempt(id, FailureClass::Lost.because("its process closed by itself"));
                self.note_closed(id);
            }
            SessionEvent::Wrote
            | SessionEvent::Prompted { .. }
            | SessionEvent::Text(_)
            | SessionEvent::Thought(_)
            | SessionEvent::ToolStarted { .. }
            | SessionEvent::ToolEnded { .. } => {}
        }
    }

    fn note_activity(&mut self, id: SessionId, event: &SessionEvent) {
        let now = self.now;
        let session = self.session_mut(id);
        session.active_at = now;
        if session.stay.as_mut().is_some_and(|stay| stay.note_progress(event)) {
            session.progress_at = now;
            if let Some(request) = id.request() {
                self.run_mut(request.run).progress_at = now;
            }
        }
    }

    fn take_break(&mut self, id: SessionId, failure: Failure) {
        let is_idle = self[id].ending.is_none() && self[id].turn().is_none();
        if failure.class == FailureClass::Quit && is_idle && self.claimed_request(id).is_none() {
            self.close(id, Ending::Completed);
        } else {
            self.fail_attempt(id, failure);
        }
    }

    fn take_retry(&mut self, id: SessionId, failure: Failure) {
        let Some(stay) = &mut self.session_mut(id).stay else { return };
        stay.retries_in_a_row += 1;
        let is_heelers = matches!(
            failure.class,
            FailureClass::Login | FailureClass::RateLimit { .. } | FailureClass::Quota { .. }
        );
        if is_heelers && stay.retries_in_a_row >= PATIENCE && self.claimed_request(id).is_some() {
            self.fail_attempt(id, failure);
        }
    }
}

impl Stay {
    fn note_progress(&mut self, event: &SessionEvent) -> bool {
        match event {
            SessionEvent::Text(_) | SessionEvent::Thought(_) => {}
            SessionEvent::ToolStarted { call, action } => {
                self.running_tools.insert(call.clone(), action.clone());
                self.may_have_written |= matches!(action, Action::Command(_) | Action::Edit { .. });
            }
            SessionEvent::ToolEnded { call, .. } => _ = self.running_tools.remove(call),
            SessionEvent::TurnEnded { .. } => self.running_tools.clear(),
            _ => return false,
        }
        (self.retries_in_a_row, self.is_unobserved) = (0, false);
        true
    }
}
