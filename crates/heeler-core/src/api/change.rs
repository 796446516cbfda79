//! The changes of isolated work.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Environment;
use crate::id::Stem;

/// The patches of a run or session that make up its change: by default those of answered
/// requests, or all if there are none of those.
#[derive(Default, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Selection {
    pub id: String,
    /// Requests, by id or number.
    #[serde(default)]
    pub with: Vec<String>,
    #[serde(default)]
    pub without: Vec<String>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct ShowDiff {
    #[serde(flatten)]
    pub selection: Selection,
    /// Gives each patch's own text too.
    #[serde(default)]
    pub by_request: bool,
}

/// Answers once all of it is applied, and refuses if none is.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct ApplyChange {
    #[serde(flatten)]
    pub selection: Selection,
    /// At least the first 12 characters.
    pub hash: String,
    /// Lands on this new branch and not in the checkout. An empty name is `heeler/ID`.
    pub branch: Option<String>,
}

/// Starts an isolated session that merges a change with the checkout as it is now.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct ResolveChange {
    #[serde(flatten)]
    pub selection: Selection,
    /// Chosen by the client, so that sending this again starts no second session.
    pub session: Stem,
    pub agent: Option<String>,
    pub environment: Environment,
}

/// Deletes the worktrees and commits of a run or session, for good.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct DiscardChange {
    pub id: String,
}
