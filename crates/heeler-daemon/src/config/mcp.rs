//! `[mcp]`: what an agent that heeler did not start may run without asking.

use std::num::NonZeroU32;

use heeler_core::authority::{Allowance, Mode, Policy};
use heeler_core::usage::Caps;
use schemars::JsonSchema;
use serde::Deserialize;

use super::value::{Dollars, Span};

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Mcp {
    /// The widest mode.
    #[schemars(extend("default" = Allowance::default().policy.mode))]
    permissions: Option<Mode>,
    /// The patterns that it may pass as `--allow`.
    allow: Vec<String>,
    /// The most requests of a run.
    #[schemars(extend("default" = Allowance::default().max_agents))]
    max_agents: Option<NonZeroU32>,
    /// The highest cap on cost.
    #[schemars(extend("default" = Allowance::default().caps.cost))]
    max_cost: Option<Dollars>,
    /// The highest cap on tokens.
    max_tokens: Option<u64>,
    /// The highest cap on time.
    max_time: Option<Span>,
}

impl Mcp {
    pub fn allowance(&self) -> Allowance {
        let usual = Allowance::default();
        Allowance {
            policy: Policy {
                mode: self.permissions.unwrap_or(usual.policy.mode),
                allow: self.allow.clone(),
            },
            max_agents: self.max_agents.map_or(usual.max_agents, NonZeroU32::get),
            caps: Caps {
                cost: self.max_cost.map(|it| it.0).or(usual.caps.cost),
                tokens: self.max_tokens,
                time: self.max_time.map(|it| it.0.into()),
            },
        }
    }
}
