//! Granting claims to the daemon's own pool: within slots and budgets, and fairly between runs.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use super::claimant::Claimant;
use super::{Claim, Event, LineKind, Run, prompt};
use crate::Core;
use crate::agent::{Agent, Context, FailureClass, Profile, Protocol, Spec, Start};
use crate::batch::Effect;
use crate::budget::Room;
use crate::exec::{REHEARSED, SHELL};
use crate::id::{Owner, RequestId, RunId, SessionId};
use crate::machine::Hold;
use crate::session;
use crate::settings::Settings;
use crate::time::Time;

/// Nobody wants a CI job to wait out more than this.
const LONGEST_UNATTENDED_HOLD: Duration = Duration::from_mins(1);

/// Agents' processes on this machine.
#[derive(Default)]
struct Load {
    /// At work, by run.
    busy: BTreeMap<RunId, u32>,
    all_busy: u32,
    /// With those that wait on a person.
    all: u32,
}

impl Core {
    pub(crate) fn admit(&mut self) {
        self.make_offers();
        self.serve_workers();
        let waiting = self.runs().filter(|run| run.is_under_way() && run.has_waiting());
        let waiting: Vec<RunId> = waiting.map(|run| run.id).collect();
        if waiting.is_empty() {
            return;
        }
        let mut load = self.load();
        let mut line: BTreeSet<_> =
            waiting.iter().map(|id| self.place_in_line(*id, &load)).collect();
        while let Some((.., id)) = line.pop_first() {
            if self.admit_one(id, &mut load) {
                line.insert(self.place_in_line(id, &load));
            }
        }
    }

    /// The run with the fewest at work goes next; among equals, the one served longest ago.
    fn place_in_line(&self, id: RunId, load: &Load) -> (u32, u64, RunId) {
        (load.busy.get(&id).copied().unwrap_or(0), self[id].served, id)
    }

    pub(crate) fn configure(&mut self, settings: Settings) {
        self.room = settings.free_room.saturating_add(self.load().all);
        (self.settings, self.may_admit) = (settings, true);
        self.follow_settings();
        self.schedule_sweep();
    }

    fn load(&self) -> Load {
        let mut load = Load::default();
        for run in self.runs() {
            // Waiting a moment for a worktree is far quicker than making another.
            let committing = self[Owner::Run(run.id)].worktrees.committing();
            load.busy.insert(run.id, committing + self.rehearsals(run).count() as u32);
        }
        for session in self.local_sessions() {
            load.all += 1;
            if !session.waits_for_person() {
                load.all_busy += 1;
                if let Some(request) = session.id.request() {
                    *load.busy.entry(request.run).or_default() += 1;
                }
            }
        }
        load
    }

    fn admit_one(&mut self, id: RunId, load: &mut Load) -> bool {
        if let Some(reason) = self.reason_to_pause(id) {
            self.pause(id, reason);
            return false;
        }
        let Some(request) = self.next_in_line(id) else {
            return false;
        };
        let (agent, profile) = match self.staff(request) {
            Ok((agent, profile)) => (agent.clone(), profile),
            Err(why) => {
                self.fail_request(request, &FailureClass::Refused.because(why));
                return true;
            }
        };
        let busy = load.busy.entry(id).or_default();
        let is_at_default =
            self[id].plan.concurrency.is_none() && *busy >= self.settings.run_concurrency;
        if is_at_default || self[id].is_at_concurrency(*busy) {
            return false;
        }
        // Its parent may hold the last slot while it waits for this run.
        let is_owed_one = *busy == 0 && self[Owner::Run(id)].parent().is_some();
        let slots = self.settings.slots.unwrap_or(self.room);
        let is_full = load.all_busy >= slots || load.all >= self.room.max(slots);
        let takes_slot = agent.protocol != Protocol::Rehearsal;
        // The budget comes last, as it looks at all work in flight.
        if (takes_slot && is_full && !is_owed_one) || self.room_for(id) != Room::Free {
            return false;
        }
        if takes_slot {
            (load.all, load.all_busy) = (load.all + 1, load.all_busy + 1);
        }
        *busy += 1;
        self.grant(request, agent, profile);
        true
    }

