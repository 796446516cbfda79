//! Agents as the core sees them: what to start, what to tell it, and what it reports.

mod profile;
mod wire;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub use profile::{Context, Profile};
pub use wire::*;

/// An agent as config and `PATH` define it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Agent {
    pub name: String,
    pub protocol: Protocol,
    /// The program, as an absolute path, and the arguments that config gives it. Adapters add theirs.
    pub command: Vec<String>,
    /// One process of an ACP agent may hold several sessions at once.
    pub shared: bool,
    pub models: BTreeMap<Tier, String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Protocol {
    Claude,
    Codex,
    Acp,
    External,
    Rehearsal,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Tier {
    Fast,
    Standard,
    Strong,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Effort {
    Low,
    Medium,
    High,
    Xhigh,
    Max,
}
