//! What the user's config says about the rules.

use serde::Deserialize;

use super::looping::Thresholds;
use crate::notice::StuckMinutes;

#[derive(Debug, Default, Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Tuning {
    pub stuck_minutes: StuckMinutes,
    pub on_stuck: Remedy,
    pub on_looping: Remedy,
    pub looping: Thresholds,
}

/// What heeler does about an agent of its own. Of any other it can only tell.
#[derive(Debug, Default, Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Remedy {
    #[default]
    Notify,
    /// Shows the agent the evidence, and notifies only if it happens again.
    Nudge,
    /// Ends its turn, and notifies.
    Interrupt,
}
