//! What heeler itself adds to a session's transcript.

use crate::agent::SessionEvent;

#[derive(Debug, Clone, PartialEq)]
pub enum Note {
    /// A prompt is stored, and will be a turn.
    Accepted,
    /// The turn is over, and no other waits.
    Idle,
    Error(String),
    /// A line of heeler's own, such as an ask or a decision.
    Said(String),
    /// What a watched agent did, for which no pool reports.
    Sighted(Box<SessionEvent>),
}
