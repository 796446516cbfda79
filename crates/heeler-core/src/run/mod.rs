//! Runs: one execution of a workflow script each.
//!
//! This file holds a run's state. The transitions are in the files beside it.

mod admit;
mod answer;
mod call;
mod claimant;
mod end;
mod event;
mod export;
mod lease;
mod offer;
mod page;
pub(crate) mod prompt;
mod proposal;
mod request;
mod retry;
mod show;
mod start;
mod view;
pub mod worker;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub use crate::id::Claim;
pub use event::Event;
pub use lease::Lease;
pub use request::Outcome;
pub(crate) use request::Request;
pub use start::{NewRun, Resumption};
pub use view::*;

use crate::Core;
use crate::agent::AgentTypes;
use crate::authority::{Conversation, Principal};
use crate::budget::Spend;
use crate::id::{AskId, Owner, RequestId, RunId};
use crate::json::{self, Json};
use crate::oversight::looping::Detector;
use crate::script::{BudgetView, Items, Key, Settlement, Workflow};
use crate::time::{Stopwatch, Time};
use crate::upkeep::Unfinished;
use crate::usage::Caps;

/// What a run executes.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    pub workflow: Workflow,
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "json::present")]
    pub args: Option<Json>,
    /// For requests that name none.
    pub agent: String,
    pub agent_types: AgentTypes,
    pub concurrency: Option<u32>,
    pub max_agents: u32,
    /// The run is cancelled once no client watches it.
    pub tied: bool,
    /// The token cap when the run first started, which is what a replay must read.
    pub first_token_cap: Option<u64>,
    pub conversation: Option<Conversation>,
}

/// Why a run is not under way.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Rest {
    PausedBy(Principal),
    /// By heeler, for this reason.
    Paused(String),
    Finished(Json),
    Failed(String),
    Cancelled(String),
}

/// One start of a run's script. What an earlier one still says is ignored.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct ScriptId {
    pub run: RunId,
    nonce: u64,
}

/// What a call of the script became.
#[derive(Debug, Clone, Copy)]
enum Pending {
    Request(u32),
    Sleep { until: Time },
    Gate(AskId),
}

#[derive(Debug)]
pub struct Run {
    pub(crate) id: RunId,
    pub(crate) plan: Arc<Plan>,
    rest: Option<Rest>,
    rested_at: Time,
    /// Nobody has approved its start yet.
    is_proposed: bool,
    pub(crate) clock: Stopwatch,
    /// Counts resumes. Only what the newest pass has called for is shown, and is worked on.
    pass: u32,
    /// Of every pass, by number from 1.
    requests: Vec<Request>,
    /// This pass's requests, in the order of their calls.
    called: Vec<u32>,
    called_by_phase: HashMap<Option<String>, Vec<u32>>,
    calls: HashMap<Key, Pending>,
    journal: HashMap<Key, Settlement>,
    /// Settlements that are a nested workflow's text.
    loads: Vec<Key>,
    settlements: u64,
    /// Requests that are ready for a claim, by agent.
    queues: BTreeMap<Arc<str>, BTreeSet<u32>>,
    /// Requests that the daemon's own pool holds, and those that other runners do.
    claimed_here: BTreeSet<u32>,
    leased: BTreeSet<u32>,
    pub(crate) counts: Counts,
    phases: Vec<PhaseView>,
    phase: Option<String>,
    items: Items,
    lines: Vec<Line>,
    /// Which lines came from the script, and how many of them this pass has given.
    narration: Vec<usize>,
    narrated: usize,
    last_log: Option<usize>,
    /// The sum and number of answered requests' spending.
    pub(crate) measured: (Spend, u64),
    pub(crate) measured_agents: BTreeSet<String>,
    /// The highest budget threshold told, and of which caps.
    pub(crate) told: Option<(Caps, u32)>,
    models: BTreeSet<String>,
    /// Watches the commands of each item whose last one failed. No event holds this.
    pub(crate) failing: BTreeMap<Option<(u32, u32)>, Detector>,
    /// Grows with each replay that the daemon did not survive.
    suspicion: u32,
    /// What only the running script knows.
    script: Option<LiveScript>,
    pub(crate) progress_at: Time,
    /// When it last got a claim, counted in claims of all runs.
    served: u64,
}

