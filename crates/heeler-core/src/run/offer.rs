//! Offering a remote run's requests to runners, and granting a claim to the one that asks.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use super::{Lease, Run};
use crate::Core;
use crate::agent::{Agent, FailureClass, Protocol};
use crate::authority::Principal;
use crate::budget::Room;
use crate::exec::SHELL;
use crate::id::{Owner, RequestId, SessionId};
use crate::runner::{Dispatch, Reply, RunnerId};
use crate::timer::Timer;

/// For one agent at a time. Each that is taken up makes room for the next.
const MOST_OFFERS: usize = 64;
/// An offer may be lost, or go to a runner that dies with it.
const OFFER_AGAIN: Duration = Duration::from_secs(5);

impl Core {
    pub(super) fn make_offers(&mut self) {
        let mut wanted = BTreeMap::<Arc<str>, usize>::new();
        for run in self.runs().filter(|run| self.is_remote(Owner::Run(run.id))) {
            for agent in run.queues.keys() {
                let ready = self.ready_for_runner(run, agent).take(MOST_OFFERS).count();
                *wanted.entry(agent.clone()).or_default() += ready;
            }
        }
        wanted.retain(|_, ready| *ready > 0 && self.cluster.outage.is_none());
        for (agent, ready) in wanted {
            let offered = self.cluster.offered.entry(agent.clone()).or_default();
            let count = ready.min(MOST_OFFERS).saturating_sub(*offered);
            if count > 0 {
                *offered += count;
                self.timers.hasten(Timer::Offers, self.now + OFFER_AGAIN);
                self.dispatch_to_cluster(Dispatch::Offer { agent, count });
            }
        }
    }

    pub(crate) fn renew_offers(&mut self) {
        self.cluster.offered.clear();
        self.may_admit = true;
    }

    /// From the run with the fewest claims out; among equals, the one served longest ago.
    pub(crate) fn grant_to(&mut self, runner: &RunnerId, name: &str) -> Reply {
        self.cluster.offered.get_mut(name).into_iter().for_each(|it| *it = it.saturating_sub(1));
        self.may_admit = true;
        let ready =
            self.runs().filter_map(|run| Some((run, self.ready_for_runner(run, name).next()?)));
        let Some((_, id)) = ready.min_by_key(|(run, _)| (run.leased.len(), run.served)) else {
            return Reply::NoneWaits;
        };
        let (agent, profile) = match self.staff(id) {
            Ok((agent, profile)) => (Agent { name: name.into(), ..agent.clone() }, profile),
            Err(why) => {
                self.fail_request(id, &FailureClass::Refused.because(why));
                return Reply::NoneWaits;
            }
        };
        let (holder, length) = (Principal::Runner(runner.life), self.settings.lease.into());
        self.lease(id, Lease { runner: runner.name.clone(), holder, length });
        self.begin_request(id, agent, profile);
        let attempt = self[SessionId::Request(id)].attempt();
        attempt.map_or(Reply::NoneWaits, |attempt| Reply::Granted { attempt, lease: length })
    }

    /// As many as the run's limits let start.
    fn ready_for_runner(&self, run: &Run, agent: &str) -> impl Iterator<Item = RequestId> {
        let may_start = |_: &_| {
            run.is_under_way()
                && self.is_for_runner(run, agent)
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

    /// Workers claim from the daemon in any run, and a rehearsal executes nothing anywhere.
    pub(super) fn is_for_runner(&self, run: &Run, agent: &str) -> bool {
        let agents = &self[Owner::Run(run.id)].charter.agents;
        let is =
            |name: &str, protocol| agents.found.get(name).is_some_and(|it| it.protocol == protocol);
        let is_rehearsed = || agent == SHELL.name && is(&run.plan.agent, Protocol::Rehearsal);
        agents.remote && !is(agent, Protocol::External) && !is_rehearsed()
    }

    /// The agents for which its requests wait on a runner.
    pub(crate) fn awaited_runners<'a>(&self, run: &'a Run) -> impl Iterator<Item = &'a str> {
        let waiting = run.queues.iter().filter(|(_, queue)| !queue.is_empty());
        waiting.map(|(agent, _)| &**agent).filter(|agent| self.is_for_runner(run, agent))
    }
}
