//! Asks, and the rules that decide their like.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::agent::CallId;
use crate::ask::Verdict;
use crate::id::Stem;

/// Open asks, oldest first.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct ListAsks {}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct DecideAsk {
    pub id: String,
    pub verdict: Verdict,
    /// If given, it must be the ask's binding.
    pub binding: Option<String>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct ListRules {}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct RevokeRule {
    pub id: String,
}

/// From a hook that has posted an ask. Answers with nothing if the ask is withdrawn, and a caller
/// that hangs up withdraws it.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct AwaitDecision {
    pub session: Stem,
    pub call: CallId,
    /// The wait hides the agent's own dialog, so it ends when the user is back.
    pub while_away: bool,
}

/// Whether nobody is at the agents' own terminals.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct SetAway {
    pub away: bool,
}
