//! Requests: one `agent()` call each. A request waits, is claimed, and is answered or fails.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::worker::Account;
use super::{Counts, Lease, RequestTimes};
use crate::agent::REHEARSAL;
use crate::budget::Spend;
use crate::exec::SHELL;
use crate::json::Json;
use crate::schema::Schema;
use crate::script::{AgentCall, Key};
use crate::time::{Stopwatch, Time};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Done,
    Failed(String),
    /// A person stopped it.
    Skipped,
}

/// How a request ends, and what its script gets.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Conclusion {
    pub given: Result<Json, String>,
    pub outcome: Outcome,
}

/// Why a claim ended without an outcome.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Release {
    /// Through no fault of the request, such as a pause or a rate limit.
    Excused,
    /// The runner is gone.
    Expired,
    /// The next attempt starts from nothing.
    Afresh,
    /// The next attempt gets a process of its own.
    Alone,
    Failed {
        retry_at: Time,
    },
}

#[derive(Debug)]
pub struct Request {
    pub(crate) key: Key,
    pub(crate) call: Arc<AgentCall>,
    pub(crate) agent: Arc<str>,
    /// The newest pass that called for it.
    pub(crate) pass: u32,
    pub(crate) claim: Option<u32>,
    pub(crate) claims: u32,
    /// Of its newest claim, unless that was the daemon's own pool's.
    pub(crate) lease: Option<Box<Lease>>,
    pub(crate) expired_claims: u32,
    pub(crate) last_expired: Option<u32>,
    /// Where a worker's time-out begins.
    pub(crate) timed_from: Time,
    /// What workers have said of it, who have no session to hold that.
    pub(crate) spent: Spend,
    pub(crate) wrote: bool,
    pub(crate) retry_at: Option<Time>,
    pub(crate) outcome: Option<Outcome>,
    /// Held back until its worktree is committed.
    pub(crate) conclusion: Option<Conclusion>,
    pub(crate) corrections: u32,
    pub(crate) denied: bool,
    pub(crate) alone: bool,
    /// Its conversation holds nothing to go on from.
    pub(crate) afresh: bool,
    /// Since it was last opened: failed attempts, and answers that broke the schema.
    pub(crate) failures: u32,
    pub(crate) wrong_answers: u32,
    replayed: bool,
    /// Runs while it waits or is claimed, and starts over with its first claim.
    pub(crate) clock: Stopwatch,
    pub(crate) times: RequestTimes,
}

impl Request {
    pub(crate) fn new(key: Key, call: &Arc<AgentCall>, default_agent: &str, at: Time) -> Self {
        let mut clock = Stopwatch::default();
        clock.set_running(true, at);
        // A rehearsal costs nothing, whichever agents its script names.
        let named = call.agent.as_deref().filter(|_| default_agent != REHEARSAL);
        Self {
            key,
            call: call.clone(),
            agent: call.exec.map(|_| &*SHELL.name).or(named).unwrap_or(default_agent).into(),
            pass: 0,
            claim: None,
            claims: 0,
            lease: None,
            expired_claims: 0,
            last_expired: None,
            timed_from: at,
            spent: Spend::default(),
            wrote: false,
            retry_at: None,
            outcome: None,
            conclusion: None,
            corrections: 0,
            denied: false,
            alone: false,
            afresh: true,
            failures: 0,
            wrong_answers: 0,
            replayed: false,
            clock,
            times: RequestTimes { opened_at: at, claimed_at: None, ended_at: None },
        }
    }

    pub(crate) fn is_ready(&self) -> bool {
        self.is_queued() && self.retry_at.is_none()
    }

    fn is_queued(&self) -> bool {
        self.outcome.is_none() && self.claim.is_none() && self.conclusion.is_none()
    }

    pub(crate) fn conclude(&mut self, conclusion: &Conclusion) {
        (self.claim, self.retry_at, self.conclusion) = (None, None, Some(conclusion.clone()));
    }

