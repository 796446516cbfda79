//! What an agent starts stays within that agent's own limits: a child can only tighten.

use super::pattern::Pattern;
use super::{Mode, Policy, Principal};
use crate::Core;
use crate::agent::Profile;
use crate::id::Owner;
use crate::refusal::{Code, Refusal};
use crate::usage::Caps;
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

impl Policy {
    /// The stricter mode, and what both allow.
    pub fn within(&self, parent: &Self) -> Self {
        let allow = match (self.mode, parent.mode) {
            (_, Mode::Full) => self.allow.clone(),
            (Mode::Full, _) => parent.allow.clone(),
            _ => shared_patterns(&self.allow, &parent.allow),
        };
        Self { mode: self.mode.min(parent.mode), allow }
    }
}

impl Profile {
    /// As a child, which uses up one level of its parent's `max_depth`.
    pub fn within(&self, parent: &Self) -> Self {
        self.and(&Self {
            max_depth: parent.max_depth.map(|it| it.saturating_sub(1)),
            ..parent.clone()
        })
    }

    /// Its own prompt and model, under the restrictions of both.
    pub(crate) fn and(&self, parent: &Self) -> Self {
        let names = |own: &Option<Vec<String>>, parent: &Option<Vec<String>>| {
            tighter(own.clone(), parent.clone(), |mut own, parent| {
                own.retain(|name| parent.contains(name));
                own
            })
        };
        Self {
            mode: smaller(self.mode, parent.mode),
            worktree: self.worktree || parent.worktree,
            tools: tighter(self.tools.clone(), parent.tools.clone(), |a, b| {
                shared_patterns(&a, &b)
            }),
            disallowed_tools: distinct(
                self.disallowed_tools.iter().chain(&parent.disallowed_tools),
            ),
            skills: names(&self.skills, &parent.skills),
            mcp_servers: names(&self.mcp_servers, &parent.mcp_servers),
            hooks: names(&self.hooks, &parent.hooks),
            no_memory: self.no_memory || parent.no_memory,
            max_turns: smaller(self.max_turns, parent.max_turns),
            max_depth: smaller(self.max_depth, parent.max_depth),
            max_children: smaller(self.max_children, parent.max_children),
            budget: self.budget.within(&parent.budget),
            ..self.clone()
        }
    }
}

impl Caps {
    /// The smaller of each cap.
    pub fn within(&self, parent: &Self) -> Self {
        Self {
            cost: smaller(self.cost, parent.cost),
            tokens: smaller(self.tokens, parent.tokens),
            time: smaller(self.time, parent.time),
        }
    }
}

/// `None` is no limit.
fn tighter<T>(own: Option<T>, parent: Option<T>, both: impl FnMut(T, T) -> T) -> Option<T> {
    own.into_iter().chain(parent).reduce(both)
}

fn smaller<T: Ord>(own: Option<T>, parent: Option<T>) -> Option<T> {
    tighter(own, parent, T::min)
}

/// The patterns of each list that the other list covers.
fn shared_patterns(own: &[String], parent: &[String]) -> Vec<String> {
    let covered = |text: &String, by: &[String]| {
        Pattern::parse(text).is_ok_and(|it| Pattern::all(by).iter().any(|wide| wide.covers(&it)))
    };
    let from_own = own.iter().filter(|text| covered(text, parent));
    distinct(from_own.chain(parent.iter().filter(|text| covered(text, own))))
}

fn distinct<'a>(texts: impl Iterator<Item = &'a String>) -> Vec<String> {
    let mut seen = std::collections::BTreeSet::new();
    texts.filter(|text| seen.insert(*text)).cloned().collect()
}
