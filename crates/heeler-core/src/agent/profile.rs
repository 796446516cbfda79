//! What an agent file asks for.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Effort;
use crate::authority::Mode;
use crate::refusal::{Code, Refusal};
use crate::usage::Caps;

/// An agent file. The default restricts nothing; a list that is `None` allows all.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Profile {
    pub name: Option<String>,
    /// The system prompt.
    pub instructions: String,
    pub model: Option<String>,
    pub effort: Option<Effort>,
    pub mode: Option<Mode>,
    pub worktree: bool,
    /// By Claude Code's names, such as `Read` and `Bash`.
    pub tools: Option<Vec<String>>,
    pub disallowed_tools: Vec<String>,
    pub skills: Option<Vec<String>>,
    pub mcp_servers: Option<Vec<String>>,
    pub hooks: Option<Vec<String>>,
    /// It may not read permanent memory.
    pub no_memory: bool,
    pub max_turns: Option<u32>,
    pub background: bool,
    pub context: Context,
    pub max_depth: Option<u32>,
    pub max_children: Option<u32>,
    pub budget: Caps,
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Context {
    #[default]
    Fresh,
    /// Starts from a copy of the parent's conversation.
    Fork,
}

/// Agent files by name. A broken file is the reason why.
pub type AgentTypes = BTreeMap<String, Result<Profile, String>>;

impl Profile {
    pub fn find(types: &AgentTypes, name: &str) -> Result<Self, Refusal> {
        match types.get(name) {
            Some(Ok(profile)) => Ok(profile.clone()),
            Some(Err(fault)) => Err(Code::BadConfig.because(fault)),
            None => {
                let known: Vec<_> = types.keys().map(String::as_str).collect();
                Err(Code::BadInput.because(format!("no agent type is named `{name}`")).hint(
                    format!("choose from {}, or add a file to .heeler/agents/", known.join(", ")),
                ))
            }
        }
    }
}
