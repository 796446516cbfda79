//! Which sessions get a worktree, and which directory each gets.

use super::state::{Heir, Vacancy};
use super::{Event, Head};
use crate::Core;
use crate::agent::{Profile, Protocol, Spec};
use crate::digest::Digest;
use crate::id::{Owner, RequestId, RunId, SessionId};
use crate::work;

/// Directories that wait for their item's next call. Past this many, other items take them.
const MOST_RESERVED: usize = 16;

impl Core {
    pub(crate) fn record_worktrees(&mut self, owner: Owner, event: Event) {
        self.record(owner, work::Event::Worktrees(event));
    }

    pub(crate) fn take_merge(&mut self, run: RunId, id: Digest, heads: Vec<Head>) {
        if !self[Owner::Run(run)].worktrees.knows(&id) {
            self.record_worktrees(Owner::Run(run), Event::Merged(id, heads));
        }
    }

    pub(crate) fn is_isolated(&self, id: SessionId, profile: &Profile) -> bool {
        let call = id.request().map(|request| &self[request].call);
        self[id.owner()].charter.isolation.all
            || profile.worktree
            || call.is_some_and(|call| call.worktree || !call.heads.is_empty())
    }

    /// Moves an attempt into its session's worktree, if that is isolated or on a runner.
    pub(crate) fn isolate(&mut self, id: SessionId, spec: Spec) -> Spec {
        let base = self[id.owner()].charter.isolation.base().cloned();
        let is_isolated = spec.agent.protocol != Protocol::Rehearsal
            && (self.is_remote(id.owner()) || self.is_isolated(id, &spec.profile));
        let Some(base) = base.ok().filter(|_| is_isolated) else { return spec };
        if !self[id.owner()].worktrees.is_held_by(id) {
            let (slot, keeps_ignored) = self.choose_slot(id);
            self.record_worktrees(id.owner(), Event::Leased { session: id, slot, keeps_ignored });
        }
        Spec {
            directory: base.directory(self[id.owner()].worktrees.leases[&id].slot),
            trusted: self.machine.trusts(&base.checkout.root.join(&base.checkout.inner)),
            ..spec
        }
    }

    /// The slot, and whether the session inherits its ignored files.
    fn choose_slot(&self, id: SessionId) -> (u32, bool) {
        let worktrees = &self[id.owner()].worktrees;
        let find = |fits: &dyn Fn(u32, &Vacancy) -> bool| {
            worktrees.vacancies.iter().find(|(slot, it)| fits(**slot, it)).map(|(slot, _)| *slot)
        };
        let inherits = |heir: Heir, request: RequestId| {
            let own = self.heir_of(request);
            (heir.item, heir.pass) == (own.item, own.pass) && request.number > heir.after_request
        };
        let inherited =
            find(&|_, it| it.heir.zip(id.request()).is_some_and(|(a, b)| inherits(a, b)));
        let longest_reserved = || {
            let reserved =
                worktrees.vacancies.iter().filter(|_| worktrees.vacancies.len() >= MOST_RESERVED);
            reserved
                .min_by_key(|(_, it)| it.heir.map(|heir| heir.after_request))
                .map(|(slot, _)| *slot)
        };
        let slot = inherited
            .or_else(|| find(&|slot, _| worktrees.seats.get(&id) == Some(&slot)))
            .or_else(|| find(&|_, it| it.heir.is_none()))
            .or_else(longest_reserved);
        (slot.unwrap_or(worktrees.slots), inherited.is_some())
    }

    pub(super) fn heir_of(&self, request: RequestId) -> Heir {
        Heir {
            item: self[request].call.scope.map(|scope| (scope.group, scope.item)),
            pass: self[request].pass,
            after_request: self[request.run].requests_made(),
        }
    }

    /// What calls that come after a request build on. `None` if it was not isolated.
    pub(crate) fn head_after(&self, request: RequestId, answered: bool) -> Option<Head> {
        let id = SessionId::Request(request);
        if let Some((_, commit)) = self[id.owner()].worktrees.patches.get(&id).filter(|_| answered)
        {
            return Some(Head::Commit(commit.clone()));
        }
        let (agent, profile) = self.staff(request).ok()?;
        (agent.protocol != Protocol::Rehearsal && self.is_isolated(id, &profile))
            .then_some(Head::Base)
    }
}
