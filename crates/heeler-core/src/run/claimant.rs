//! Who may claim a request, and which one a runner or a worker gets next.

use super::Run;
use crate::Core;
use crate::agent::Protocol;
use crate::budget::Room;
use crate::exec::SHELL;
use crate::id::{Owner, RequestId};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Claimant {
    Pool,
    Runner,
    Worker,
}

impl Core {
    /// Workers claim from the daemon in any run, and a rehearsal executes nothing anywhere.
    pub(super) fn claimant_of(&self, run: &Run, agent: &str) -> Claimant {
        let agents = &self[Owner::Run(run.id)].charter.agents;
        let is =
            |name: &str, protocol| agents.found.get(name).is_some_and(|it| it.protocol == protocol);
        let is_rehearsed = || agent == SHELL.name && is(&run.plan.agent, Protocol::Rehearsal);
        if is(agent, Protocol::External) {
            Claimant::Worker
        } else if agents.remote && !is_rehearsed() {
            Claimant::Runner
        } else {
            Claimant::Pool
        }
    }

    /// From the run with the fewest claims out; among equals, the one served longest ago.
    pub(super) fn next_for(&self, claimant: Claimant, agent: &str) -> Option<RequestId> {
        let ready =
            self.runs().filter_map(|run| Some((run, self.ready_for(claimant, run, agent).next()?)));
        Some(ready.min_by_key(|(run, _)| (run.leased.len(), run.served))?.1)
    }

    /// As many as the run's limits let start.
    pub(super) fn ready_for(
        &self,
        claimant: Claimant,
        run: &Run,
        agent: &str,
    ) -> impl Iterator<Item = RequestId> {
        let may_start = |_: &_| {
            run.is_under_way()
                && self.claimant_of(run, agent) == claimant
                && self.machine.hold(agent, self.now).is_none()
                && self.room_for(run.id) == Room::Free
        };
        let queue = run.queues.get(agent).filter(|queue| !queue.is_empty()).filter(may_start);
        let claimed = run.leased.len() + run.claimed_here.len();
        let room =
            run.plan.concurrency.map_or(usize::MAX, |it| (it as usize).saturating_sub(claimed));
        let requests = queue.into_iter().flatten().map(|&number| RequestId { run: run.id, number });
        requests.filter(|request| self.is_free(*request)).take(room)
    }
}
