//! A lease's course: the directory is prepared, worked in, committed and given up.
//!
//! What is due follows from state alone, so recovery has nothing of its own to do.

use super::state::{Lease, Vacancy};
use super::{Basis, Committed, Done, Event, Preparation, Prepared, Task};
use crate::Core;
use crate::agent::FailureClass;
use crate::batch::Effect;
use crate::id::{Owner, SessionId};
use crate::refusal::Refusal;
use crate::run::LineKind;
use crate::session::Note;
use crate::text;
use crate::work::Work;

impl Core {
    pub(crate) fn tend_worktrees(&mut self, owner: Owner) {
        if self[owner].worktrees.leased == 0 {
            return;
        }
        let holders: Vec<_> = self[owner].worktrees.leases.keys().copied().collect();
        holders.into_iter().for_each(|session| self.tend_lease(session));
        self.tend_setup(owner);
        self.tend_apply(owner);
    }

    fn tend_lease(&mut self, id: SessionId) {
        let work = &self[id.owner()];
        let (lease, is_done) = (&work.worktrees.leases[&id], work.is_done_with_directory(id));
        let is_wanted = self[id].stay.is_some() && self[id].ending.is_none();
        let is_between_turns = id.request().is_none() && self[id].turn().is_none();
        match (&lease.start, lease.is_running) {
            (None, true) if !is_wanted => self.give_task(id.owner(), Task::Abandon(lease.slot)),
            (_, true) => {}
            (None, false) if !is_wanted => self.vacate(id, Some(Vacancy { heir: None })),
            (None, false) => self.prepare(id),
            (Some(start), false) if lease.is_ahead && (is_done || is_between_turns) => {
                let parent = work.worktrees.patches.get(&id).map_or(start, |(_, to)| to).clone();
                let message = self.commit_message(id);
                let task = Task::Commit { session: id, slot: lease.slot, parent, message };
                self.give_task(id.owner(), task);
                self.edit_lease(id, |lease| (lease.is_running, lease.is_ahead) = (true, false));
            }
            (Some(_), false) if is_done => {
                let heir = id.request().filter(|_| lease.has_ignored).map(|it| self.heir_of(it));
                self.vacate(id, (!lease.must_stay).then_some(Vacancy { heir }));
            }
            (Some(_), false) => {}
        }
    }

    fn prepare(&mut self, id: SessionId) {
        let work = &self[id.owner()];
        let (worktrees, lease) = (&work.worktrees, &work.worktrees.leases[&id]);
        // While patches are combined, directories are removed.
        let Some(setup) = self.setup_in_force(id.owner()).filter(|_| !worktrees.is_running) else {
            return;
        };
        let basis = match (worktrees.patches.get(&id), id.request()) {
            (Some((_, left)), _) => vec![Basis::Commit(left.clone())],
            (None, Some(request)) => worktrees.basis(&self[request].call.heads),
            (None, None) => Vec::new(),
        };
        let setup = (!lease.keeps_ignored).then_some(setup);
        let (slot, lease) = (lease.slot, lease.number);
        let task = match self[id].runner {
            Some(_) => Task::Pack(id, basis),
            None => Task::Prepare(Preparation { session: id, slot, lease, basis, setup }),
        };
        self.give_task(id.owner(), task);
        self.edit_lease(id, |lease| lease.is_running = true);
    }

    pub(crate) fn commit_message(&self, id: SessionId) -> String {
        format!("{} ({id})", self[id].name)
    }

    pub(super) fn vacate(&mut self, id: SessionId, vacancy: Option<Vacancy>) {
        self.record_worktrees(id.owner(), Event::Vacated(id, vacancy));
        if let Some(request) = id.request() {
            self.settle_concluded(request);
        }
    }

    pub(crate) fn give_task(&mut self, owner: Owner, task: Task) {
        if let Ok(base) = self[owner].charter.isolation.base().cloned() {
            self.effect(Effect::Git(base, task));
        }
    }

    fn edit_lease(&mut self, id: SessionId, edit: impl FnOnce(&mut Lease)) {
        self.work_mut(id.owner()).worktrees.leases.entry(id).and_modify(edit);
    }

