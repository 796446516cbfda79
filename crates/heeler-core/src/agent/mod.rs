//! Agents as the core sees them: what to start, what to tell it, and what it reports.

mod model;
mod profile;
mod wire;

use std::collections::BTreeMap;
use std::sync::LazyLock;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::refusal::{Code, Refusal};

pub use profile::{AgentTypes, Context, Profile};
pub use wire::*;

/// The name of the built-in agent that makes its answers up.
pub const REHEARSAL: &str = "rehearsal";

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

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Protocol {
    Claude,
    Codex,
    Acp,
    External,
    #[schemars(skip)]
    Rehearsal,
    /// Runs the commands of `exec()`.
    #[schemars(skip)]
    Shell,
    /// Whichever the runner has under the agent's name.
    #[schemars(skip)]
    Remote,
}

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Tier {
    Fast,
    Standard,
    Strong,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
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
    /// Any other name is a runner's to know.
    pub remote: bool,
}

static REMOTE: LazyLock<Agent> = LazyLock::new(|| Agent {
    name: String::new(),
    protocol: Protocol::Remote,
    command: Vec::new(),
    shared: false,
    models: BTreeMap::new(),
});

impl Agents {
    /// For a remote run, to which it does not matter what is installed here.
    pub fn on_runners(mut self) -> Self {
        self.found.retain(|_, it| matches!(it.protocol, Protocol::External | Protocol::Rehearsal));
        Self { found: self.found, missing: BTreeMap::new(), remote: true }
    }

    pub fn get(&self, name: &str) -> Result<&Agent, Refusal> {
        self.found.get(name).or(self.remote.then(|| &*REMOTE)).ok_or_else(|| {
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
