//! The lease of a session that works on a runner. It stands for a directory there, so no git works
//! in one here, and it lasts for one attempt: the next may be on another runner.

use super::state::Vacancy;
use crate::Core;
use crate::id::SessionId;
use crate::runner::Source;

impl Core {
    /// `None` until the files are sent, and for a session that has none.
    pub(crate) fn source(&self, id: SessionId) -> Option<Source> {
        let work = &self[id.owner()];
        let base = work.charter.isolation.base().ok()?;
        Some(Source {
            start: work.worktrees.leases.get(&id)?.start.clone()?,
            name: base.checkout.root.file_name().unwrap_or_default().to_string_lossy().into(),
            inner: base.checkout.inner.clone(),
            base: base.commit.clone(),
            setup: self.setup_in_force(id.owner()).and_then(|setup| setup.command),
        })
    }

    /// For an attempt that has closed. Its changes have come ahead of that.
    pub(crate) fn vacate_remote(&mut self, id: SessionId) {
        if self[id].runner.is_some() && self[id.owner()].worktrees.is_held_by(id) {
            self.vacate(id, Some(Vacancy { heir: None }));
        }
    }
}
