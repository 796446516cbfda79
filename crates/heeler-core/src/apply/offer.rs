//! Offering a change, and landing or discarding it.

use super::{ApplyState, ApplyView, Change, Event, Landing, Outcome, SHORT_HASH};
use crate::Core;
use crate::ask::{Blocked, Closure, Subject, Verdict};
use crate::authority::Principal;
use crate::id::{Owner, SessionId};
use crate::refusal::{Code, Refusal};
use crate::text;
use crate::work::{self, Work};
use crate::worktree::{self, Patch, Task};

impl Core {
    fn record_apply(&mut self, owner: Owner, event: Event) {
        self.record_worktrees(owner, worktree::Event::Apply(event));
    }

    pub(crate) fn tend_apply(&mut self, owner: Owner) {
        let work = &self[owner];
        let task = match &work.worktrees.apply.landing {
            _ if work.worktrees.is_running => None,
            Some(landing) => Some(Task::Apply {
                landing: landing.clone(),
                is_resumed: !work.worktrees.apply.is_own,
            }),
            None => work
                .is_due_to_combine()
                .then(|| Task::Combine { remove: work.vacant_slots(), patches: work.patches() }),
        };
        if work.worktrees.is_uncombined && work.run.is_some() {
            self.withdraw(owner, |blocks| *blocks == Blocked::Apply);
        }
        if let Some(task) = task {
            let worktrees = &mut self.work_mut(owner).worktrees;
            (worktrees.is_running, worktrees.is_overtaken) = (true, false);
            self.give_task(owner, task);
        }
    }

    pub(crate) fn take_combined(&mut self, owner: Owner, result: Result<Option<Change>, Refusal>) {
        let worktrees = &mut self.work_mut(owner).worktrees;
        if !std::mem::take(&mut worktrees.is_running) || worktrees.is_overtaken {
            return;
        }
        let before = worktrees.apply.offer.as_ref().map(|offer| offer.hash);
        self.record_apply(owner, Event::Combined(result.map_err(|it| it.in_full())));
        let work = &self[owner];
        if work.run.is_some() || work.worktrees.apply.offer.as_ref().map(|it| it.hash) != before {
            self.ask_to_apply(owner);
        }
    }

    fn ask_to_apply(&mut self, owner: Owner) {
        self.withdraw(owner, |blocks| *blocks == Blocked::Apply);
        let apply = &self[owner].worktrees.apply;
        let is_applied = matches!(apply.tried, Some((_, Outcome::Applied)));
        if let Some(offer) = apply.offer.clone().filter(|_| !is_applied) {
            self.open_ask(owner, Blocked::Apply, Subject::Apply(offer), None);
        }
    }

    pub(crate) fn apply_reviewed(
        &mut self,
        owner: Owner,
        change: Change,
        hash: &str,
        branch: Option<String>,
        by: Principal,
    ) -> Result<(), Refusal> {
        let hash = hash.trim().to_lowercase();
        if hash.len() < SHORT_HASH || !change.hash.to_string().starts_with(&hash) {
            return Err(Code::BindingMismatch
                .because(format!("that is not the hash of the changes of {owner}"))
                .hint(format!("review them again: heeler diff {owner}")));
        }
        self.check_can_land(owner, &change)?;
        self.audit(by, "apply", owner.to_string(), None, &change.hash.to_string());
        for ask in self.open_asks_where(owner, |ask| ask.blocks == Blocked::Apply) {
            let closure = Closure::Decided(Verdict::Approve, by);
            self.record(owner, work::Event::AskClosed(ask, closure));
        }
        self.land(owner, change, branch);
        Ok(())
    }

    pub(crate) fn check_can_land(&self, owner: Owner, change: &Change) -> Result<(), Refusal> {
        self.check_at_rest(owner)?;
        if change.conflicts.is_empty() { Ok(()) } else { change.overlap().check(owner) }
    }

    fn check_at_rest(&self, owner: Owner) -> Result<(), Refusal> {
        let work = &self[owner];
        work.check_not_expired()?;
        if work.run.as_ref().is_some_and(|run| !run.is_over()) {
            let refusal = Code::WrongState.because(format!("run {owner} has not ended"));
            return Err(refusal.hint(format!("let it finish, or end it: heeler cancel {owner}")));
        }
        if work.awaits_git() {
            let refusal = Code::WrongState.because(format!("git is still at work for {owner}"));
            return Err(refusal.hint("try again"));
        }
        Ok(())
    }

