//! Guests: agents that heeler did not start. The user's allowance stands in for their charter.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Mode, Policy};
use crate::usage::Caps;
use crate::work::Charter;

/// What a guest may start without asking.
#[derive(Debug, Clone, PartialEq)]
pub struct Allowance {
    pub policy: Policy,
    pub max_agents: u32,
    pub caps: Caps,
}

/// Where a run was asked for, as the caller tells it. It grants nothing.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Conversation {
    /// The name of the agent's program.
    pub agent: String,
    /// The vendor's own id, if it tells one.
    pub id: Option<String>,
}

impl Default for Allowance {
    fn default() -> Self {
        Self {
            policy: Policy { mode: Mode::ReadOnly, allow: Vec::new() },
            max_agents: 20,
            caps: Caps { cost: Some(2.0.into()), ..Caps::default() },
        }
    }
}

impl Allowance {
    pub(crate) fn confine(&self, charter: Charter) -> Charter {
        Charter {
            policy: charter.policy.within(&self.policy),
            caps: charter.caps.within(&self.caps),
            ..charter
        }
    }

    /// The names of the limits that a run would go beyond.
    pub(crate) fn exceeded_by(&self, charter: &Charter, max_agents: u32) -> Vec<&'static str> {
        let (allowed, wanted) = (self.confine(charter.clone()), &charter.policy);
        let allows_more = wanted.allow.iter().any(|it| !allowed.policy.allow.contains(it));
        let limits = [
            ("permissions", allowed.policy.mode != wanted.mode || allows_more),
            ("requests", max_agents > self.max_agents),
            ("budget", allowed.caps != charter.caps),
        ];
        limits.into_iter().filter(|(_, exceeded)| *exceeded).map(|(name, _)| name).collect()
    }
}

impl fmt::Display for Conversation {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.agent)?;
        self.id.iter().try_for_each(|id| write!(f, ", conversation {id}"))
    }
}
