//! Starting a background session, and going on with one that has ended.

use super::{Ending, Event, name_from};
use crate::Core;
use crate::agent::{Context, Profile, Protocol, Spec, Start};
use crate::authority::Principal;
use crate::id::{Owner, SessionId, Stem};
use crate::refusal::{Code, Refusal};
use crate::work::Charter;

#[derive(Debug, Clone)]
pub struct NewSession {
    pub id: Stem,
    pub charter: Charter,
    pub prompt: String,
    pub name: Option<String>,
    pub agent: String,
    pub model: Option<String>,
    pub profile: Profile,
}

impl Core {
    pub(crate) fn start_session(&mut self, new: NewSession, by: Principal) -> Result<(), Refusal> {
        let (owner, id) = (Owner::Session(new.id), SessionId::Background(new.id));
        if self.works.contains_key(&owner) {
            return Ok(());
        }
        let mut charter = self.confine(new.charter, by)?;
        if let Principal::Guest(_) = by {
            charter = self.settings.allowance.confine(charter);
        }
        charter.caps = charter.caps.within(&new.profile.budget);
        let agent = charter.agents.get(&new.agent)?.clone();
        if matches!(agent.protocol, Protocol::Rehearsal | Protocol::External) {
            let refusal =
                Code::BadInput.because(format!("the {} agent holds no conversation", agent.name));
            return Err(refusal.hint("choose another with --agent"));
        }
        super::steer::check_message(&new.prompt)?;
        if let Some(cap) =
            by.agent().map_or_else(|| self.spent_day(), |parent| self.spent_cap(parent))
        {
            return Err(cap_is_spent(cap));
        }
        let start = self.inherited_conversation(&new.profile, &agent.name, by)?;
        let profile = new.profile.and(&charter.inherited);
        self.found(owner, charter);
        let model = new.model.as_deref().or(profile.model.as_deref());
        let spec = Spec {
            model: model.and_then(|model| agent.model_for(model, &self.settings)),
            start,
            ..self.spec(owner, agent, profile)
        };
        let name = name_from(new.name.as_deref().unwrap_or(&new.prompt));
        self.record_session(id, Event::Created { name, agent: new.agent });
        self.begin_attempt(id, spec);
        self.send(id, &new.prompt, by);
        Ok(())
    }

    fn inherited_conversation(
        &self,
        profile: &Profile,
        agent: &str,
        by: Principal,
    ) -> Result<Start, Refusal> {
        let Some(parent) = by.agent().filter(|_| profile.context == Context::Fork) else {
            return Ok(Start::Fresh);
        };
        let mut running = self[parent].running();
        let only =
            running.next().filter(|session| session.agent == agent && running.next().is_none());
        only.and_then(|session| session.vendor_id.clone()).map(Start::Fork).ok_or_else(|| {
            Code::Unsupported
                .because(format!("`context: fork` needs a parent that is one session on {agent}"))
                .hint("use the parent's agent, or `context: fresh`")
        })
    }

    pub(crate) fn resume_session(
        &mut self,
        id: SessionId,
        text: Option<String>,
        by: Principal,
    ) -> Result<(), Refusal> {
        let session = self.started_session(id)?;
        self.check_converses(id)?;
        self[id.owner()].check_has_commits()?;
        self.check_runner_stays(id)?;
        let claimed = self.claimed_request(id);
        if let Some(request) = id.request().filter(|it| claimed.is_none() && self.is_awaited(*it)) {
            let refusal = Code::WrongState.because(format!("request {id} goes on with its run"));
            return Err(refusal.hint(format!("heeler resume {}", request.run)));
        }
        if session.ending.is_some() && session.stay.is_some() {
            return Err(Code::WrongState
                .because(format!("session {id} is still ending"))
                .hint("try again"));
        }
        self.check_can_spend(id)?;
        text.as_deref().map(super::steer::check_message).transpose()?;
        if self[id].ending.is_some() {
            // Its request takes the conversation up again, as after a pause.
            let ending = if claimed.is_some() { Ending::Suspended } else { Ending::Retired };
            self.close(id, ending);
        }
        if let Some(text) = text {
            self.send(id, &text, by);
        }
        Ok(())
    }
}

pub(super) fn cap_is_spent(cap: impl ToString) -> Refusal {
    let hint = "`heeler resume` raises a run's caps, and [budget.daily] in the config the day's";
    Code::WrongState.because(cap).hint(hint)
}