    pub(crate) fn land(&mut self, owner: Owner, change: Change, branch: Option<String>) {
        let after = self[owner].worktrees.apply.in_checkout.clone();
        let after = after.filter(|commit| *commit != change.commit);
        self.record_apply(owner, Event::Began(Landing { change, branch, after }));
        self.work_mut(owner).worktrees.apply.is_own = true;
    }

    pub(crate) fn take_applied(&mut self, owner: Owner, outcome: Outcome) {
        let worktrees = &mut self.work_mut(owner).worktrees;
        if worktrees.apply.landing.is_some() && std::mem::take(&mut worktrees.is_running) {
            self.record_apply(owner, Event::Ended(outcome));
            self.ask_to_apply(owner);
        }
    }

    pub(crate) fn discard(&mut self, owner: Owner, by: Principal) -> Result<(), Refusal> {
        self[owner].charter.isolation.base()?;
        self.check_at_rest(owner)?;
        if self[owner].worktrees.has_leases() {
            let refusal = Code::WrongState.because(format!("a session of {owner} still runs"));
            return Err(refusal.hint("end it first, with `heeler stop`"));
        }
        self.audit(by, "discard", owner.to_string(), None, "");
        self.withdraw(owner, |blocks| *blocks == Blocked::Apply);
        self.record_apply(owner, Event::Discarded);
        Ok(())
    }
}

impl Work {
    /// Those that the latest pass over the script called for.
    pub fn patches(&self) -> Vec<Patch> {
        let patch =
            |(&session, (from, to)): (&SessionId, &(worktree::Commit, worktree::Commit))| {
                let finished = match self.run.as_ref().zip(session.request()) {
                    Some((run, request)) => run.has_answered(request.number)?,
                    None => true,
                };
                let name = self.sessions.get(&session)?.name.clone();
                Some(Patch { session, name, from: from.clone(), to: to.clone(), finished })
            };
        self.worktrees.patches.iter().filter_map(patch).collect()
    }

    pub fn apply_view(&self) -> Option<ApplyView> {
        self.worktrees.apply.view().filter(|_| self.run.as_ref().is_none_or(|run| run.is_over()))
    }

    /// Its patches are all committed, or its run goes on, and no apply is under way.
    pub fn is_reviewable(&self) -> bool {
        !self.awaits_git() || self.run.as_ref().is_some_and(|run| run.is_under_way())
    }

    pub(crate) fn check_has_commits(&self) -> Result<(), Refusal> {
        if self.worktrees.apply.is_discarded {
            let cause = format!("the worktrees of {} were discarded, which is final", self.owner);
            return Err(Code::WrongState.because(cause).hint("start anew"));
        }
        self.check_not_expired()
    }

    pub fn check_not_expired(&self) -> Result<(), Refusal> {
        if self.upkeep.is_some() && !self.worktrees.apply.is_discarded {
            let cause = format!("the commits of {} were deleted, past their retention", self.owner);
            return Err(Code::WrongState.because(cause).hint("start anew"));
        }
        Ok(())
    }
}

impl ApplyView {
    /// Refuses with the reason, if nothing could be applied.
    pub fn check(&self, owner: Owner) -> Result<(), Refusal> {
        let error = self.error.as_deref().unwrap_or_default();
        match self.state {
            ApplyState::NeedsReview => {
                let files = text::visible(&self.conflicts.join(", "));
                Err(Code::WrongState
                    .because(format!("nothing was applied, as it needs review: {error}: {files}"))
                    .hint(format!(
                        "leave requests out with `heeler diff {owner} --without REQUEST`, or have \
                         an agent resolve it with `heeler apply {owner} --resolve`"
                    )))
            }
            ApplyState::Failed => Err(Code::WrongState
                .because(format!("nothing was applied: {error}"))
                .hint("mend that and apply again, or land it with --branch")),
            ApplyState::AwaitingApproval | ApplyState::Running | ApplyState::Applied => Ok(()),
        }
    }
}
