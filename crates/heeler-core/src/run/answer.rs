//! Settling a request: with its answer, after corrections if need be, or with its failure.

use super::request::{Conclusion, Outcome};
use super::{Claim, Event, FailureLine, LineKind, prompt};
use crate::Core;
use crate::agent::{Failure, FailureClass};
use crate::id::{RequestId, SessionId};
use crate::json::Json;
use crate::script::Settlement;
use crate::session::Ending;
use crate::time::Time;
use crate::worktree::Head;

/// Tries at an answer that fits its schema.
const ANSWER_ATTEMPTS: u32 = 5;

impl Core {
    /// The request that a session works on, for as long as its claim lasts.
    pub(crate) fn claimed_request(&self, session: SessionId) -> Option<RequestId> {
        let request = session.request()?;
        (self.has_request(request) && self[request].claim.is_some()).then_some(request)
    }

    /// An answer from a runner without a session. A late or repeated one changes nothing.
    pub(crate) fn take_answer(&mut self, claim: Claim, answer: Json) {
        let request = self.claimed_request(SessionId::Request(claim.request));
        if let Some(request) = request.filter(|request| self[*request].claim == Some(claim.number))
        {
            self.settle_request(request, Ok(answer), Outcome::Done);
        }
    }

    /// Takes a session's last message as its request's answer, or has it corrected.
    pub(crate) fn judge_answer(&mut self, id: RequestId, text: &str) {
        let (request, session) = (&self[id], SessionId::Request(id));
        let is_rehearsed = self[session].is_rehearsed();
        let answer = match is_rehearsed {
            true => text.parse().map_err(|it| format!("{it}")),
            false => request.read_answer(text),
        };
        match answer {
            Ok(answer) => {
                self.settle_request(id, Ok(answer), Outcome::Done);
                self.close(session, Ending::Completed);
                if !self.is_exec(session) && !is_rehearsed {
                    self.measure(id);
                }
            }
            Err(violation) if request.wrong_answers + 1 >= ANSWER_ATTEMPTS => {
                let why = format!(
                    "its answer broke the schema {ANSWER_ATTEMPTS} times; the last time: {violation}"
                );
                self.fail_attempt(session, FailureClass::Refused.because(why));
            }
            Err(_) if !self[session].takes_turns() => self.next_turn(session),
            // It waits in line like any other turn, and then resumes its conversation.
            Err(_) if self.is_short_of_room(id.run) => self.suspend(session),
            Err(violation) => {
                let text = prompt::for_correction(&request.call, &violation);
                self.record_run(id.run, Event::Corrected(id.number));
                self.prompt(session, text.into());
            }
        }
    }

    pub(crate) fn fail_request(&mut self, id: RequestId, failure: &Failure) {
        self.log_failure(id, failure, None);
        // As in Claude Code, the script gets `null` unless it has asked for the impossible.
        let rejects = matches!(failure.class, FailureClass::Refused | FailureClass::Stalled)
            || self[id].call.exec.is_some();
        let given = if rejects { Err(failure.message.clone()) } else { Ok(Json::null()) };
        self.settle_request(id, given, Outcome::Failed(failure.message.clone()));
    }

    pub(crate) fn skip_request(&mut self, id: RequestId) {
        self.log(id.run, LineKind::Note, format!("{} was skipped", self[id].label()));
        self.settle_request(id, Ok(Json::null()), Outcome::Skipped);
    }

    pub(super) fn log_failure(&mut self, id: RequestId, failure: &Failure, retry_at: Option<Time>) {
        let request = &self[id];
        let line = FailureLine {
            request: id,
            label: request.label(),
            phase: request.call.phase.clone(),
            attempt: request.failures + 1,
            attempts_allowed: self.attempts_allowed(failure.class).max(request.failures + 1),
            retry_at,
        };
        self.log(id.run, LineKind::Failure(line), failure.message.clone());
    }

    pub(super) fn settle_request(
        &mut self,
        id: RequestId,
        given: Result<Json, String>,
        outcome: Outcome,
    ) {
        let session = SessionId::Request(id);
        if !self[session.owner()].worktrees.is_held_by(session) {
            self.deliver_conclusion(id, Conclusion { given, outcome });
        } else if self[id].conclusion.is_none() {
            self.record_run(id.run, Event::Concluded(id.number, Conclusion { given, outcome }));
        }
        self.unwind_lease(id);
    }

    /// For when a request has given up its worktree.
    pub(crate) fn settle_concluded(&mut self, id: RequestId) {
        if let Some(conclusion) = self[id].conclusion.clone() {
            self.deliver_conclusion(id, conclusion);
        }
    }

    /// Fails a request whose answer is still held back.
    pub(crate) fn overrule(&mut self, id: RequestId, cause: String) {
        if self[id].conclusion.is_some() {
            self.deliver_conclusion(
                id,
                Conclusion { given: Err(cause.clone()), outcome: Outcome::Failed(cause) },
            );
        }
    }

    fn deliver_conclusion(&mut self, id: RequestId, Conclusion { given, outcome }: Conclusion) {
        let head = self.head_after(id, outcome == Outcome::Done);
        let wrote = match &head {
            Some(head) => *head != Head::Base,
            None => {
                self[id].wrote || self.session(SessionId::Request(id)).is_some_and(|it| it.wrote)
            }
        };
        let settlement = Settlement { wrote, head, ..self.settlement(id.run, self[id].key, given) };
        self.deliver(id.run, settlement, outcome);
    }

    pub(crate) fn count_denial(&mut self, session: SessionId) {
        if let Some(request) = self.claimed_request(session).filter(|it| !self[*it].denied) {
            self.record_run(request.run, Event::Denied(request.number));
        }
    }

    pub(crate) fn note_model(&mut self, session: SessionId) {
        let Some(request) = session.request().filter(|_| !self.is_exec(session)) else { return };
        let agent = &self[session].agent;
        let used =
            self[session].model().map_or(agent.clone(), |model| format!("{agent} ({model})"));
        if !self[request.run].models.contains(&used) {
            self.record_run(request.run, Event::ModelUsed(used));
        }
    }
}
