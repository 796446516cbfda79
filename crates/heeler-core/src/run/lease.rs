//! Claims that are held outside the daemon's own pool, and run out unless they are renewed.
//!
//! A deadline is only a timer, so a renewal costs no commit, and a new daemon starts each afresh.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Claim, Event, Run};
use crate::Core;
use crate::agent::FailureClass;
use crate::authority::Principal;
use crate::id::{RequestId, SessionId};
use crate::session::Ending;
use crate::time::Millis;
use crate::timer::Timer;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Lease {
    pub runner: Arc<str>,
    pub holder: Principal,
    pub length: Millis,
}

impl Core {
    /// An attempt that begins under this claim is the runner's, and takes none of this machine's slots.
    pub(crate) fn lease(&mut self, id: RequestId, lease: Lease) -> Claim {
        self.record_claim(id, Event::Leased(id.number, lease));
        self.wind_lease(id);
        Claim { request: id, number: self[id].claims }
    }

    /// The lease of a claim that stands. It outlasts its request's outcome until the runner has
    /// closed the attempt, so that a runner which dies just then holds up nothing.
    pub(crate) fn lease_of(&self, claim: Claim) -> Option<&Lease> {
        self.standing_lease(claim.request).filter(|_| self[claim.request].claims == claim.number)
    }

    /// False if the claim no longer stands.
    pub(crate) fn renew(&mut self, claim: Claim) -> bool {
        let stands = self.lease_of(claim).is_some();
        if stands {
            self.wind_lease(claim.request);
        }
        stands
    }

    /// For when no runner can have reached the daemon: it was down, or its machine slept.
    /// A worker's time-out starts again too.
    pub(crate) fn renew_all(&mut self) {
        let remote = self.open_sessions().filter_map(|session| session.id.request());
        let all: Vec<_> = self.runs().flat_map(Run::leased_requests).chain(remote).collect();
        for id in all {
            self.run_mut(id.run).requests[id.number as usize - 1].timed_from = self.now;
            self.wind_lease(id);
        }
    }

    /// Drops the timer of a lease that has ended.
    pub(crate) fn unwind_lease(&mut self, id: RequestId) {
        if self.standing_lease(id).is_none() {
            self.timers.clear(Timer::Lease(id));
        }
    }

    pub(crate) fn expire_lease(&mut self, id: RequestId) {
        if self.is_out_of_reach(SessionId::Request(id)) {
            return self.wind_lease(id);
        }
        let Some(Lease { runner, .. }) = self.standing_lease(id) else { return };
        let lost = FailureClass::Lost.because(format!("the claim of {runner} ran out"));
        let session = SessionId::Request(id);
        if self.session(session).is_some_and(|it| it.is_running()) {
            self.give_up_attempt(session, lost);
        } else {
            self.release(id, &Ending::Failed(lost));
        }
        // The attempt may have had a successor under the same claim.
        self.wind_lease(id);
    }

    fn wind_lease(&mut self, id: RequestId) {
        if let Some(lease) = self.standing_lease(id) {
            self.timers.set(Timer::Lease(id), self.now + lease.length.into());
        }
    }

    fn standing_lease(&self, id: RequestId) -> Option<&Lease> {
        let request = self.has_request(id).then(|| &self[id])?;
        let session = self.session(SessionId::Request(id));
        let is_open = session.is_some_and(|it| it.stay.is_some() && it.runner.is_some());
        request.lease.as_deref().filter(|_| request.claim.is_some() || is_open)
    }
}

impl Run {
    pub(crate) fn leased_requests(&self) -> impl ExactSizeIterator<Item = RequestId> {
        self.leased.iter().map(|&number| RequestId { run: self.id, number })
    }

    /// Who holds the request's claim, unless that is the daemon's own pool.
    pub(crate) fn runner_of(&self, number: u32) -> Option<Arc<str>> {
        let request = self.request(number);
        request.claim.and(request.lease.as_ref()).map(|lease| lease.runner.clone())
    }
}
