//! What an agent starts stays within that agent's own limits.

use super::{Policy, Principal};
use crate::Core;
use crate::agent::Profile;
use crate::id::Owner;
use crate::refusal::{Code, Refusal};
use crate::work::Charter;

/// How deep agents may start agents, whatever their files allow.
const MAX_DEPTH: usize = 4;

impl Core {
    /// The charter for new work.
    pub(crate) fn confine(&self, mut charter: Charter, by: Principal) -> Result<Charter, Refusal> {
        charter.starter = by;
        charter.policy.check()?;
        let Some(parent) = by.agent() else { return Ok(charter) };
        let limits = &self[parent].charter;
        let forbidden = |why: String| {
            Err(Code::Forbidden.because(why).hint("ask for less, or have the user start it"))
        };
        let worktrees = limits.isolation.base().ok().map(|base| &base.folder);
        let home = worktrees.filter(|_| limits.isolation.all).unwrap_or(&limits.directory);
        if !worktrees.into_iter().chain([home]).any(|it| charter.directory.starts_with(it)) {
            let own = home.display();
            return forbidden(format!(
                "an agent can start work only inside its own directory, {own}"
            ));
        }
        let lineage = self.lineage(parent);
        let own = self.restrictions(parent);
        if own.max_depth == Some(0) || lineage.len() > MAX_DEPTH {
            return forbidden("this agent is as deep as its `max-depth` allows".into());
        }
        for ancestor in lineage {
            let most = self.restrictions(ancestor).max_children;
            if let Some(most) = most.filter(|most| self.descendants(ancestor) >= *most as usize) {
                return forbidden(format!(
                    "{ancestor} has started all that `max-children` allows, {most}"
                ));
            }
        }
        let mode = own.mode.map_or(limits.policy.mode, |mode| mode.min(limits.policy.mode));
        Ok(Charter {
            policy: charter.policy.within(&Policy { mode, ..limits.policy.clone() }),
            caps: charter.caps.within(&limits.caps).within(&own.budget),
            inherited: Profile::default().within(&own),
            unattended: charter.unattended || limits.unattended,
            ..charter
        })
    }

    /// A caller from a run's processes could be any of its agents, so all their files bind it.
    fn restrictions(&self, owner: Owner) -> Profile {
        let work = &self[owner];
        let specs = work.running().filter_map(|session| session.spec.as_ref());
        specs.fold(work.charter.inherited.clone(), |all, spec| all.and(&spec.profile))
    }

    fn descendants(&self, owner: Owner) -> usize {
        let children = self.work(owner).map_or(&[][..], |work| &work.children);
        children.iter().map(|child| 1 + self.descendants(*child)).sum()
    }
}
