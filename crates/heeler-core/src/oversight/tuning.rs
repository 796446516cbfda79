//! What the user's config says about the rules.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::looping::Thresholds;
use crate::notice::StuckMinutes;

#[derive(Debug, Default, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Tuning {
    /// Of silence before an agent is stuck, from 1 to 240. A run stalls after two thirds of it.
    pub stuck_minutes: StuckMinutes,
    /// What heeler does about a stuck agent of its own.
    pub on_stuck: Remedy,
    /// What heeler does about a looping agent of its own.
    pub on_looping: Remedy,
    /// How many it takes to make a loop, from 2.
    pub looping: Thresholds,
}

/// What heeler does about an agent of its own. Of any other it can only tell.
#[derive(Debug, Default, Clone, Copy, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Remedy {
    #[default]
    Notify,
    /// Shows the agent the evidence, and notifies only if it happens again.
    Nudge,
    /// Ends its turn, and notifies.
    Interrupt,
}
