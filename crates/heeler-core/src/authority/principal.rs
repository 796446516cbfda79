//! Who is acting. The daemon sets it from how a call arrived, never from what the call says.

use serde::{Deserialize, Serialize};

use crate::id::{Owner, TokenId};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Principal {
    /// The person at this machine.
    User,
    Remote {
        token: TokenId,
        scope: TokenScope,
    },
    /// The program that the user configured to decide asks.
    PermissionTool,
    /// A process under a keeper.
    Agent(Owner),
    /// heeler itself: timers, scripts and the pool.
    System,
    Unknown,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Authority {
    None,
    Steer,
    Approve,
    Manage,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TokenScope {
    Observe,
    Prompt,
    Approve,
    Manage,
}
