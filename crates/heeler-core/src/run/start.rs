//! Starting a run's script: for the first time, on `resume`, and after a crash.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use super::{Event, LineKind, LiveScript, Plan, Rest, ScriptId};
use crate::Core;
use crate::agent::{AgentTypes, Agents};
use crate::api::Limits;
use crate::authority::{Conversation, Principal};
use crate::batch::Effect;
use crate::digest::Digest;
use crate::id::{Owner, RequestId, RunId};
use crate::json::Json;
use crate::refusal::{Code, Refusal};
use crate::script::{BudgetView, Program, Workflow};
use crate::timer::Timer;
use crate::usage::Caps;
use crate::work::{self, Charter};
use crate::worktree::Isolation;

const DEFAULT_MAX_AGENTS: u32 = 1000;
const DEFAULT_MAX_ENTRIES: u32 = 4096;
/// More than a script's memory holds.
const LIFTED_MAX_ENTRIES: u32 = 100_000_000;

/// A kill can land in any replay by chance, so a short one that the daemon did not survive counts
/// for less than a long one. The limit is two long ones, or six short.
const SUSPICION_LIMIT: u32 = 6;
const SLOW_REPLAY: (Duration, u32) = (Duration::from_secs(1), 2);

/// How long a tied run waits for its client to come back.
const CLIENT_GRACE: Duration = Duration::from_secs(2);
const FIRST_CLIENT_GRACE: Duration = Duration::from_secs(15);

const WITHOUT_FILES: &str = "no files travel with this run, so its agents start in an empty folder";

#[derive(Debug, Clone)]
pub struct NewRun {
    pub id: RunId,
    pub charter: Charter,
    pub workflow: Workflow,
    pub args: Option<Json>,
    pub agent: String,
    pub agent_types: AgentTypes,
    pub limits: Limits,
    pub tied: bool,
    pub conversation: Option<Conversation>,
}

#[derive(Debug, Clone)]
pub struct Resumption {
    pub run: RunId,
    pub workflow: Option<Workflow>,
    pub directory: PathBuf,
    pub agents: Agents,
    pub agent_types: AgentTypes,
    pub limits: Limits,
    /// What the repository's config allows at most.
    pub ceiling: Caps,
    /// Counts only if the run has no base yet.
    pub isolation: Isolation,
    pub unattended: bool,
    pub tied: bool,
}

impl Core {
    pub(crate) fn start_run(&mut self, new: NewRun, by: Principal) -> Result<(), Refusal> {
        let owner = Owner::Run(new.id);
        if self.works.contains_key(&owner) {
            return Ok(());
        }
        check(&new.limits)?;
        let mut charter = self.confine(new.charter, by)?;
        charter.agents.get(&new.agent)?;
        let allowance = matches!(by, Principal::Guest(_)).then_some(&self.settings.allowance);
        let usual = allowance.map_or(DEFAULT_MAX_AGENTS, |it| it.max_agents);
        let wanted = new.limits.max_agents.unwrap_or(usual);
        let exceeded = allowance.map_or_else(Vec::new, |allowance| {
            charter.caps = override_caps(&allowance.caps, &new.limits.caps).within(&charter.caps);
            allowance.exceeded_by(&charter, wanted)
        });
        let plan = Plan {
            workflow: new.workflow,
            args: new.args,
            agent: new.agent,
            agent_types: new.agent_types,
            concurrency: new.limits.concurrency,
            max_agents: by.agent().map_or(wanted, |parent| wanted.min(self.max_agents_of(parent))),
            tied: new.tied,
            first_token_cap: charter.caps.tokens,
            conversation: new.conversation,
        };
        self.found(owner, charter);
        self.record_run(new.id, Event::Started(Arc::new(plan)));
        if self.is_remote(owner) && self[owner].charter.isolation.base().is_err() {
            self.log(new.id, LineKind::Note, WITHOUT_FILES.into());
        }
        if exceeded.is_empty() {
            self.start_script(new.id);
        } else {
            self.propose(new.id, &exceeded);
        }
        Ok(())
    }

    fn max_agents_of(&self, owner: Owner) -> u32 {
        self[owner].run.as_ref().map_or(DEFAULT_MAX_AGENTS, |run| run.plan.max_agents)
    }

    pub(crate) fn resume_run(&mut self, new: Resumption, by: Principal) -> Result<(), Refusal> {
        let (id, owner) = (new.run, Owner::Run(new.run));
        self.check_resumption(&new, by)?;
        let (charter, run) = (&self[owner].charter, &self[id]);
        let (under_way, edited) = (run.is_under_way(), new.workflow.is_some());
        let mut charter = Charter {
            caps: override_caps(&charter.caps, &new.limits.caps).within(&new.ceiling),
            ..(**charter).clone()
        };
        let mut plan = Plan {
            concurrency: new.limits.concurrency.or(run.plan.concurrency),
            max_agents: new.limits.max_agents.unwrap_or(run.plan.max_agents),
            ..(*run.plan).clone()
        };
        if !under_way {
            (plan.tied, plan.agent_types) = (new.tied, new.agent_types);
            plan.workflow = new.workflow.unwrap_or(plan.workflow);
            if !by.is_agent() {
                (charter.directory, charter.unattended) = (new.directory, new.unattended);
            }
            if charter.isolation.base().is_err() && new.isolation.base.is_some() {
                charter.isolation.base = new.isolation.base;
            }
            charter.agents = new.agents;
            charter.agents.get(&plan.agent)?;
        }
        charter.agents.found.keys().for_each(|agent| self.lift_guessed_hold(agent));
        self.record(owner, work::Event::Chartered(Arc::new(charter)));
        let plan = Arc::new(plan);
        self.record_run(
            id,
            if under_way { Event::Replanned(plan) } else { Event::Resumed { plan, edited } },
        );
        if edited {
            self.withdraw_gates(id);
        }
        self.start_script(id);
        Ok(())
    }

