//! What can happen to a run, and what each does to its state.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::request::{Conclusion, Outcome, Release};
use super::worker::Account;
use super::{Counts, Lease, Line, LineKind, Pending, PhaseView, Plan, Request, Rest, Run};
use crate::budget::Spend;
use crate::id::AskId;
use crate::script::{AgentCall, Items, Key, Settlement};
use crate::time::{Millis, Time};
use crate::usage::Caps;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    Started(Arc<Plan>),
    /// Its script waits until a person has `Approved` it.
    Proposed,
    Approved,
    /// New limits for a run under way.
    Replanned(Arc<Plan>),
    /// Begins a new pass. With `edited`, nested workflows are read again.
    Resumed {
        plan: Arc<Plan>,
        edited: bool,
    },
    Rested(Rest),
    /// Adds to the suspicion that the replay crashes the daemon; `Replayed` clears it.
    Replaying(u32),
    Replayed,

    Requested {
        key: Key,
        call: Arc<AgentCall>,
    },
    /// This pass has called for a request of an earlier one.
    Recalled {
        request: u32,
        call: Option<Arc<AgentCall>>,
    },
    /// By the daemon's own pool.
    Claimed(u32),
    Leased(u32, Lease),
    /// Its lease has a new length.
    Extended(u32, Millis),
    Accounted(u32, Account),
    Corrected(u32),
    Denied(u32),
    Released(u32, Release),
    BackoffEnded(u32),
    Concluded(u32, Conclusion),
    Settled {
        settlement: Settlement,
        outcome: Outcome,
    },

    SleepBegan {
        key: Key,
        until: Time,
    },
    GateOpened {
        key: Key,
        ask: AskId,
    },
    Loaded(Key),

    /// A line from the script, and one from heeler.
    Narrated(LineKind, String),
    Logged(LineKind, String),
    Items(Items),
    Measured {
        agent: String,
        spent: Spend,
    },
    Told {
        caps: Caps,
        threshold: u32,
    },
    ModelUsed(String),
}

impl Run {
    pub(crate) fn apply(&mut self, event: &Event, at: Time) {
        match event {
            Event::Started(plan) | Event::Replanned(plan) => self.plan = plan.clone(),
            Event::Proposed => {
                self.is_proposed = true;
                self.clock.set_running(false, at);
            }
            Event::Approved => {
                (self.is_proposed, self.progress_at) = (false, at);
                self.clock.set_running(self.rest.is_none(), at);
            }
            Event::Resumed { plan, edited } => {
                self.plan = plan.clone();
                self.forget_for_resume(*edited);
                self.begin_pass(at);
            }
            Event::Rested(rest) => {
                self.rested_at = at;
                (self.rest, self.script, self.suspicion) = (Some(rest.clone()), None, 0);
                self.clock.set_running(false, at);
            }
            Event::Replaying(suspicion) => self.suspicion += suspicion,
            Event::Replayed => self.suspicion = 0,
            Event::Requested { key, call } => {
                self.requests.push(Request::new(*key, call, &self.plan.agent, at));
                let number = self.requests.len() as u32;
                self.calls.insert(*key, Pending::Request(number));
                self.enlist(number, None, at);
            }
            Event::Recalled { request, call } => self.enlist(*request, call.as_ref(), at),
            Event::Claimed(number) => self.edit(*number, |request| request.claim(None, at)),
            Event::Leased(number, lease) => self.edit(*number, |it| it.claim(Some(lease), at)),
            Event::Extended(number, length) => self.edit(*number, |request| {
                request.lease.iter_mut().for_each(|lease| lease.length = *length);
            }),
            Event::Accounted(number, account) => self.edit(*number, |it| it.account(*account)),
            Event::Corrected(number) => self.edit(*number, Request::correct),
            Event::Denied(number) => self.edit(*number, |request| request.denied = true),
            Event::Released(number, release) => self.edit(*number, |it| it.release(release, at)),
            Event::Concluded(number, how) => self.edit(*number, |request| request.conclude(how)),
            Event::BackoffEnded(number) => self.edit(*number, |request| request.retry_at = None),
            Event::Settled { settlement, outcome } => {
                if let Some(&Pending::Request(number)) = self.calls.get(&settlement.key) {
                    self.edit(number, |request| request.settle(outcome, at));
                }
                (self.settlements, self.progress_at) = (settlement.order, at);
                self.journal.insert(settlement.key, settlement.clone());
            }
            Event::SleepBegan { key, until } => {
                self.calls.insert(*key, Pending::Sleep { until: *until });
            }
            Event::GateOpened { key, ask } => _ = self.calls.insert(*key, Pending::Gate(*ask)),
            Event::Loaded(key) => self.loads.push(*key),
            Event::Narrated(kind, text) => {
                self.narrate(Line { at, kind: kind.clone(), text: text.clone() })
            }
            Event::Logged(kind, text) => {
                self.lines.push(Line { at, kind: kind.clone(), text: text.clone() })
            }
            Event::Items(items) => self.items = *items,
            Event::Measured { agent, spent } => {
                self.measured.0.revise(&Spend::default(), spent);
                self.measured.1 += 1;
                self.measured_agents.insert(agent.clone());
            }
            Event::Told { caps, threshold } => self.told = Some((*caps, *threshold)),
            Event::ModelUsed(model) => _ = self.models.insert(model.clone()),
        }
    }

