//! Every tool call passes here before it runs.
//!
//! Claude Code's own prompt, `can_use_tool`, comes last: an allow rule, a hook or its sandbox can
//! settle a call before it. So heeler decides at a `PreToolUse` hook, whose denial nothing overrules.
//! An approved call is sent on to the prompt, which shows whether another hook has rewritten it.

use std::collections::{BTreeMap, BTreeSet};
use std::mem;

use heeler_core::agent::{Action, CallId, Decision, Permission, SessionEvent, Spec};
use heeler_core::authority::Mode;
use serde_json::{Value, json};

use super::tool::Call;
use super::{Voice, wire};

#[derive(Clone, Copy, PartialEq)]
pub enum Stage {
    Hook,
    Prompt,
}

/// A control request that waits for its answer.
pub struct Held {
    pub request_id: String,
    pub stage: Stage,
    pub call: Call,
}

#[derive(Default)]
pub struct Gate {
    waiting: BTreeMap<CallId, Held>,
    /// Approved at the hook, and not yet seen at the prompt.
    approved: BTreeMap<String, Action>,
    /// Calls put to the core so far.
    asked: BTreeSet<CallId>,
}

impl Gate {
    pub fn admit(&mut self, held: Held, spec: &Spec, voice: &mut Voice) {
        let Held { call, stage, .. } = &held;
        let at_hook = *stage == Stage::Hook;
        let action = call.action();
        let approved = self.approved.remove(&call.id);
        if !call.is_listed_in(&spec.profile) {
            voice.report(SessionEvent::Denied);
            held.deny(&format!("The agent file does not allow {}", call.tool), voice);
        } else if let Some(questions) = call.questions().filter(|_| !at_hook) {
            let id = self.new_id(call);
            voice.report(SessionEvent::Questions { call: id.clone(), questions });
            self.waiting.insert(id, held);
        } else if spec.mode == Mode::Full || call.is_inward() || approved.as_ref() == Some(&action)
        {
            held.allow(voice);
        } else if at_hook && matches!(action, Action::Read { .. }) {
            // Claude Code prompts for a read outside the directory, and for no other.
            voice.send(&wire::reply(&held.request_id, json!({})));
        } else {
            let id = self.new_id(call);
            let (tool, input) = (call.tool.clone(), call.input.clone());
            voice.report(SessionEvent::Permission(Permission {
                call: id.clone(),
                tool,
                action,
                input,
            }));
            self.waiting.insert(id, held);
        }
    }

    /// The core answers an id once. One comes again for a rewritten call, and from some gateways.
    fn new_id(&mut self, call: &Call) -> CallId {
        let mut id = CallId(call.id.clone());
        while !self.asked.insert(id.clone()) {
            id.0 += &format!("-{}", self.asked.len());
        }
        id
    }

    pub fn decide(&mut self, call: &CallId, decision: &Decision, voice: &mut Voice) {
        let Some(mut held) = self.waiting.remove(call) else { return };
        match (decision, held.call.questions()) {
            (Decision::Deny(reason), _) => held.deny(reason, voice),
            (Decision::Allow, _) if held.stage == Stage::Hook => {
                self.approved.insert(held.call.id.clone(), held.call.action());
                voice.send(&wire::reply(&held.request_id, hook_answer("ask", "")));
            }
            (Decision::Allow, _) => held.allow(voice),
            (Decision::Answers(answers), Some(questions)) => {
                let texts = questions.into_iter().map(|question| question.text);
                held.call.input["answers"] = texts.zip(answers.iter().cloned()).collect();
                held.allow(voice);
            }
            (Decision::Answers(_), None) => held.deny("This call was not approved", voice),
        }
    }

    pub fn withdraw(&mut self, request_id: &str, voice: &mut Voice) {
        for (call, _) in self.waiting.extract_if(.., |_, held| held.request_id == request_id) {
            voice.report(SessionEvent::Withdrawn { call });
        }
    }

    pub fn withdraw_all(&mut self, voice: &mut Voice) {
        self.approved.clear();
        for call in mem::take(&mut self.waiting).into_keys() {
            voice.report(SessionEvent::Withdrawn { call });
        }
    }
}

impl Held {
    fn allow(&self, voice: &mut Voice) {
        let answer = match self.stage {
            Stage::Hook => hook_answer("allow", ""),
            Stage::Prompt => json!({"behavior": "allow", "updatedInput": self.call.input}),
        };
        voice.send(&wire::reply(&self.request_id, answer));
    }

    pub fn deny(&self, reason: &str, voice: &mut Voice) {
        let answer = match self.stage {
            Stage::Hook => hook_answer("deny", reason),
            Stage::Prompt => json!({"behavior": "deny", "message": reason}),
        };
        voice.send(&wire::reply(&self.request_id, answer));
    }
}

fn hook_answer(decision: &str, reason: &str) -> Value {
    json!({"hookSpecificOutput": {
        "hookEventName": "PreToolUse",
        "permissionDecision": decision,
        "permissionDecisionReason": reason,
    }})
}
