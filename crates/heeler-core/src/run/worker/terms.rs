//! What a worker is told of a request, and what it cannot be given.

use super::ClaimView;
use crate::Core;
use crate::agent::{Agent, Profile, Spec};
use crate::authority::{Mode, Policy};
use crate::id::{Owner, RequestId, SessionId};
use crate::run::Claim;
use crate::time::Millis;
use crate::usage::Caps;

impl Core {
    pub(super) fn terms(
        &self,
        claim: Claim,
        lease_ms: Millis,
        agent: &Agent,
        profile: Profile,
    ) -> ClaimView {
        let (request, charter) =
            (&self[claim.request], &self[Owner::Run(claim.request.run)].charter);
        let call = &request.call;
        let Spec { directory, mode, profile, .. } = Spec::fresh(agent.clone(), charter, profile);
        // Without a model of that tier, only the worker can say what stands for it.
        let own = |name: String| agent.model_for(&name, &self.settings).unwrap_or(name);
        ClaimView {
            claim,
            request: claim.request,
            lease_ms,
            prompt: call.prompt.clone(),
            schema: call.schema.clone(),
            instructions: Some(profile.instructions).filter(|text| !text.is_empty()),
            label: request.label(),
            phase: call.phase.clone(),
            model: call.model.clone().or(profile.model).map(own),
            effort: call.effort.or(profile.effort),
            directory,
            permissions: Policy { mode, ..charter.policy.clone() },
            starter: charter.starter,
            stall_ms: call.stall.unwrap_or(self.settings.stall.into()),
            timeout_ms: self.timeout_of(claim.request),
        }
    }

    pub(super) fn timeout_of(&self, id: RequestId) -> Millis {
        self[id].call.timeout.unwrap_or(self.settings.timeout.into())
    }

    /// heeler holds a worker to nothing, so what rests on that is refused.
    pub(in crate::run) fn check_fits_worker(
        &self,
        id: RequestId,
        profile: &Profile,
    ) -> Result<(), String> {
        let charter = &self[Owner::Run(id.run)].charter;
        let is_confined = charter.starter.is_agent() && charter.policy.mode < Mode::Edit;
        let restrictions = [
            (self.is_isolated(SessionId::Request(id), profile), "isolation in a worktree"),
            (is_confined, "the permissions of the agent that started the run"),
            (profile.mode.is_some_and(|mode| mode < charter.policy.mode), "`permission-mode`"),
            (profile.tools.is_some(), "`tools`"),
            (!profile.disallowed_tools.is_empty(), "`disallowedTools`"),
            (profile.skills.is_some(), "`skills`"),
            (profile.mcp_servers.is_some(), "`mcp-servers`"),
            (profile.hooks.is_some(), "`hooks`"),
            (profile.no_memory, "`memory`"),
            (profile.max_turns.is_some(), "`maxTurns`"),
            (profile.max_depth.is_some(), "`max-depth`"),
            (profile.max_children.is_some(), "`max-children`"),
            (profile.budget != Caps::default(), "`budget`"),
        ];
        let found: Vec<_> = restrictions.iter().filter(|it| it.0).map(|it| it.1).collect();
        if found.is_empty() {
            return Ok(());
        }
        let (agent, found) = (&self[id].agent, found.join(" or "));
        Err(format!("{agent} is external, so heeler cannot enforce {found}. Use another agent"))
    }
}
