//! Taking up where the last daemon left off, and leaving things in order for the next.

use crate::Core;
use crate::agent::{Attempt, FailureClass, Order};
use crate::batch::Effect;
use crate::id::{Owner, RunId, SessionId};
use crate::session::Ending;

impl Core {
    pub(crate) fn recover(&mut self, held: Option<Vec<Attempt>>) {
        let open: Vec<_> = self.open_sessions().filter_map(|session| session.attempt()).collect();
        for &stray in held.iter().flatten().filter(|attempt| !open.contains(attempt)) {
            self.effect(Effect::Order(stray, Order::Close));
        }
        for attempt in open {
            // Whether another runner still has an attempt, only its lease can tell.
            let is_held = self[attempt.session].runner.is_some()
                || held.as_ref().is_none_or(|it| it.contains(&attempt));
            self.recover_session(attempt, is_held);
        }
        self.renew_all();
        for run in self.runs_under_way() {
            self.recover_run(run, held.is_some());
        }
        let owners: Vec<Owner> = self.works.keys().copied().collect();
        for owner in owners {
            self.recover_asks(owner);
            self.redraw(owner);
        }
        self.recover_rehearsals();
        self.watch_holds();
        self.schedule_sweep();
    }

    fn recover_session(&mut self, attempt: Attempt, held: bool) {
        let now = self.now;
        let session = self.session_mut(attempt.session);
        session.active_at = now;
        if let Some(stay) = session.stay.as_mut().filter(|_| session.runner.is_some()) {
            (stay.is_unobserved, stay.may_have_written) = (true, true);
        }
        let was_open =
            session.ending.is_none() && session.stay.as_ref().is_some_and(|it| it.opened);
        if was_open && !held {
            let gone = FailureClass::Lost.because("its process is gone without a word");
            return self.fail_attempt(attempt.session, gone);
        }
        for order in session.standing_orders() {
            self.order(attempt.session, order);
        }
        self.watch_session(attempt.session);
    }

    pub(crate) fn pause_stranded(&mut self, run: RunId) {
        if self.run(run).is_some() {
            self.pause(run, "its environment is gone, as after restoring a backup".into());
        }
    }

    /// A run is under way, and no keeper is there to start the next daemon if this one dies.
    pub fn waits_alone(&self) -> bool {
        self.runs().any(|run| run.is_under_way()) && self.local_sessions().next().is_none()
    }

    pub(crate) fn stop_everything(&mut self) {
        self.stopping = true;
        for run in self.runs_under_way() {
            self.pause(run, "the daemon was stopped".into());
        }
        let open: Vec<SessionId> = self.open_sessions().map(|session| session.id).collect();
        for id in open {
            if self.claimed_request(id).is_none() && self[id].ending.is_none() {
                self.close(
                    id,
                    if self[id].turn().is_some() { Ending::Stopped } else { Ending::Retired },
                );
            }
        }
    }

    pub(crate) fn runs_under_way(&self) -> Vec<RunId> {
        self.runs().filter(|run| run.is_under_way()).map(|run| run.id).collect()
    }
}