    pub(super) fn begin_pass(&mut self, at: Time) {
        self.pass += 1;
        (self.rest, self.phase, self.last_log) = (None, None, None);
        (self.counts, self.items, self.narrated) = Default::default();
        self.called.clear();
        self.called_by_phase.clear();
        self.queues.clear();
        self.phases.clear();
        for title in self.plan.clone().workflow.meta.phases.iter() {
            self.phase_mut(title).reached = false;
        }
        self.progress_at = at;
        self.clock.set_running(true, at);
    }

    /// Drops from the journal what a resume tries again.
    fn forget_for_resume(&mut self, edited: bool) {
        // A skip holds through a pause. To resume a run that has ended is to ask for another try.
        let keep_skips = !self.is_over();
        for request in &mut self.requests {
            if request.reopen(keep_skips) {
                self.journal.remove(&request.key);
            }
        }
        self.loads.retain(|key| {
            let keep = !edited && self.journal.get(key).is_some_and(|it| it.outcome.is_ok());
            if !keep {
                self.journal.remove(key);
            }
            keep
        });
    }

    fn enlist(&mut self, number: u32, call: Option<&Arc<AgentCall>>, at: Time) {
        let pass = self.pass;
        self.called.push(number);
        self.edit(number, |request| request.enlist(pass, call, at));
        let phase = self.request(number).call.phase.clone();
        self.called_by_phase.entry(phase).or_default().push(number);
    }

    /// Changes a request, and keeps in step all that is derived from it.
    fn edit(&mut self, number: u32, change: impl FnOnce(&mut Request)) {
        self.tally(number, -1);
        let request = &mut self.requests[number as usize - 1];
        change(request);
        let queue = self.queues.entry(request.agent.clone()).or_default();
        for (set, belongs) in [
            (queue, request.pass == self.pass && request.is_ready()),
            (&mut self.claimed_here, request.claim.is_some() && request.lease.is_none()),
            (&mut self.leased, request.claim.is_some() && request.lease.is_some()),
        ] {
            if belongs {
                set.insert(number);
            } else {
                set.remove(&number);
            }
        }
        self.tally(number, 1);
    }

    fn tally(&mut self, number: u32, sign: i32) {
        let request = self.request(number);
        if request.pass == self.pass {
            let (counts, phase) = (request.counts(), request.call.phase.clone());
            self.counts.add(&counts, sign);
            if let Some(title) = phase {
                self.phase_mut(&title).counts.add(&counts, sign);
            }
        }
    }

    /// Marks the phase as reached, and adds it if `meta` did not list it.
    fn phase_mut(&mut self, title: &str) -> &mut PhaseView {
        let index =
            self.phases.iter().rposition(|phase| phase.title == title).unwrap_or_else(|| {
                self.phases.push(PhaseView {
                    title: title.into(),
                    reached: true,
                    counts: Counts::default(),
                });
                self.phases.len() - 1
            });
        self.phases[index].reached = true;
        &mut self.phases[index]
    }

    /// What an earlier pass said at the same point is not logged again.
    fn narrate(&mut self, line: Line) {
        let said_before = self.narration.get(self.narrated).map(|index| &self.lines[*index]);
        if said_before.is_none_or(|old| (&old.kind, &old.text) != (&line.kind, &line.text)) {
            self.narration.truncate(self.narrated);
            self.narration.push(self.lines.len());
            self.lines.push(line.clone());
        }
        match line.kind {
            LineKind::Phase => {
                self.phase_mut(&line.text);
                self.phase = Some(line.text);
            }
            LineKind::Dropped => self.counts.dropped += 1,
            _ => self.last_log = Some(self.narration[self.narrated]),
        }
        self.narrated += 1;
    }
}

impl Counts {
    fn add(&mut self, other: &Self, sign: i32) {
        for (sum, part) in [
            (&mut self.total, other.total),
            (&mut self.answered, other.answered),
            (&mut self.failed, other.failed),
            (&mut self.denied, other.denied),
            (&mut self.queued, other.queued),
            (&mut self.working, other.working),
            (&mut self.recovered, other.recovered),
            (&mut self.replayed, other.replayed),
        ] {
            *sum = sum.saturating_add_signed(sign * part as i32);
        }
    }
}
