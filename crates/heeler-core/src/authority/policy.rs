//! What an agent may do without a person.

use serde::{Deserialize, Serialize};

/// From the strictest to the widest.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Mode {
    ReadOnly,
    Ask,
    #[default]
    Edit,
    Full,
}

#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
pub struct Policy {
    pub mode: Mode,
    /// Patterns for commands and tools that need no ask.
    pub allow: Vec<String>,
}
