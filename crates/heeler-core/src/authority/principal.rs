//! Who is acting. The daemon sets it from how a call arrived, never from what the call says.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::id::{Owner, Stem, TokenId};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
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
    /// An agent that heeler did not start: one that calls through MCP, or from the processes of a
    /// watched session. The stem tells one conversation from another.
    Guest(Stem),
    /// A runner on another machine, from one start of it to its end.
    Runner(Stem),
    /// heeler itself: timers, scripts and the pool.
    System,
    Unknown,
}

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Authority {
    None,
    Steer,
    Approve,
    Manage,
}

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum TokenScope {
    /// Only the requests of external agents. It does not even read.
    Work,
    Observe,
    Prompt,
    Approve,
    Manage,
}

impl Principal {
    /// The most that its origin allows.
    pub fn authority(self) -> Authority {
        match self {
            Self::User | Self::Remote { scope: TokenScope::Manage, .. } => Authority::Manage,
            Self::PermissionTool | Self::Remote { scope: TokenScope::Approve, .. } => {
                Authority::Approve
            }
            Self::Agent(_)
            | Self::Guest(_)
            | Self::Runner(_)
            | Self::System
            | Self::Remote { scope: TokenScope::Prompt, .. } => Authority::Steer,
            Self::Unknown | Self::Remote { scope: TokenScope::Work | TokenScope::Observe, .. } => {
                Authority::None
            }
        }
    }

    pub fn is_worker(self) -> bool {
        matches!(self, Self::Remote { scope: TokenScope::Work, .. })
    }

    pub fn is_agent(self) -> bool {
        matches!(self, Self::Agent(_) | Self::Guest(_))
    }

    /// What it works for, if it is an agent that heeler started.
    pub fn agent(self) -> Option<Owner> {
        match self {
            Self::Agent(owner) => Some(owner),
            _ => None,
        }
    }

    pub fn token(self) -> Option<TokenId> {
        match self {
            Self::Remote { token, .. } => Some(token),
            _ => None,
        }
    }

    pub(crate) fn origin(self) -> &'static str {
        match self {
            Self::User => "user",
            Self::Remote { .. } => "remote",
            Self::PermissionTool => "permission_tool",
            Self::Agent(_) | Self::Guest(_) => "model",
            Self::Runner(_) => "runner",
            Self::System => "system",
            Self::Unknown => "unknown",
        }
    }
}

impl std::fmt::Display for Principal {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::User => write!(f, "the user"),
            Self::Remote { token, .. } => write!(f, "token {token}"),
            Self::PermissionTool => write!(f, "the permission tool"),
            Self::Agent(Owner::Run(run)) => write!(f, "an agent of run {run}"),
            Self::Agent(Owner::Session(session)) => write!(f, "the agent of session {session}"),
            Self::Guest(stem) => write!(f, "guest agent {stem}"),
            Self::Runner(life) => write!(f, "runner {life}"),
            Self::System => write!(f, "heeler"),
            Self::Unknown => write!(f, "an unknown caller"),
        }
    }
}
