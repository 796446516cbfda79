//! What an agent says and does in one turn.

use std::collections::HashMap;

use heeler_core::agent::{CallId, FailureClass, Permission, SessionEvent, TurnOutcome};
use serde_json::Value;

use super::session::Link;
use super::tool::ToolCall;
use crate::adapter::Dialect;
use crate::adapter::rpc::{classify, stopped_at_denial};

/// At `maxTurns` opencode only tells the model to stop, and ACP does not show where one request to
/// the model ends. So a model that goes on is stopped after this many calls for each turn allowed.
const CALLS_PER_REQUEST: u32 = 10;

pub struct Turn {
    dialect: Dialect,
    /// The latest message.
    said: String,
    message_id: Value,
    /// A tool call has come since, so more text begins a new message.
    said_is_over: bool,
    /// The latest thing to happen was a denial.
    pub denied: bool,
    calls: HashMap<String, ToolCall>,
}

impl Turn {
    pub fn new(dialect: Dialect) -> Self {
        Self {
            dialect,
            said: String::new(),
            message_id: Value::Null,
            said_is_over: false,
            denied: false,
            calls: HashMap::new(),
        }
    }

    pub fn update(&mut self, kind: &str, update: &Value, link: &mut Link) {
        let text = update["content"]["text"].as_str().filter(|text| !text.is_empty());
        match (kind, text) {
            ("agent_message_chunk", Some(text)) => self.say(text, update, link),
            ("agent_thought_chunk", Some(text)) => link.report(self.thought(text, link)),
            ("tool_call" | "tool_call_update", _) => {
                if self.dialect == Dialect::Opencode {
                    link.limit_model_requests(self.calls.len() as u32 / CALLS_PER_REQUEST);
                }
                // opencode announces a call before the model has written its arguments.
                let is_early = self.dialect == Dialect::Opencode && update["status"] == "pending";
                let call = self.call(update, kind == "tool_call");
                if !is_early {
                    call.tell(link);
                }
            }
            _ => {}
        }
    }

    fn say(&mut self, text: &str, update: &Value, link: &mut Link) {
        if self.dialect == Dialect::Gemini && text.starts_with("[MODE_UPDATE] ") {
            return;
        }
        let is_new = self.said_is_over
            || update["messageId"] != self.message_id
            || update["_meta"]["reset"] == true;
        if is_new && !text.trim().is_empty() {
            self.said.clear();
            self.message_id = update["messageId"].clone();
            self.said_is_over = false;
        }
        self.said.push_str(text);
        self.denied &= text.trim().is_empty();
        link.report(SessionEvent::Text(text.to_owned()));
    }

    /// Gemini CLI tells of its retries as thoughts: `[Retry 1/10] Cause. Retrying in 6s...`.
    fn thought(&self, text: &str, link: &Link) -> SessionEvent {
        let retry = text.strip_prefix("[Retry ").and_then(|rest| rest.split_once("] "));
        match retry.filter(|_| self.dialect == Dialect::Gemini) {
            Some((_, why)) => {
                SessionEvent::Retrying(link.explain(classify(None, why, link.now), why))
            }
            None => SessionEvent::Thought(text.to_owned()),
        }
    }

    /// The call that these fields are news of. An announcement may reuse the id of one that ended.
    fn call(&mut self, fields: &Value, announces: bool) -> &mut ToolCall {
        let id = fields["toolCallId"].as_str().unwrap_or("call");
        if self.calls.get(id).is_none_or(|call| announces && call.has_ended()) {
            self.calls.remove(id);
            self.said_is_over = true;
        }
        let new = || ToolCall::new(CallId(id.to_owned()), self.dialect);
        let call = self.calls.entry(id.to_owned()).or_insert_with(new);
        call.merge(fields);
        call
    }

    pub fn permission(&mut self, fields: &Value, link: &mut Link) -> Permission {
        let call = self.call(fields, true);
        call.tell(link);
        call.permission(&link.spec().profile)
    }

    pub fn outcome(&self, stop_reason: Option<&str>) -> TurnOutcome {
        use FailureClass::{Permanent, Transient};
        let is_silent = self.said.trim().is_empty() && self.calls.is_empty();
        let (class, why) = match stop_reason.unwrap_or("end_turn") {
            "end_turn" | "cancelled" if self.denied => return stopped_at_denial(),
            // It hides a blocked or malformed reply of the model in this way.
            "end_turn" if is_silent && self.dialect == Dialect::Gemini => {
                (Transient, "the model's reply was empty or blocked")
            }
            "end_turn" => return TurnOutcome::Said(self.said.as_str().into()),
            "cancelled" => (Transient, "the agent cancelled its own turn"),
            "max_tokens" => (Permanent, "the model ran out of tokens (max_tokens)"),
            "max_turn_requests" => {
                (Permanent, "the agent made too many requests in one turn (max_turn_requests)")
            }
            "refusal" => (Permanent, "the model refused to go on (refusal)"),
            other => {
                return TurnOutcome::Failed(
                    Permanent.because(format!("the agent stopped: {other}")),
                );
            }
        };
        TurnOutcome::Failed(class.because(why))
    }
}
