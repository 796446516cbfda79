//! Offering a remote run's requests to runners, and granting a claim to the one that asks.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use super::claimant::Claimant;
use super::{Lease, Run};
use crate::Core;
use crate::agent::{Agent, FailureClass};
use crate::authority::Principal;
use crate::id::{Owner, SessionId};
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
                let ready = self.ready_for(Claimant::Runner, run, agent).take(MOST_OFFERS).count();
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

    pub(crate) fn grant_to(&mut self, runner: &RunnerId, name: &str) -> Reply {
        self.cluster.offered.get_mut(name).into_iter().for_each(|it| *it = it.saturating_sub(1));
        self.may_admit = true;
        let Some(id) = self.next_for(Claimant::Runner, name) else { return Reply::NoneWaits };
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

    /// The agents for which its requests wait on a runner.
    pub(crate) fn awaited_runners<'a>(&self, run: &'a Run) -> impl Iterator<Item = &'a str> {
        let waiting = run.queues.iter().filter(|(_, queue)| !queue.is_empty());
        waiting
            .map(|(agent, _)| &**agent)
            .filter(|agent| self.claimant_of(run, agent) == Claimant::Runner)
    }
}
