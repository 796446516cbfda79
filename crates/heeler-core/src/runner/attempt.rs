//! An attempt that a runner holds: orders out, news in, and the claim that decides whose word counts.

use std::sync::Arc;

use super::{Assignment, Dispatch, Instruction, News, Placement, Reply, RunnerId};
use crate::Core;
use crate::agent::{Attempt, FailureClass, Order, Report};
use crate::authority::Principal;
use crate::id::{RequestId, SessionId};
use crate::refusal::{Code, Refusal};
use crate::run::{Claim, Lease};
use crate::session::{self, Note};
use crate::worktree::{self, Base, Commit};

/// What a runner's changes become a commit with.
pub struct Footing {
    pub base: Arc<Base>,
    pub parent: Commit,
    pub message: String,
}

impl Core {
    /// The runner of a session's newest attempt, unless that was on this machine.
    pub(crate) fn runner_at(&self, id: SessionId) -> Option<RunnerId> {
        match self.newest_lease(id)? {
            Lease { runner, holder: Principal::Runner(life), .. } => {
                Some(RunnerId { name: runner.clone(), life: *life })
            }
            _ => None,
        }
    }

    fn newest_lease(&self, id: SessionId) -> Option<&Lease> {
        self[id.request().filter(|it| self.has_request(*it))?].lease.as_deref()
    }

    fn newest_claim(&self, request: RequestId) -> Claim {
        Claim { request, number: self[request].claims }
    }

    fn holder_of(&self, attempt: Attempt) -> Option<RunnerId> {
        self.session(attempt.session).filter(|it| it.attempt() == Some(attempt))?;
        self.runner_at(attempt.session)
    }

    pub(crate) fn order_runner(&mut self, runner: RunnerId, attempt: Attempt, order: Order) {
        let id = attempt.session;
        let instruction = match (order, self.newest_lease(id)) {
            (Order::Open(spec), Some(lease)) => {
                let assignment = Assignment { spec, lease: lease.length, source: self.source(id) };
                Instruction::Open(attempt, Box::new(assignment))
            }
            (order, _) => Instruction::Order(attempt, order),
        };
        self.dispatch_to_cluster(Dispatch::Instruct(runner, instruction));
    }

    pub(crate) fn renew_attempt(&mut self, id: SessionId) {
        id.request().into_iter().for_each(|request| _ = self.renew(self.newest_claim(request)));
    }

    pub(super) fn renew_for(&mut self, runner: &RunnerId, held: Vec<Attempt>) -> Reply {
        let is_own = |attempt: &Attempt| self.holder_of(*attempt).as_ref() == Some(runner);
        let (own, void): (Vec<_>, _) = held.into_iter().partition(is_own);
        own.into_iter().for_each(|attempt| self.renew_attempt(attempt.session));
        Reply::Renewed { void }
    }

    /// What it held before it started again ended with it.
    pub(super) fn expire_earlier_lives(&mut self, runner: &RunnerId) {
        let is_earlier = |it: RunnerId| it.name == runner.name && it.life != runner.life;
        let sessions = self.open_sessions().map(|session| session.id);
        let lost = sessions.filter(|id| self.runner_at(*id).is_some_and(is_earlier));
        for request in lost.filter_map(SessionId::request).collect::<Vec<_>>() {
            self.expire_lease(request);
        }
    }

    /// Only the runner that had a conversation can go on with it.
    pub(crate) fn check_runner_stays(&self, id: SessionId) -> Result<(), Refusal> {
        let Some(had) = self.runner_at(id) else { return Ok(()) };
        if self.present().any(|(it, _)| it.name == had.name && *it != had) {
            let cause = format!("runner {} has started again since it had {id}", had.name);
            return Err(Code::WrongState.because(cause).hint("start a new run"));
        }
        Ok(())
    }

    /// Its silence is the daemon's own doing, so neither its claim nor its patience runs out.
    pub(crate) fn is_out_of_reach(&self, id: SessionId) -> bool {
        let is_remote = |it: &session::Session| it.runner.is_some() && it.takes_turns();
        self.cluster.outage.is_some() && self.session(id).is_some_and(is_remote)
    }

    /// An outage may have lost orders, so they are given again at its end.
    pub(super) fn follow_outage(&mut self, id: SessionId) {
        if self.cluster.outage.is_none() {
            self.session_mut(id).active_at = self.now;
            self.renew_attempt(id);
            self[id].standing_orders().into_iter().for_each(|order| self.order(id, order));
        }
        self.watch_session(id);
    }

    /// `None` unless the runner holds the attempt, and that has a worktree.
    pub fn footing(&self, runner: &RunnerId, attempt: Attempt) -> Option<Footing> {
        let id = attempt.session;
        self.holder_of(attempt).filter(|holder| holder == runner)?;
        Some(Footing {
            base: self[id.owner()].charter.isolation.base().ok()?.clone(),
            parent: self.source(id)?.start,
            message: self.commit_message(id),
        })
    }

    pub(super) fn take_news(&mut self, runner: &RunnerId, attempt: Attempt, news: News<Commit>) {
        let id = attempt.session;
        match self.holder_of(attempt) {
            // Its claim has run out, or this has come before.
            None => return,
            Some(holder) if holder != *runner => {
                return self.set_aside(runner, format!("the claim on {id} is another runner's"));
            }
            Some(_) => {}
        }
        match news {
            News::Placed(placement) => self.take_placement(runner, id, placement),
            News::Changed(Ok(commit)) => self.take_changes(id, commit),
            News::Changed(Err(why)) => {
                let cause = format!("its changes on runner {} cannot be had: {why}", runner.name);
                self.fail_attempt(id, FailureClass::Transient.because(cause));
            }
            News::Report { position, events } => {
                let report = Report { attempt, position, events };
                self.dispatch_to_cluster(Dispatch::Transcribe(report.clone()));
                self.take_report(report);
            }
        }
    }

    fn take_placement(&mut self, runner: &RunnerId, id: SessionId, placement: Placement) {
        if self[id].stay.as_ref().is_some_and(|stay| stay.is_placed) {
            return;
        }
        let mut note = format!("on runner {}", runner.name);
        if self[id].spec.as_ref().is_some_and(|spec| placement.mode < spec.mode) {
            note += &format!(", which allows no more than `{}`", placement.mode);
        }
        if placement.skipped_setup {
            note += ", without the worktree's set-up";
        }
        self.note(id, Note::Said(note));
        self.record_session(id, session::Event::Placed(placement));
    }

    fn take_changes(&mut self, id: SessionId, commit: Commit) {
        if self[id.owner()].worktrees.patches.get(&id).is_none_or(|(_, to)| *to != commit) {
            self.record_worktrees(id.owner(), worktree::Event::Committed(id, commit));
        }
    }
}
