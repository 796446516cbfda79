//! A guest's run that wants more than the allowance. Its script starts once a person approves.

use super::{Event, RunView};
use crate::Core;
use crate::ask::{Blocked, Form, Subject, Verdict};
use crate::authority::{Conversation, Principal};
use crate::id::{Owner, RunId};
use crate::json::Json;
use crate::refusal::{Code, Refusal};
use crate::script::Gate;
use crate::text;

pub(super) const AWAITS_APPROVAL: &str = "it waits for the user to approve its start";

impl Core {
    /// The ask's binding covers its text, which holds all that the run would be given.
    pub(super) fn propose(&mut self, id: RunId, exceeded: &[&str]) {
        let (charter, plan) = (&self[Owner::Run(id)].charter, &self[id].plan);
        let starter = starter_in_words(charter.starter, plan.conversation.as_ref());
        let cap = |cap: Option<String>| cap.unwrap_or_else(|| "no cap".into());
        let wants = [
            ("started by", starter),
            ("beyond [mcp]", exceeded.join(", ")),
            ("permissions", charter.policy.to_string()),
            ("requests", plan.max_agents.to_string()),
            ("cost", cap(charter.caps.cost.map(|it| it.to_string()))),
            ("tokens", cap(charter.caps.tokens.map(|it| it.to_string()))),
            ("time", cap(charter.caps.time.map(|it| it.to_string()))),
            ("agent", plan.agent.clone()),
            ("directory", charter.directory.display().to_string()),
            ("args", plan.args.as_ref().map_or("none", Json::text).into()),
            ("script", plan.workflow.path.display().to_string()),
        ];
        // No value may pass for a line of heeler's own.
        let line = |(name, value): (_, String)| format!("{name}: {}\n", value.replace('\n', "\\n"));
        let gate = Gate {
            question: format!("Let an agent run the workflow {}?", plan.workflow.meta.name),
            detail: format!("{}\n{}", wants.map(line).concat(), plan.workflow.source),
            form: Form::Approval,
            timeout: None,
        };
        self.record_run(id, Event::Proposed);
        self.open_ask(Owner::Run(id), Blocked::Start(id), Subject::Gate(gate), None);
    }

    pub(crate) fn settle_proposal(&mut self, id: RunId, verdict: Verdict, by: Principal) {
        if let Verdict::Deny(why) = verdict {
            let why = why.map(|why| format!(": {why}")).unwrap_or_default();
            return self.cancel(id, format!("its start was denied by {by}{why}"));
        }
        self.record_run(id, Event::Approved);
        if self[id].is_under_way() {
            self.start_script(id);
        }
    }

    /// What a person is asked about, or has approved, must not change behind their back.
    pub(super) fn check_terms(
        &self,
        id: RunId,
        edited: bool,
        by: Principal,
    ) -> Result<(), Refusal> {
        if self[id].is_proposed && !self[id].is_over() {
            let refusal = Code::WrongState.because(format!("run {id} is not approved yet"));
            return Err(refusal.hint("decide its ask first: heeler asks"));
        }
        if edited && matches!(by, Principal::Guest(_)) {
            let refusal = Code::Forbidden.because(format!("{by} may not change a run's script"));
            return Err(refusal.hint("start a new run"));
        }
        Ok(())
    }
}

impl RunView {
    /// The conversation and agent, else the caller.
    pub fn started_by(&self) -> String {
        starter_in_words(self.starter, self.conversation.as_ref())
    }
}

fn starter_in_words(starter: Principal, conversation: Option<&Conversation>) -> String {
    text::flatten(&match (starter, conversation) {
        (Principal::Guest(_), Some(conversation)) => conversation.to_string(),
        (_, Some(conversation)) => format!("{starter} ({conversation})"),
        (_, None) => starter.to_string(),
    })
}