    pub(crate) fn enlist(&mut self, pass: u32, call: Option<&Arc<AgentCall>>, at: Time) {
        (self.pass, self.replayed) = (pass, self.outcome == Some(Outcome::Done));
        if let Some(call) = call {
            self.call = call.clone();
        }
        self.clock
            .set_running(self.outcome.is_none() && (self.claims == 0 || self.claim.is_some()), at);
    }

    pub(crate) fn claim(&mut self, lease: Option<&Lease>, at: Time) {
        if self.claims == 0 {
            self.clock = Stopwatch::default();
            self.times.claimed_at = Some(at);
        }
        self.claims += 1;
        self.timed_from = at;
        (self.claim, self.lease) = (Some(self.claims), lease.cloned().map(Box::new));
        self.clock.set_running(true, at);
    }

    pub(crate) fn account(&mut self, account: Account) {
        self.spent.revise(&Spend::default(), &account.into());
        self.wrote |= account.wrote;
    }

    /// The value in an agent's last words, or what is wrong with them.
    pub(crate) fn read_answer(&self, text: &str) -> Result<Json, String> {
        match &self.call.schema {
            Some(schema) => Schema::new(schema).and_then(|schema| schema.accept(text)),
            None if self.call.exec.is_some() => text.parse().map_err(|it| format!("{it}")),
            None => Ok(Json::of(text)),
        }
    }

    pub(crate) fn correct(&mut self) {
        self.corrections += 1;
        self.wrong_answers += 1;
    }

    pub(crate) fn release(&mut self, release: &Release, at: Time) {
        (self.claim, self.afresh) = (None, *release == Release::Afresh);
        self.clock.set_running(false, at);
        match release {
            Release::Excused | Release::Afresh => {}
            Release::Expired => {
                self.expired_claims += 1;
                self.last_expired = Some(self.claims);
            }
            Release::Alone => self.alone = true,
            Release::Failed { retry_at } => {
                self.failures += 1;
                self.retry_at = Some(*retry_at);
            }
        }
    }

    pub(crate) fn settle(&mut self, outcome: &Outcome, at: Time) {
        (self.claim, self.retry_at, self.outcome) = (None, None, Some(outcome.clone()));
        self.conclusion = None;
        self.times.ended_at = Some(at);
        self.clock.set_running(false, at);
    }

    /// Readies it for a resume. True if its outcome no longer stands.
    pub(crate) fn reopen(&mut self, keep_skip: bool) -> bool {
        self.retry_at = None;
        let failed = match self.outcome {
            None | Some(Outcome::Done) => false,
            Some(Outcome::Failed(_)) => true,
            Some(Outcome::Skipped) => !keep_skip,
        };
        if failed {
            (self.outcome, self.afresh, self.denied) = (None, true, false);
            (self.failures, self.wrong_answers, self.times.ended_at) = (0, 0, None);
        }
        failed
    }

    /// What it adds to its run's and its phase's counts.
    pub(crate) fn counts(&self) -> Counts {
        let answered = self.outcome == Some(Outcome::Done);
        let activity = Counts {
            denied: self.denied.into(),
            queued: self.is_queued().into(),
            working: (self.claim.is_some() || self.conclusion.is_some()).into(),
            ..Counts::default()
        };
        if self.call.exec.is_some() {
            return activity;
        }
        Counts {
            total: 1,
            answered: answered.into(),
            failed: (self.outcome.is_some() && !answered).into(),
            recovered: (answered && self.failures > 0).into(),
            replayed: self.replayed.into(),
            ..activity
        }
    }

    pub(crate) fn label(&self) -> String {
        crate::session::name_from(self.call.label.as_deref().unwrap_or(&self.call.prompt))
    }
}

impl Outcome {
    pub(crate) fn is_done(&self) -> bool {
        matches!(self, Self::Done)
    }
}
