//! The user's config. An edit is in force from the next command on, with no restart.

mod advice;
mod agents;
mod channels;
mod cluster;
mod file;
mod live;
mod mcp;
mod push;
mod repository;
mod retention;
mod setup;
#[cfg(test)]
mod tests;
mod value;

use std::collections::BTreeMap;
use std::net::{Ipv4Addr, SocketAddr};
use std::num::NonZeroU32;
use std::sync::LazyLock;

use heeler_agents::{adapter, free_memory};
use heeler_core::agent::Tier;
use heeler_core::budget::Price;
use heeler_core::oversight::Tuning;
use heeler_core::refusal::Refusal;
use heeler_core::settings::{Approvals, Settings};
use heeler_home::Home;
use heeler_notify::Channel;
use serde::Deserialize;

use agents::AgentEntry;
pub use agents::agents;
pub use channels::{ChannelName, Channels, ExpoEntry, with_channel, without_channel};
pub use cluster::ClusterEntry;
pub use live::LiveConfig;
pub use repository::Ceilings;
use value::{CapsEntry, Dollars, Origin, Span};

/// What an agent's process and its commands usually take.
const AGENT_BYTES: u64 = 300 << 20;

static DEFAULTS: LazyLock<Config> = LazyLock::new(|| {
    toml::from_str(include_str!("defaults.toml")).expect("tests load the defaults")
});

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    default_agent: Option<String>,
    pub approvals: Approvals,
    shield: Option<bool>,
    permission_tool: Option<Vec<String>>,
    agents: BTreeMap<String, AgentEntry>,
    pub server: Server,
    pub mcp: mcp::Mcp,
    oversight: Tuning,
    limits: Limits,
    retry: Retry,
    retention: retention::RetentionEntry,
    budget: Budget,
    prices: BTreeMap<String, Price>,
    tiers: BTreeMap<String, Tier>,
    channels: BTreeMap<ChannelName, Channel>,
    /// Whether the desktop is a channel without an entry. Unset, it is where there is one.
    desktop: Option<bool>,
    expo: ExpoEntry,
    /// By the root of a repository.
    worktrees: BTreeMap<std::path::PathBuf, setup::SetupEntry>,
    push: push::PushEntry,
    pub cluster: Option<ClusterEntry>,
    pub runner: cluster::RunnerEntry,
}

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Server {
    pub listen: SocketAddr,
    public_url: Option<Origin>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Limits {
    concurrency: Option<NonZeroU32>,
    machine_concurrency: Option<NonZeroU32>,
    start_timeout: Option<Span>,
    stall: Option<Span>,
    timeout: Option<Span>,
    idle: Option<Span>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Retry {
    attempts: Option<NonZeroU32>,
    backoff: Option<Span>,
    wait_for_quota: Option<bool>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Budget {
    reserve_cost: Option<Dollars>,
    reserve_tokens: Option<u64>,
    daily: CapsEntry,
}

impl Default for Server {
    fn default() -> Self {
        Self { listen: (Ipv4Addr::LOCALHOST, 0).into(), public_url: None }
    }
}

/// What the config says about the oversight rules.
pub fn tuning(home: &Home) -> Result<Tuning, Refusal> {
    Ok(Config::load(home)?.oversight)
}

impl Config {
    pub fn load(home: &Home) -> Result<Self, Refusal> {
        let mut config: Self = file::read(&home.config_file())?;
        config.prices = DEFAULTS.prices.clone().into_iter().chain(config.prices).collect();
        config.tiers = DEFAULTS.tiers.clone().into_iter().chain(config.tiers).collect();
        config.complete_agents(&DEFAULTS.agents, home)?;
        config.cluster.iter_mut().for_each(|cluster| cluster.anchor(&home.config));
        Ok(config)
    }

    pub fn settings(&self, home: &Home) -> Settings {
        let (usual, limits, retry) = (Settings::default(), &self.limits, &self.retry);
        let span = |given: Option<Span>, usual| given.map_or(usual, |span| span.0);
        let real = |path: std::path::PathBuf| path.canonicalize().unwrap_or(path);
        let own = [real(home.private()), real(home.config.clone()).join("config.toml")];
        let secret_files = self.cluster.iter().flat_map(ClusterEntry::secret_files).map(real);
        let lease = self.cluster.as_ref().and_then(|cluster| cluster.lease);
        Settings {
            slots: limits.machine_concurrency.map(NonZeroU32::get),
            free_room: (free_memory() / AGENT_BYTES).clamp(2, 512) as u32,
            run_concurrency: limits.concurrency.map_or(usual.run_concurrency, NonZeroU32::get),
            lease: lease.map_or(usual.lease, |it| it.0),
            external_agents: self.external_agents(),
            attempts: retry.attempts.map_or(usual.attempts, NonZeroU32::get),
            backoff: span(retry.backoff, usual.backoff),
            start_timeout: span(limits.start_timeout, usual.start_timeout),
            stall: span(limits.stall, usual.stall),
            timeout: span(limits.timeout, usual.timeout),
            idle: span(limits.idle, usual.idle),
            wait_for_quota: retry.wait_for_quota.unwrap_or(usual.wait_for_quota),
            daily: self.budget.daily.into(),
            reserve_cost: self.budget.reserve_cost.map_or(usual.reserve_cost, |it| it.0),
            reserve_tokens: self.budget.reserve_tokens.unwrap_or(usual.reserve_tokens),
            prices: self.prices.clone(),
            tiers: self.tiers.clone(),
            approvals: self.approvals,
            shield: self.shield.unwrap_or(usual.shield),
            public_url: self.server.public_url.clone().map(|origin| origin.0),
            allowance: self.mcp.allowance(),
            push_wait: span(self.push.wait, usual.push_wait),
            permission_tool: self.permission_tool.clone(),
            channels: self.channels().named.iter().map(|(name, it)| it.recipient(name)).collect(),
            oversight: self.oversight.clone(),
            retention: self.retention.retention(),
            private: own.into_iter().chain(secret_files).collect(),
            utc_offset_seconds: jiff::tz::TimeZone::system()
                .to_offset(jiff::Timestamp::now())
                .seconds(),
            vendor_command: adapter::vendor_command,
        }
    }
}