    fn check_resumption(&self, new: &Resumption, by: Principal) -> Result<(), Refusal> {
        check(&new.limits)?;
        self.check_terms(new.run, new.workflow.is_some(), by)?;
        let (id, run, caps) = (new.run, &self[new.run], &self[Owner::Run(new.run)].charter.caps);
        self[Owner::Run(id)].check_has_commits()?;
        let wanted = override_caps(caps, &new.limits.caps);
        let raises =
            wanted.within(caps) != wanted || new.limits.max_agents > Some(run.plan.max_agents);
        if raises && by.is_agent() {
            return Err(Code::Forbidden
                .because("an agent cannot raise a cap")
                .hint("ask the user to"));
        }
        match run.rest {
            Some(Rest::Cancelled(_)) => Err(Code::WrongState
                .because(format!("run {id} was cancelled, which is final"))
                .hint("start a new run; `heeler pause` is the way to stop and go on later")),
            None if new.workflow.is_some() => Err(Code::WrongState
                .because(format!("run {id} is under way, so its script cannot change"))
                .hint(format!("pause it first: heeler pause {id}"))),
            _ => Ok(()),
        }
    }

    /// `crashed`: the last daemon is gone, and this run's replay may be why.
    pub(crate) fn recover_run(&mut self, id: RunId, crashed: bool) {
        if self[id].is_proposed {
            return;
        }
        if self[id].suspicion >= SUSPICION_LIMIT {
            let reason = "the daemon keeps crashing while it replays this script; see its log";
            return self.pause(id, reason.into());
        }
        if crashed {
            self.record_run(id, Event::Replaying(1));
            self.timers.set(Timer::SlowReplay(id), self.now + SLOW_REPLAY.0);
        }
        self.run_mut(id).progress_at = self.now;
        for number in self[id].called.clone() {
            let request = RequestId { run: id, number };
            if let Some(retry_at) = self[request].retry_at {
                self.timers.set(Timer::Retry(request), retry_at);
            }
        }
        self.start_script(id);
    }

    pub(crate) fn note_slow_replay(&mut self, id: RunId) {
        if self.run(id).is_some_and(|run| run.suspicion > 0) {
            self.record_run(id, Event::Replaying(SLOW_REPLAY.1));
        }
    }

    pub(super) fn start_script(&mut self, id: RunId) {
        let script = ScriptId { run: id, nonce: self.random.u64(..) };
        let run = self.run_mut(id);
        run.script = Some(LiveScript { id: script, narrated: 0, overflowed: false });
        let plan = run.plan.clone();
        let mut journal: Vec<_> = run.journal.values().cloned().collect();
        journal.sort_unstable_by_key(|settlement| settlement.order);
        let digest = |(name, profile): (&String, _)| (name.clone(), Digest::of(profile));
        let program = Box::new(Program {
            workflow: plan.workflow.clone(),
            args: plan.args.clone(),
            budget: BudgetView { total: plan.first_token_cap, spent: 0 },
            max_entries: if plan.max_agents > DEFAULT_MAX_AGENTS {
                LIFTED_MAX_ENTRIES
            } else {
                DEFAULT_MAX_ENTRIES
            },
            agent_types: plan.agent_types.iter().map(digest).collect(),
        });
        self.effect(Effect::StartScript { script, program, journal });
        self.timers.clear(Timer::Unwatched(id));
        if plan.tied {
            self.timers.set(Timer::Unwatched(id), self.now + FIRST_CLIENT_GRACE);
        }
        self.watch_time_cap(id);
        self.may_admit = true;
    }

    pub(crate) fn note_watched(&mut self, id: RunId, watched: bool) {
        self.timers.clear(Timer::Unwatched(id));
        if !watched && self.run(id).is_some_and(|run| run.plan.tied && run.is_under_way()) {
            self.timers.set(Timer::Unwatched(id), self.now + CLIENT_GRACE);
        }
    }
}

fn override_caps(old: &Caps, new: &Caps) -> Caps {
    Caps {
        cost: new.cost.or(old.cost),
        tokens: new.tokens.or(old.tokens),
        time: new.time.or(old.time),
    }
}

fn check(limits: &Limits) -> Result<(), Refusal> {
    if [limits.concurrency, limits.max_agents].contains(&Some(0)) {
        let refusal = Code::BadInput.because("with a limit of 0 agents no request could run");
        return Err(refusal.hint("give 1 or more"));
    }
    Ok(())
}
