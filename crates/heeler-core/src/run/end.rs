//! Bringing a run to rest: paused, finished, failed or cancelled.

use super::{Event, Rest};
use crate::Core;
use crate::authority::Principal;
use crate::batch::Effect;
use crate::id::{Owner, RunId, SessionId};
use crate::refusal::{Code, Refusal};
use crate::session::Ending;
use crate::timer::Timer;

impl Core {
    pub(crate) fn pause_by_request(&mut self, id: RunId, by: Principal) -> Result<(), Refusal> {
        if self[id].is_over() {
            return Err(already_over(id));
        }
        if self[id].is_under_way() {
            self.bring_to_rest(id, Rest::PausedBy(by));
        }
        Ok(())
    }

    pub(crate) fn cancel_by_request(&mut self, id: RunId, by: Principal) -> Result<(), Refusal> {
        if matches!(self[id].rest, Some(Rest::Finished(_) | Rest::Failed(_))) {
            return Err(already_over(id));
        }
        self.cancel(id, format!("cancelled by {by}"));
        Ok(())
    }

    /// Interrupts the turns in flight, and keeps their conversations for a resume.
    pub(crate) fn pause(&mut self, id: RunId, reason: String) {
        if self[id].is_under_way() {
            self.bring_to_rest(id, Rest::Paused(reason));
            self.tell_pause(id);
        }
    }

    /// Also ends whatever the run's agents started.
    pub(crate) fn cancel(&mut self, id: RunId, reason: String) {
        if self.run(id).is_some_and(|run| !run.is_over()) {
            self.bring_to_rest(id, Rest::Cancelled(reason));
            self.stop_sessions_and_children(Owner::Run(id));
        }
    }

    pub(crate) fn stop_sessions_and_children(&mut self, owner: Owner) {
        let Some(work) = self.work(owner) else { return };
        let sessions: Vec<SessionId> = work.running().map(|session| session.id).collect();
        let children = work.children.clone();
        sessions.into_iter().for_each(|session| self.close(session, Ending::Stopped));
        for child in children {
            if let Owner::Run(run) = child {
                self.cancel(run, format!("{owner}, which started it, was stopped"));
            }
            self.stop_sessions_and_children(child);
        }
    }

    pub(super) fn bring_to_rest(&mut self, id: RunId, rest: Rest) {
        let cancelled = matches!(rest, Rest::Cancelled(_));
        self.record_run(id, Event::Rested(rest));
        self.effect(Effect::StopScript(id));
        self.timers.clear(Timer::Unwatched(id));
        if self[id].is_over() {
            self.withdraw_gates(id);
            self.recall_from_workers(id);
        }
        if !cancelled {
            for request in self[id].claimed().collect::<Vec<_>>() {
                self.suspend(SessionId::Request(request));
            }
        }
    }
}

fn already_over(id: RunId) -> Refusal {
    Code::WrongState
        .because(format!("run {id} has already ended"))
        .hint(format!("heeler show {id}"))
}
