//! What a hook reads and prints. Three agents share one shape, and the opencode plugin takes it on.

use std::path::PathBuf;

use heeler_core::agent::{Action, CallId, Decision, Permission, Question};
use heeler_core::session::watched::{Sign, Wish};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::Vendor;
use super::tool::{Tool, abridged};
use crate::surrogate;

/// Who can answer an agent's prompts.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Audience {
    /// It runs headless and answers them itself, so a hook that waited would only hold it up.
    Nobody,
    Terminal,
    Heeler,
}

#[derive(Deserialize)]
pub struct Payload {
    hook_event_name: Event,
    pub session_id: String,
    pub cwd: PathBuf,
    #[serde(default)]
    pub model: Value,
    prompt: Option<String>,
    /// Of a subagent.
    agent_id: Option<String>,
    #[serde(alias = "prompt_response")]
    last_assistant_message: Option<String>,
    notification_type: Option<Notification>,
    message: Option<String>,
    #[serde(default)]
    details: Value,
    /// From the plugin: opencode's own id for a prompt.
    pub request_id: Option<String>,
    #[serde(flatten)]
    tool: Tool,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
enum Event {
    SessionStart,
    #[serde(alias = "BeforeAgent")]
    UserPromptSubmit,
    #[serde(alias = "BeforeTool")]
    PreToolUse,
    #[serde(alias = "AfterTool")]
    PostToolUse,
    PostToolUseFailure,
    PermissionRequest,
    Notification,
    SubagentStart,
    SubagentStop,
    #[serde(alias = "AfterAgent")]
    Stop,
    StopFailure,
    Interrupt,
    SessionEnd,
    /// From the plugin, which posts a prompt first and waits for its decision apart from that.
    AwaitDecision,
    /// From the plugin.
    Answered,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Notification {
    #[serde(alias = "ToolPermission")]
    PermissionPrompt,
    ElicitationDialog,
    IdlePrompt,
    #[serde(other)]
    Other,
}

impl Payload {
    pub fn read(json: &[u8]) -> Option<Self> {
        serde_json::from_str(&surrogate::mend(&String::from_utf8_lossy(json))).ok()
    }

    pub fn sign(&self, vendor: Vendor, audience: Audience, call: &CallId) -> Option<Sign> {
        let said = self.last_assistant_message.as_deref().map(abridged);
        Some(match self.hook_event_name {
            Event::SessionStart => Sign::Began,
            Event::UserPromptSubmit => Sign::Prompted(abridged(self.prompt.as_deref()?)),
            Event::PreToolUse => Sign::ToolStarted {
                action: self.tool.brief_action(),
                by_subagent: self.agent_id.is_some(),
            },
            Event::PostToolUse | Event::PostToolUseFailure => {
                Sign::ToolEnded(self.tool.brief_action(), self.tool.step(vendor))
            }
            Event::PermissionRequest => match audience {
                Audience::Nobody => return None,
                Audience::Heeler if self.tool.fits_an_ask() => Sign::Asks(self.wish(call)),
                Audience::Heeler | Audience::Terminal => Sign::Waits(self.brief_wish(call)),
            },
            Event::Notification => self.notification(call)?,
            Event::SubagentStart => Sign::SubagentBegan(self.agent_id.clone()?),
            Event::SubagentStop => Sign::SubagentEnded(self.agent_id.clone()?),
            Event::Stop => Sign::TurnEnded(said),
            Event::StopFailure => {
                Sign::TurnFailed(said.or(self.tool.error.as_deref().map(abridged))?)
            }
            Event::Interrupt => Sign::Interrupted,
            Event::SessionEnd => Sign::Ended,
            Event::Answered => Sign::Answered(Some(call.clone())),
            Event::AwaitDecision => return None,
        })
    }

    pub fn waits(&self, sign: Option<&Sign>) -> bool {
        self.hook_event_name == Event::AwaitDecision
            || matches!(sign, Some(Sign::Asks(_))) && self.request_id.is_none()
    }

    pub fn answer(&self, decision: Decision) -> Value {
        let decision = match decision {
            Decision::Allow => json!({"behavior": "allow"}),
            Decision::Deny(why) => json!({"behavior": "deny", "message": why}),
            Decision::Answers(answers) => {
                let asked = self.tool.questions().into_iter().flatten().map(|it| it.text);
                let answers: Map<_, _> = asked.zip(answers.into_iter().map(Value::from)).collect();
                let mut input = self.tool.input.as_object().cloned().unwrap_or_default();
                input.insert("answers".into(), answers.into());
                json!({"behavior": "allow", "updatedInput": input})
            }
        };
        json!({"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": decision}})
    }

    fn wish(&self, call: &CallId) -> Wish {
        let (call, action) = (call.clone(), self.tool.action());
        match self.tool.questions() {
            Some(questions) => Wish::Questions { call, action, questions },
            None => {
                let (tool, input) = (self.tool.name.clone(), self.tool.input.clone());
                Wish::Permission(Permission { call, tool, action, input })
            }
        }
    }

    /// Enough for a notice.
    fn brief_wish(&self, call: &CallId) -> Wish {
        match self.wish(call) {
            Wish::Permission(it) => permission(call, it.tool, self.tool.brief_action()),
            questions => questions,
        }
    }

    fn notification(&self, call: &CallId) -> Option<Sign> {
        let text = |key: &str| self.details[key].as_str().map(abridged);
        let message = self.message.as_deref().map(abridged).unwrap_or_default();
        let wish = match (self.notification_type?, text("type").as_deref(), text("command")) {
            (Notification::Other, ..) => return None,
            (Notification::IdlePrompt, ..) => return Some(Sign::Interrupted),
            (Notification::ElicitationDialog, ..) | (_, Some("ask_user"), _) => {
                let questions = vec![Question { text: message, options: Vec::new() }];
                Wish::Questions {
                    call: call.clone(),
                    action: Action::Other(String::new()),
                    questions,
                }
            }
            (_, _, Some(command)) => permission(call, "Bash".into(), Action::Command(command)),
            _ => permission(call, "Permission".into(), Action::Other(message)),
        };
        Some(Sign::Waits(wish))
    }
}

fn permission(call: &CallId, tool: String, action: Action) -> Wish {
    Wish::Permission(Permission { call: call.clone(), tool, action, input: Value::Null })
}