#[derive(Debug)]
struct LiveScript {
    id: ScriptId,
    narrated: usize,
    /// It has made more requests than `max_agents` allows.
    overflowed: bool,
}

impl Run {
    pub(crate) fn new(id: RunId, plan: &Arc<Plan>, at: Time) -> Self {
        let mut run = Self {
            id,
            plan: plan.clone(),
            rest: None,
            rested_at: Time::default(),
            is_proposed: false,
            clock: Stopwatch::default(),
            pass: 0,
            requests: Vec::new(),
            called: Vec::new(),
            called_by_phase: HashMap::new(),
            calls: HashMap::new(),
            journal: HashMap::new(),
            loads: Vec::new(),
            settlements: 0,
            queues: BTreeMap::new(),
            claimed_here: BTreeSet::new(),
            leased: BTreeSet::new(),
            counts: Counts::default(),
            phases: Vec::new(),
            phase: None,
            items: Items::default(),
            lines: Vec::new(),
            narration: Vec::new(),
            narrated: 0,
            last_log: None,
            measured: Default::default(),
            measured_agents: BTreeSet::new(),
            told: None,
            models: BTreeSet::new(),
            failing: BTreeMap::new(),
            suspicion: 0,
            script: None,
            progress_at: at,
            served: 0,
        };
        run.begin_pass(at);
        run
    }

    pub(crate) fn is_under_way(&self) -> bool {
        self.rest.is_none()
    }

    pub(crate) fn is_busy(&self) -> bool {
        self.is_under_way() || self.claimed().next().is_some()
    }

    fn claimed(&self) -> impl Iterator<Item = RequestId> {
        let here = self.claimed_here.iter().map(|&number| RequestId { run: self.id, number });
        here.chain(self.leased_requests())
    }

    pub(crate) fn request(&self, number: u32) -> &Request {
        &self.requests[number as usize - 1]
    }

    pub(crate) fn request_of(&self, key: Key) -> Option<u32> {
        if let Pending::Request(number) = self.calls.get(&key)? { Some(*number) } else { None }
    }

    pub(crate) fn has_request(&self, number: u32) -> bool {
        (1..=self.requests.len()).contains(&(number as usize))
    }

    /// The script waits for this request, or will on a resume.
    pub(crate) fn awaits(&self, number: u32) -> bool {
        let request = self.request(number);
        !self.is_over() && request.pass == self.pass && request.outcome.is_none()
    }

    pub(crate) fn requests_made(&self) -> u32 {
        self.requests.len() as u32
    }

    /// No further attempt at this request comes, unless a person asks for one.
    pub(crate) fn is_through_with(&self, number: u32) -> bool {
        let request = self.request(number);
        self.is_over() || request.outcome.is_some() || request.conclusion.is_some()
    }

    /// `None` for a request that this pass has not called for.
    pub(crate) fn has_answered(&self, number: u32) -> Option<bool> {
        let request = self.request(number);
        (request.pass == self.pass).then(|| request.outcome == Some(request::Outcome::Done))
    }

    pub(crate) fn unfinished(&self) -> Option<Unfinished> {
        match &self.rest {
            None => Some(Unfinished::Live),
            Some(Rest::Paused(_) | Rest::PausedBy(_)) => Some(Unfinished::Paused),
            Some(Rest::Failed(_)) => Some(Unfinished::Failed),
            Some(Rest::Finished(_)) => (self.counts.failed > 0).then_some(Unfinished::Failed),
            Some(Rest::Cancelled(_)) => None,
        }
    }

    pub(crate) fn is_over(&self) -> bool {
        !matches!(self.rest, None | Some(Rest::Paused(_) | Rest::PausedBy(_)))
    }
}

impl Core {
    pub(crate) fn record_run(&mut self, run: RunId, event: Event) {
        self.record(Owner::Run(run), event);
    }

    pub(crate) fn log(&mut self, run: RunId, kind: LineKind, text: String) {
        self.record_run(run, Event::Logged(kind, text));
    }

    /// The next settlement of a run, with what its script's `budget` reads from then on.
    fn settlement(&self, run: RunId, key: Key, outcome: Result<Json, String>) -> Settlement {
        let work = &self[Owner::Run(run)];
        let budget = BudgetView { total: work.charter.caps.tokens, spent: work.spent.tokens };
        Settlement {
            key,
            order: self[run].settlements + 1,
            outcome,
            wrote: false,
            head: None,
            budget,
        }
    }
}