    /// A run that can never go on by itself pauses, once what it has in flight is over.
    fn reason_to_pause(&self, id: RunId) -> Option<String> {
        let run = &self[id];
        if run.claimed().next().is_some() {
            return None;
        }
        if run.counts.queued == 0 {
            let most = run.plan.max_agents;
            let overflowed = run.script.as_ref().is_some_and(|script| script.overflowed);
            return overflowed.then(|| {
                format!("it has made its {most} requests; resume with a higher --max-agents")
            });
        }
        if let Some(reason) = self.spent_cap(Owner::Run(id)) {
            return Some(reason);
        }
        let (agent, hold) = self.hold_on(run, self.now)?;
        let is_long =
            hold.quota || hold.guesses > 4 || hold.until.since(self.now) > LONGEST_UNATTENDED_HOLD;
        let gives_up =
            !self.settings.wait_for_quota || is_long && self[Owner::Run(id)].charter.unattended;
        gives_up.then(|| hold.describe(agent, self.now))
    }

    /// The earliest-ending hold on an agent that the run's requests wait for.
    pub(super) fn hold_on<'a>(&'a self, run: &'a Run, now: Time) -> Option<(&'a str, &'a Hold)> {
        let wanted = run.queues.iter().filter(|(_, queue)| !queue.is_empty());
        let holds =
            wanted.filter_map(|(agent, _)| Some((&**agent, self.machine.hold(agent, now)?)));
        holds.min_by_key(|(_, hold)| hold.until)
    }

    fn next_in_line(&self, id: RunId) -> Option<RequestId> {
        let request = |number: &u32| RequestId { run: id, number: *number };
        let is_free = |request: &RequestId| self.is_free(*request);
        let queues = self[id]
            .queues
            .iter()
            .filter(|(agent, _)| self.claimant_of(&self[id], agent) == Claimant::Pool)
            .filter(|(agent, _)| self.machine.hold(agent, self.now).is_none());
        queues.filter_map(|(_, queue)| queue.iter().map(request).find(is_free)).min()
    }

    /// A person may still be talking to the session of a request that is to run again.
    pub(super) fn is_free(&self, request: RequestId) -> bool {
        self.session(SessionId::Request(request)).is_none_or(|session| session.stay.is_none())
    }

    /// Fails at once a request that could never run, so that it spends no time in line.
    pub(super) fn vet(&mut self, request: RequestId) {
        if self[request].is_ready()
            && let Err(why) = self.staff(request)
        {
            self.fail_request(request, &FailureClass::Refused.because(why));
        }
    }

    /// Who works on a request and under which restrictions, or why nobody may.
    pub(crate) fn staff(&self, id: RequestId) -> Result<(&Agent, Profile), String> {
        let (charter, call) = (&self[Owner::Run(id.run)].charter, &self[id].call);
        let named = if call.exec.is_some() { &self[id.run].plan.agent } else { &*self[id].agent };
        let agent = charter.agents.get(named).map_err(|refusal| refusal.in_full())?;
        if agent.protocol == Protocol::Rehearsal {
            return Ok((agent, Profile::default()));
        }
        let agent = if call.exec.is_some() { &*SHELL } else { agent };
        let profile = match &call.agent_type {
            Some(name) => {
                Profile::find(&self[id.run].plan.agent_types, name).map_err(|it| it.in_full())?
            }
            None => Profile::default(),
        };
        if agent.protocol == Protocol::External {
            self.check_fits_worker(id, &profile.and(&charter.inherited))?;
        }
        if self.is_isolated(SessionId::Request(id), &profile) {
            charter.isolation.base().map_err(|refusal| refusal.in_full())?;
        }
        if profile.context == Context::Fork && charter.starter.agent().is_some() {
            return Err("a request cannot fork a conversation; remove `context: fork`".into());
        }
        Ok((agent, profile.and(&charter.inherited)))
    }

    fn grant(&mut self, id: RequestId, agent: Agent, profile: Profile) {
        self.record_claim(id, Event::Claimed(id.number));
        if agent.protocol == Protocol::Rehearsal {
            self.rehearse(id);
        } else {
            self.begin_request(id, agent, profile);
        }
    }

    pub(super) fn record_claim(&mut self, id: RequestId, event: Event) {
        self.record_run(id.run, event);
        self.grants += 1;
        self.run_mut(id.run).served = self.grants;
    }

    /// Begins an attempt at a request that has just been claimed.
    pub(crate) fn begin_request(&mut self, id: RequestId, agent: Agent, profile: Profile) {
        let (request, session) = (&self[id], SessionId::Request(id));
        // A conversation stays on the machine that had it.
        let earlier =
            self.session(session).filter(|it| it.runner == self[id.run].runner_of(id.number));
        let earlier = earlier.and_then(|it| it.vendor_id.clone()).filter(|_| !request.afresh);
        let text = prompt::for_request(&request.call, earlier.is_some());
        let model = request.call.model.as_deref().or(profile.model.as_deref());
        let spec = Spec {
            model: model.and_then(|model| agent.model_for(model, &self.settings)),
            effort: request.call.effort.or(profile.effort),
            schema: request.call.schema.clone(),
            start: earlier.map_or(Start::Fresh, Start::Resume),
            alone: request.alone,
            ..self.spec(Owner::Run(id.run), agent, profile)
        };
        if request.claims > 1 && request.call.exec.is_none() && spec.start == Start::Fresh {
            self.log(id.run, LineKind::Note, format!("{} starts again", request.label()));
        }
        if self.session(session).is_none() {
            let created =
                session::Event::Created { name: self[id].label(), agent: spec.agent.name.clone() };
            self.record_session(session, created);
        }
        self.begin_attempt(session, spec);
        self.prompt(session, text.into());
    }

    /// Told only once the agent has opened the conversation, as not every agent can.
    pub(crate) fn note_resumed(&mut self, session: SessionId) {
        let is_resumed = self[session].spec.as_ref().is_some_and(|spec| spec.start != Start::Fresh);
        if let Some(id) = self.claimed_request(session).filter(|_| is_resumed) {
            self.log(
                id.run,
                LineKind::Note,
                format!("{} resumes its conversation", self[id].label()),
            );
        }
    }

    fn rehearse(&mut self, id: RequestId) {
        let request = &self[id];
        if request.call.exec.is_some() {
            self.log(id.run, LineKind::Note, format!("{} was {REHEARSED}", request.label()));
            return self.ask_rehearsal(id);
        }
        let unknown = request.call.agent_type.as_ref();
        let unknown =
            unknown.and_then(|name| Profile::find(&self[id.run].plan.agent_types, name).err());
        self.ask_rehearsal(id);
        if let Some(refusal) = unknown {
            self.log(
                id.run,
                LineKind::Note,
                format!("{refusal}; the rehearsal goes on without it"),
            );
        }
    }

    /// A local claim without a session is a rehearsal's.
    fn rehearsals(&self, run: &Run) -> impl Iterator<Item = RequestId> {
        let claimed = run.claimed_here.iter().map(|&number| RequestId { run: run.id, number });
        claimed.filter(|id| self.session(SessionId::Request(*id)).is_none())
    }

    /// A crash may have lost their answers.
    pub(crate) fn recover_rehearsals(&mut self) {
        let lost: Vec<_> = self.runs().flat_map(|run| self.rehearsals(run)).collect();
        lost.into_iter().for_each(|id| self.ask_rehearsal(id));
    }

    fn ask_rehearsal(&mut self, id: RequestId) {
        let claim = Claim { request: id, number: self[id].claims };
        let call = &self[id].call;
        self.effect(match call.exec {
            Some(_) => Effect::RehearseExec(claim),
            None => Effect::Rehearse { claim, schema: call.schema.clone() },
        });
    }
}

impl Run {
    /// Its own limit counts every runner's claims, where the default guards only this machine.
    fn is_at_concurrency(&self, busy_here: u32) -> bool {
        self.plan.concurrency.is_some_and(|most| busy_here + self.leased.len() as u32 >= most)
    }

    fn has_waiting(&self) -> bool {
        self.counts.queued > 0 || self.script.as_ref().is_some_and(|script| script.overflowed)
    }
}
