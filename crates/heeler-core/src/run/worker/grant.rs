//! Bringing together the workers that wait and the requests that do.

use std::time::Duration;

use super::{ClaimRequest, LONGEST, Ticket, check_lease};
use crate::Core;
use crate::agent::FailureClass;
use crate::authority::Principal;
use crate::batch::Effect;
use crate::id::{RequestId, TokenId};
use crate::refusal::{Code, Refusal};
use crate::run::claimant::Claimant;
use crate::run::{LOCAL, Lease, Run};
use crate::session::name_from;

const USUAL_LEASE: Duration = Duration::from_mins(1);
const USUAL_NAME: &str = "worker";

impl Core {
    pub(super) fn enqueue_worker(
        &mut self,
        ticket: Ticket,
        wish: ClaimRequest,
        by: Principal,
    ) -> Result<(), Refusal> {
        let ClaimRequest { agent, name, lease_ms, wait_ms } = wish;
        let runner = name_from(name.as_deref().unwrap_or(USUAL_NAME));
        let length = lease_ms.unwrap_or(USUAL_LEASE.into());
        check_lease(length)?;
        if !self.settings.external_agents.contains(&agent) {
            let refusal = Code::BadInput.because(format!("no external agent is named `{agent}`"));
            return Err(refusal.hint("add it to the config, with protocol = \"external\""));
        } else if runner.is_empty() || runner == LOCAL {
            let refusal = Code::BadInput.because(format!("a worker cannot be named `{runner}`"));
            return Err(refusal.hint("choose another name"));
        } else if wait_ms > LONGEST.into() {
            let refusal = Code::BadInput.because("a wait may be at most 24 hours long");
            return Err(refusal.hint("wait less, and call again"));
        }
        let lease = Lease { runner: runner.into(), holder: by, length };
        self.workers.entry(agent).or_default().push_back((ticket, lease));
        self.may_admit = true;
        Ok(())
    }

    pub(super) fn dequeue_worker(&mut self, ticket: Ticket, agent: &str) {
        self.workers.get_mut(agent).into_iter().for_each(|line| line.retain(|it| it.0 != ticket));
    }

    pub(crate) fn dismiss_workers_of(&mut self, token: TokenId) {
        for line in self.workers.values_mut() {
            line.retain(|(_, lease)| lease.holder.token() != Some(token));
        }
    }

    pub(in crate::run) fn serve_workers(&mut self) {
        self.workers.retain(|_, line| !line.is_empty());
        for agent in self.workers.keys().cloned().collect::<Vec<_>>() {
            while !self.workers[&agent].is_empty()
                && let Some(request) = self.next_for(Claimant::Worker, &agent)
            {
                self.hand_out(request, &agent);
            }
        }
    }

    fn hand_out(&mut self, id: RequestId, name: &str) {
        let (agent, profile) = match self.staff(id) {
            Ok((agent, profile)) => (agent.clone(), profile),
            Err(why) => return self.fail_request(id, &FailureClass::Refused.because(why)),
        };
        let Some((ticket, lease)) = self.workers.get_mut(name).and_then(|it| it.pop_front()) else {
            return;
        };
        let length = lease.length;
        let claim = self.lease(id, lease);
        self.effect(Effect::Hand(ticket, Box::new(self.terms(claim, length, &agent, profile))));
    }

    /// An agent whose requests wait for nothing but a worker, while no worker holds any.
    pub(crate) fn unclaimed_agent<'a>(&self, run: &'a Run) -> Option<&'a str> {
        let mut agents = run.queues.keys().filter(|_| run.leased.is_empty());
        agents
            .find(|agent| self.ready_for(Claimant::Worker, run, agent).next().is_some())
            .map(|agent| &**agent)
    }
}
