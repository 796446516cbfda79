//! What the user's config and the machine decide for every run.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::agent::{Agent, Tier};
use crate::authority::Allowance;
use crate::budget::Price;
use crate::notice::Recipient;
use crate::oversight::Tuning;
use crate::upkeep::Retention;
use crate::usage::{Caps, Usd};

#[derive(Debug, Clone)]
pub struct Settings {
    /// Agents at work on this machine; `None` is as many as memory holds.
    pub slots: Option<u32>,
    /// How many more agents the free memory can hold.
    pub free_room: u32,
    /// Agents at work for one run, unless it says otherwise.
    pub run_concurrency: u32,
    /// How long a runner's claim lasts without a renewal.
    pub lease: Duration,
    /// Those whose requests workers may claim.
    pub external_agents: BTreeSet<String>,
    pub attempts: u32,
    /// Before the second attempt; it doubles each time.
    pub backoff: Duration,
    pub start_timeout: Duration,
    pub stall: Duration,
    pub timeout: Duration,
    /// After this long idle, a session gives up its process and keeps its conversation.
    pub idle: Duration,
    pub wait_for_quota: bool,
    pub daily: Caps,
    /// What a request is expected to spend until one has been seen.
    pub reserve_cost: Usd,
    pub reserve_tokens: u64,
    /// By a part of a model's name; the longest that fits counts.
    pub prices: BTreeMap<String, Price>,
    pub tiers: BTreeMap<String, Tier>,
    pub approvals: Approvals,
    pub shield: bool,
    /// The origin at which a tailnet or a reverse proxy serves the daemon.
    pub public_url: Option<String>,
    pub allowance: Allowance,
    pub permission_tool: Option<Vec<String>>,
    pub oversight: Tuning,
    pub retention: Retention,
    /// How long a push to a device waits while a person is at a screen.
    pub push_wait: Duration,
    pub channels: Vec<Recipient>,
    /// heeler's own store and config.
    pub private: Vec<PathBuf>,
    /// Where the user's day begins.
    pub utc_offset_seconds: i32,
    /// From the adapters: what opens a conversation in its vendor's own program.
    pub vendor_command: fn(&Agent, &str) -> Option<Vec<String>>,
}

/// Who may decide asks, mint tokens and pair devices.
#[derive(Debug, Default, Clone, Copy, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Approvals {
    #[default]
    User,
    Device,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            slots: None,
            free_room: 16,
            run_concurrency: 16,
            lease: Duration::from_secs(30),
            external_agents: BTreeSet::new(),
            attempts: 3,
            backoff: Duration::from_secs(2),
            start_timeout: Duration::from_secs(30),
            stall: Duration::from_mins(5),
            timeout: Duration::from_hours(4),
            idle: Duration::from_mins(30),
            wait_for_quota: true,
            daily: Caps::default(),
            reserve_cost: 0.25.into(),
            reserve_tokens: 2_000,
            prices: BTreeMap::new(),
            tiers: BTreeMap::new(),
            approvals: Approvals::default(),
            public_url: None,
            allowance: Allowance::default(),
            shield: true,
            permission_tool: None,
            oversight: Tuning::default(),
            retention: Retention::default(),
            push_wait: Duration::from_secs(30),
            channels: Vec::new(),
            private: Vec::new(),
            utc_offset_seconds: 0,
            vendor_command: |_, _| None,
        }
    }
}

/// The entry whose key is the longest part of a model's name.
pub(crate) fn for_model<'a, T>(table: &'a BTreeMap<String, T>, model: &str) -> Option<&'a T> {
    let model = model.to_lowercase();
    let fitting = table.iter().filter(|(part, _)| model.contains(&part.to_lowercase()));
    fitting.max_by_key(|(part, _)| part.len()).map(|(_, entry)| entry)
}
