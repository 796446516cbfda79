//! The frames of the attach protocol, which `docs/attach.md` describes.

use serde::{Deserialize, Serialize};

use crate::id::SessionId;
use crate::refusal::Refusal;
use crate::session::SessionView;

pub const VERSION: u32 = 1;
/// The most bytes in a frame from a client.
pub const FRAME_LIMIT: usize = 1 << 20;

/// One WebSocket text message: a [`Call`] from a client, or a [`Told`] from the server.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Frame<T> {
    /// Chosen by the client and repeated in the reply. A push has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<serde_json::Value>,
    #[serde(flatten)]
    pub body: T,
}

/// What a client asks. A `bg_id` may be a unique prefix.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all_fields = "camelCase")]
pub enum Call {
    #[serde(rename = "bg-list")]
    List { all: Option<bool> },
    #[serde(rename = "bg-view")]
    View { bg_id: String, lines: Option<usize> },
    #[serde(rename = "bg-attach")]
    Attach { bg_id: String, lines: Option<usize>, since_seq: Option<u64> },
    #[serde(rename = "bg-prompt")]
    Prompt { bg_id: String, text: String },
    #[serde(rename = "bg-stop-turn")]
    StopTurn { bg_id: String },
    #[serde(rename = "bg-detach")]
    Detach { bg_id: String },
    #[serde(rename = "bg-stop")]
    Stop { bg_id: String },
    #[serde(rename = "bg-rename")]
    Rename { bg_id: String, title: String },
    #[serde(rename = "bg-resume")]
    Resume { bg_id: String, text: Option<String> },
    /// Takes control, or gives it up. Meanwhile no other attached client may steer.
    #[serde(rename = "bg-control")]
    Control {
        bg_id: String,
        #[serde(default)]
        release: bool,
    },
}

/// What the server says: the reply to each [`Call`] under its name, then the pushes.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all_fields = "camelCase")]
pub enum Told {
    #[serde(rename = "bg-list")]
    List { sessions: Vec<SessionView> },
    #[serde(rename = "bg-view")]
    View { session: SessionView, log: String },
    /// Frames that are replayed follow it.
    #[serde(rename = "bg-attach")]
    Attach {
        bg_id: SessionId,
        hello: Hello,
        /// The last lines, up to `latest_seq`.
        log: String,
        latest_seq: u64,
        #[serde(flatten)]
        replay: Option<Replay>,
    },
    #[serde(rename = "bg-prompt")]
    Prompt { bg_id: SessionId, sent: bool },
    #[serde(rename = "bg-stop-turn")]
    StopTurn { bg_id: SessionId, sent: bool },
    #[serde(rename = "bg-detach")]
    Detach { bg_id: SessionId },
    #[serde(rename = "bg-stop")]
    Stop { session: SessionView },
    #[serde(rename = "bg-rename")]
    Rename { session: SessionView },
    #[serde(rename = "bg-resume")]
    Resume { session: SessionView },
    /// Also pushed to a client that another has displaced; `by` then says who.
    #[serde(rename = "bg-control")]
    Control {
        bg_id: SessionId,
        controlling: bool,
        #[serde(skip_serializing_if = "Option::is_none")]
        by: Option<String>,
    },
    #[serde(rename = "error")]
    Error(Refusal),
    #[serde(rename = "bg-event")]
    Event { bg_id: SessionId, seq: u64, event: Event },
    #[serde(rename = "bg-log")]
    Log { bg_id: SessionId, seq: u64, chunk: String },
    #[serde(rename = "bg-lag")]
    Lag {
        bg_id: SessionId,
        lagging: bool,
        #[serde(flatten)]
        recovery: Option<Recovery>,
    },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Hello {
    pub version: u32,
    pub session: SessionView,
}

/// On a repeated attach, or one with `sinceSeq`.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Replay {
    pub reattached: bool,
    /// How many frames come again.
    pub replayed: u64,
    /// The missed frames are out of reach: start anew from `log`.
    pub replay_truncated: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Recovery {
    pub dropped: u64,
    pub latest_seq: u64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "kebab-case")]
pub enum Event {
    /// A prompt is stored, and will be a turn.
    Accepted,
    TurnStarted {
        turn: u32,
    },
    TurnEnded {
        turn: u32,
        outcome: Outcome,
    },
    Idle,
    Error {
        message: String,
    },
    /// The agent has left the session.
    TransportClosed,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    Answered,
    Interrupted,
    Failed,
}