    pub(crate) fn take_done(&mut self, owner: Owner, done: Done) {
        let Some(work) = self.work(owner) else { return };
        let awaits = |id: &SessionId, prepared: bool| {
            let lease = work.worktrees.leases.get(id);
            lease.is_some_and(|it| it.is_running && it.start.is_some() == prepared)
        };
        match done {
            Done::Prepare(id, result) if awaits(&id, false) => self.take_prepared(id, result),
            Done::Commit(id, result) if awaits(&id, true) => self.take_committed(id, result),
            Done::Prepare(..) | Done::Commit(..) => {}
            Done::Combine(result) => self.take_combined(owner, result),
            Done::Apply(outcome) => self.take_applied(owner, outcome),
        }
        self.redraw(owner);
        self.may_admit = true;
    }

    fn take_prepared(&mut self, id: SessionId, result: Result<Prepared, Refusal>) {
        self.edit_lease(id, |lease| lease.is_running = false);
        let Prepared { start, conflicts } = match result {
            Ok(prepared) => prepared,
            Err(refusal) => {
                let cause = format!("its worktree cannot be prepared: {}", refusal.in_full());
                return self.fail_attempt(id, FailureClass::Refused.because(cause));
            }
        };
        self.record_worktrees(id.owner(), Event::Prepared(id, start));
        if !conflicts.is_empty() {
            let files = text::visible(&conflicts.join(", "));
            self.tell_of_worktree(id, format!("starts with conflict markers in {files}"));
        }
        if self[id].ending.is_none() {
            self.session_mut(id).active_at = self.now;
            self[id].standing_orders().into_iter().for_each(|order| self.order(id, order));
            self.watch_session(id);
        }
    }

    fn take_committed(&mut self, id: SessionId, result: Result<Committed, Refusal>) {
        self.edit_lease(id, |lease| lease.is_running = false);
        let directory = self[id].spec.as_ref().map(|spec| spec.directory.display().to_string());
        let directory = directory.unwrap_or_default();
        match result {
            Ok(Committed { commit, has_ignored, left }) => {
                let must_stay = !left.is_empty();
                self.edit_lease(id, |it| (it.has_ignored, it.must_stay) = (has_ignored, must_stay));
                if must_stay {
                    let names = text::visible(&left.join(", "));
                    let what =
                        format!("has changes in the submodule {names}, which apply leaves out");
                    self.tell_of_worktree(id, format!("{what}; they stay in {directory}"));
                }
                if let Some(commit) = commit {
                    self.record_worktrees(id.owner(), Event::Committed(id, commit));
                }
            }
            Err(refusal) => {
                let cause = format!("its changes stay in {directory}: {refusal}");
                self.tell_of_worktree(id, format!("cannot be committed, so {cause}"));
                if self[id.owner()].is_done_with_directory(id) {
                    if let Some(it) = id.request() {
                        self.overrule(it, cause.clone());
                    }
                    self.vacate(id, None);
                }
            }
        }
    }

    fn tell_of_worktree(&mut self, id: SessionId, what: String) {
        if let Some(request) = id.request() {
            self.log(request.run, LineKind::Note, format!("{} {what}", self[id].name));
        }
        self.note(id, Note::Said(format!("the worktree {what}")));
    }
}

impl Work {
    /// No attempt is under way or still to come.
    fn is_done_with_directory(&self, id: SessionId) -> bool {
        let run = self.run.as_ref().zip(id.request());
        self.sessions.get(&id).is_none_or(|session| !session.is_running())
            && run.is_none_or(|(run, request)| run.is_through_with(request.number))
    }

    /// Git has work to do for it, or is about to.
    pub(crate) fn awaits_git(&self) -> bool {
        let is_due = |(id, lease): (&SessionId, &Lease)| {
            lease.is_running || self.is_done_with_directory(*id)
        };
        self.worktrees.is_running
            || self.worktrees.apply.landing.is_some()
            || self.is_due_to_combine()
            || self.worktrees.leases.iter().any(is_due)
    }

    pub(crate) fn is_due_to_combine(&self) -> bool {
        let is_unsettled = |(id, lease): (&SessionId, &Lease)| {
            lease.is_running
                || self.is_done_with_directory(*id)
                || self.sessions.get(id).is_some_and(|it| it.turn().is_some())
        };
        self.worktrees.is_uncombined
            && self.run.as_ref().is_none_or(|run| run.is_over() && !run.is_busy())
            && !self.worktrees.leases.iter().any(is_unsettled)
    }

    pub(crate) fn vacant_slots(&self) -> Vec<u32> {
        self.worktrees.vacancies.keys().copied().collect()
    }
}
