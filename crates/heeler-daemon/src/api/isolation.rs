//! Taking the base of a run or session, before anything is spent.

use std::sync::Arc;

use heeler_agents::worktree::{check_has_commit, checkout_root, find_checkout, take_base};
use heeler_core::agent::REHEARSAL;
use heeler_core::id::Owner;
use heeler_core::json::Json;
use heeler_core::refusal::Refusal;
use heeler_core::script::Workflow;
use heeler_core::worktree::{Base, Isolation};

use super::place::{Survey, blocking};
use crate::Daemon;
use crate::engine::now;

/// Whether some request could ask for a worktree shows only as the script runs, but the base must
/// be older than that. A script without these words cannot.
const HINTS: [&str; 3] = ["isolation", "worktree", "workflow("];

#[derive(Clone, Copy, PartialEq)]
pub enum Need {
    None,
    /// Without a base, only the requests that ask for a worktree fail.
    Perhaps,
    Certain,
    /// Every session gets a worktree.
    All,
}

impl Survey {
    pub fn need(&self, workflow: &Workflow, args: Option<&Json>, agent: &str, all: bool) -> Need {
        let texts = [&*workflow.source, args.map_or("", Json::text)];
        let is_hinted = HINTS.iter().any(|hint| texts.iter().any(|text| text.contains(hint)))
            || texts[0].contains("agentType")
                && self.agent_types.values().flatten().any(|it| it.worktree);
        match (all, is_hinted) {
            (false, false) => Need::None,
            _ if agent == REHEARSAL => Need::None,
            (true, _) => Need::All,
            _ if heeler_script::plainly_isolates(workflow) => Need::Certain,
            _ => Need::Perhaps,
        }
    }

    pub fn is_in_repository(&self) -> bool {
        checkout_root(&self.place.directory).is_some()
    }

    pub async fn isolation(
        &self,
        daemon: &Daemon,
        owner: Owner,
        need: Need,
    ) -> Result<Isolation, Refusal> {
        let base = match need {
            Need::None => None,
            Need::Perhaps => Some(self.base(daemon, owner).await.map(Arc::new)),
            Need::Certain | Need::All => Some(Ok(Arc::new(self.base(daemon, owner).await?))),
        };
        Ok(Isolation { all: need == Need::All, base })
    }

    pub async fn base(&self, daemon: &Daemon, owner: Owner) -> Result<Base, Refusal> {
        let (place, home) = (self.place.clone(), daemon.home.clone());
        let checkout = blocking(move || find_checkout(&place)).await?;
        let setup = self.config.setup(&checkout.root)?;
        let is_remote = self.agents.remote;
        blocking(move || {
            // A runner has no other way to get the files.
            if !is_remote {
                check_has_commit(&checkout)?;
            }
            take_base(checkout, owner, setup, &home, now())
        })
        .await
    }
}
