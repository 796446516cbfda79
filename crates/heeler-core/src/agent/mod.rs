//! Agents as the core sees them: what to start, what to tell it, and what it reports.

mod model;
mod profile;
mod wire;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::refusal::{Code, Refusal};

pub use profile::{AgentTypes, Context, Profile};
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
    /// Runs the commands of `exec()`.
    Shell,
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

/// The agents that a run or session can use.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
pub struct Agents {
    pub found: BTreeMap<String, Agent>,
    /// Agents that are known and cannot be used, with the reason.
    pub missing: BTreeMap<String, Refusal>,
}

impl Agents {
    pub fn get(&self, name: &str) -> Result<&Agent, Refusal> {
        self.found.get(name).ok_or_else(|| {
            self.missing.get(name).cloned().unwrap_or_else(|| {
                let names: Vec<_> = self.found.keys().map(String::as_str).collect();
                Code::BadInput.because(format!("no agent is named `{name}`")).hint(format!(
                    "choose from {}, or add [agents.{name}] to the config",
                    names.join(", ")
                ))
            })
        })
    }
}
