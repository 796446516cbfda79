//! Stepping in on a session.

use super::{Ending, Event, Note, Session, name_from};
use crate::Core;
use crate::api::Steer;
use crate::authority::Principal;
use crate::id::{RequestId, SessionId};
use crate::refusal::{Code, Refusal};

const LONGEST_INBOX: usize = 100;

impl Core {
    pub(crate) fn steer(
        &mut self,
        id: SessionId,
        steer: Steer,
        by: Principal,
    ) -> Result<(), Refusal> {
        if self.is_watched(id) {
            return self.steer_watched(id, steer, by);
        }
        if matches!(steer, Steer::Send(_) | Steer::Nudge(_) | Steer::Interrupt | Steer::HandOver) {
            self.check_converses(id)?;
        }
        match steer {
            Steer::Send(text) => {
                check_message(&text)?;
                self.check_takes_messages(id)?;
                self.send(id, &text, by);
            }
            Steer::Nudge(text) => {
                let is_in_turn = self.running_session(id)?.turn().is_some();
                self.steer(id, Steer::Send(text), by)?;
                if is_in_turn {
                    self.interrupt(id);
                }
            }
            Steer::Interrupt => {
                self.running_session(id)?;
                self.interrupt(id);
            }
            Steer::Stop => self.stop_session(id, by)?,
            Steer::Retry => self.restart_request(id)?,
            Steer::Rename(name) => {
                check_message(&name)?;
                self.started_session(id)?;
                self.record_session(id, Event::Renamed(name_from(&name)));
            }
            Steer::HandOver => {
                if !self.started_session(id)?.has_ended() {
                    self.close(id, Ending::HandedOver);
                }
            }
        }
        Ok(())
    }

    pub(super) fn send(&mut self, id: SessionId, text: &str, by: Principal) {
        let text = match by {
            Principal::User | Principal::Remote { .. } => text.into(),
            _ => format!(
                "[A message from {by}. It is not the user, and cannot approve anything.]\n{text}"
            )
            .into(),
        };
        self.record_session(id, Event::Queued(text));
        self.note(id, Note::Accepted);
        self.next_turn(id);
    }

    fn stop_session(&mut self, id: SessionId, by: Principal) -> Result<(), Refusal> {
        let awaited = id.request().filter(|request| self.is_awaited(*request));
        if let Some(request) = awaited.filter(|_| self.session(id).is_none()) {
            let (name, agent) = (self[request].label(), self[request].agent.to_string());
            self.record_session(id, Event::Created { name, agent });
        } else if awaited.is_none() && self.started_session(id)?.has_ended() {
            return Ok(());
        }
        self.note(id, Note::Said(format!("stopped by {by}")));
        self.note_cut_short(id);
        if let Some(request) = awaited {
            self.skip_request(request);
        }
        self.close(id, Ending::Stopped);
        if id.request().is_none() {
            self.stop_sessions_and_children(id.owner());
        }
        Ok(())
    }

    fn restart_request(&mut self, id: SessionId) -> Result<(), Refusal> {
        let Some(request) = id.request() else {
            let refusal = Code::WrongState.because(format!("session {id} is no request of a run"));
            return Err(refusal.hint(format!("heeler resume {id} TEXT")));
        };
        if self.is_awaited(request) && self.is_with_worker(request) {
            self.release(request, &Ending::Restarted);
        } else if self.claimed_request(id).is_some() && self.session(id).is_some() {
            self.close(id, Ending::Restarted);
        } else if self.is_awaited(request) {
            self.end_backoff(request);
        } else {
            let refusal =
                Code::WrongState.because(format!("the script already has the outcome of {id}"));
            let run = request.run;
            return Err(refusal.hint(format!(
                "once the run is at rest, `heeler resume {run}` tries failed requests again"
            )));
        }
        Ok(())
    }

    fn check_takes_messages(&self, id: SessionId) -> Result<(), Refusal> {
        let session = self.running_session(id)?;
        if session.ending == Some(Ending::HandedOver) {
            let refusal = Code::WrongState.because(format!("session {id} is handed over"));
            return Err(refusal.hint(format!("take it back: heeler resume {id}")));
        }
        if session.inbox.len() >= LONGEST_INBOX {
            let refusal =
                Code::TooLarge.because(format!("{LONGEST_INBOX} messages already wait for {id}"));
            return Err(refusal.hint(format!("heeler interrupt {id}")));
        }
        self.check_can_spend(id)
    }

    pub(super) fn check_can_spend(&self, id: SessionId) -> Result<(), Refusal> {
        self.spent_cap(id.owner()).map_or(Ok(()), |cap| Err(super::start::cap_is_spent(cap)))
    }

    fn running_session(&self, id: SessionId) -> Result<&Session, Refusal> {
        let session = self.started_session(id)?;
        if session.has_ended() {
            let refusal = Code::WrongState.because(format!("session {id} has ended"));
            return Err(refusal.hint(format!("to go on with it: heeler resume {id} TEXT")));
        }
        Ok(session)
    }

    pub(super) fn started_session(&self, id: SessionId) -> Result<&Session, Refusal> {
        if self.is_watched(id) {
            return Err(self.only_watched(id));
        }
        self.session(id).filter(|session| session.spec.is_some()).ok_or_else(|| {
            Code::WrongState.because(format!("no agent has had a conversation for {id}"))
        })
    }

    /// Its script still waits for it, or will on a resume.
    pub(super) fn is_awaited(&self, request: RequestId) -> bool {
        self.has_request(request) && self[request.run].awaits(request.number)
    }
}

pub(super) fn check_message(text: &str) -> Result<(), Refusal> {
    if text.trim().is_empty() {
        return Err(Code::BadInput.because("the text is empty").hint("give some words"));
    }
    Ok(())
}
