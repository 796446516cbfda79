//! The stream-json protocol: the parts of Claude Code's lines that heeler reads, and its own.

use std::collections::BTreeMap;

use heeler_core::digest::Digest;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::failure::ApiError;
use super::meter::{ModelUsage, Tokens};
use super::tool::Call;

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Line {
    System(System),
    StreamEvent {
        event: Stream,
        parent_tool_use_id: Option<String>,
    },
    Assistant(Assistant),
    User(User),
    Result(Ending),
    ConversationReset {},
    CommandLifecycle {
        command_uuid: String,
        state: Lifecycle,
    },
    RateLimitEvent {
        rate_limit_info: Limit,
    },
    ControlRequest {
        request_id: String,
        request: Request,
    },
    ControlResponse {
        response: Response,
    },
    ControlCancelRequest {
        request_id: String,
    },
    #[serde(other)]
    Other,
}

/// What every line has, even one that heeler cannot read.
#[derive(Deserialize)]
pub struct Envelope {
    #[serde(rename = "type")]
    pub kind: String,
    pub request_id: Option<String>,
}

#[derive(Deserialize)]
#[serde(tag = "subtype", rename_all = "snake_case")]
pub enum System {
    Init {
        session_id: String,
        model: String,
        #[serde(rename = "permissionMode")]
        mode: String,
    },
    /// It is `idle` only once its background subagents are done and it has heard from them.
    SessionStateChanged {
        state: Activity,
    },
    BackgroundTasksChanged {
        tasks: Vec<IgnoredAny>,
    },
    ApiRetry(Retry),
    #[serde(other)]
    Other,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "snake_case")]
pub enum Activity {
    Idle,
    #[serde(other)]
    Busy,
}

#[derive(Deserialize)]
pub struct Retry {
    pub attempt: u32,
    pub retry_delay_ms: f64,
    pub error: ApiError,
    pub error_status: Option<u16>,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Stream {
    MessageStart {
        message: Message,
    },
    MessageDelta {
        usage: Tokens,
    },
    ContentBlockDelta {
        delta: Delta,
    },
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
pub struct Delta {
    pub text: Option<String>,
    pub thinking: Option<String>,
}

#[derive(Deserialize)]
pub struct Assistant {
    pub message: Message,
    /// Set on a subagent's messages.
    pub parent_tool_use_id: Option<String>,
    /// The message is Claude Code's report of an error, and not the model's.
    pub error: Option<ApiError>,
}

#[derive(Deserialize)]
pub struct Message {
    #[serde(default)]
    pub id: String,
    pub content: Content,
    #[serde(default)]
    pub usage: Tokens,
}

#[derive(Deserialize)]
pub struct User {
    pub message: Message,
    #[serde(default)]
    pub tool_result_meta: Vec<ResultNote>,
}

#[derive(Deserialize)]
pub struct ResultNote {
    pub refused_by: Option<String>,
}

#[derive(Deserialize)]
#[serde(untagged)]
pub enum Content {
    Text(String),
    Blocks(Vec<Block>),
}

impl Content {
    pub fn blocks(self) -> Vec<Block> {
        match self {
            Self::Text(text) => vec![Block::Text { text }],
            Self::Blocks(blocks) => blocks,
        }
    }

    pub fn text(self) -> String {
        let texts = self.blocks().into_iter().filter_map(|block| match block {
            Block::Text { text } => Some(text),
            _ => None,
        });
        texts.collect::<Vec<_>>().join("\n")
    }
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Block {
    Text {
        text: String,
    },
    ToolUse {
        id: String,
        name: String,
        input: Value,
    },
    ToolResult {
        tool_use_id: String,
        content: Option<Content>,
        #[serde(default)]
        is_error: bool,
    },
    #[serde(other)]
    Other,
}

/// A `result` line. `/clear` gives one too, as does each turn that Claude Code starts by itself.
#[derive(Deserialize)]
pub struct Ending {
    pub subtype: String,
    pub is_error: bool,
    #[serde(default)]
    pub result: String,
    #[serde(default)]
    pub errors: Vec<String>,
    pub api_error_status: Option<u16>,
    pub user_message_uuid: Option<String>,
    /// Unlike `total_cost_usd`, it never holds what was spent before a resume.
    #[serde(default)]
    pub model_usage_since_last_result: BTreeMap<String, ModelUsage>,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "snake_case")]
pub enum Lifecycle {
    Queued,
    Started,
    #[serde(other)]
    Over,
}

/// A subscription's usage window.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Limit {
    pub status: String,
    /// In seconds since the Unix epoch.
    pub resets_at: Option<u64>,
}

#[derive(Deserialize)]
#[serde(tag = "subtype", rename_all = "snake_case")]
pub enum Request {
    CanUseTool(Call),
    HookCallback { input: Hook },
}

#[derive(Deserialize)]
#[serde(tag = "hook_event_name")]
pub enum Hook {
    PreToolUse(Call),
    Stop {},
}

#[derive(Deserialize)]
pub struct Response {
    pub error: Option<String>,
    pub response: Option<Greeting>,
}

#[derive(Deserialize)]
pub struct Greeting {
    pub current_permission_mode: Option<String>,
}

const INITIALIZE: &str = "initialize";

/// An ask may wait for days. This is about the longest that a JavaScript timer can.
const HOOK_TIMEOUT_SECONDS: u32 = 2_000_000;

pub fn initialize(schema: Option<Value>, skills: Option<&[String]>) -> Value {
    let hook = json!([{"hookCallbackIds": ["heeler"], "timeout": HOOK_TIMEOUT_SECONDS}]);
    let mut request = json!({"subtype": INITIALIZE, "hooks": {"PreToolUse": hook}});
    if let Some(schema) = schema {
        request["jsonSchema"] = schema;
        request["hooks"]["Stop"] = hook;
    }
    if let Some(skills) = skills {
        request["skills"] = json!(skills);
    }
    json!({"type": "control_request", "request_id": INITIALIZE, "request": request})
}

/// Also stops background subagents, and drops a prompt that has not started.
pub fn interrupt() -> Value {
    let request = json!({"subtype": "interrupt", "cancel_queued": true});
    json!({"type": "control_request", "request_id": "interrupt", "request": request})
}

pub fn command(uuid: &str, text: &str) -> Value {
    json!({"type": "user", "uuid": uuid, "message": {"role": "user", "content": text}})
}

/// Plain text, in which `/command` and `@file` mean nothing.
pub fn prompt(uuid: &str, text: &str) -> Value {
    let mut message = command(uuid, text);
    message["client_composed"] = json!(true);
    message
}

pub fn reply(request_id: &str, response: Value) -> Value {
    let response = json!({"subtype": "success", "request_id": request_id, "response": response});
    json!({"type": "control_response", "response": response})
}

pub fn refusal(request_id: &str) -> Value {
    let error = "heeler cannot answer this request";
    let response = json!({"subtype": "error", "request_id": request_id, "error": error});
    json!({"type": "control_response", "response": response})
}

/// The same in a replay, and unique otherwise: Claude Code skips a message that it has seen.
pub fn uuid(of: &impl Serialize) -> String {
    let hex = Digest::of(of).to_string();
    format!("{}-{}-4{}-8{}-{}", &hex[..8], &hex[8..12], &hex[12..15], &hex[15..18], &hex[18..30])
}
