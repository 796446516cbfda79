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
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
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

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// For work that names none. Unset, the first installed of claude, codex, opencode and gemini.
    default_agent: Option<String>,
    /// With `device`, only paired devices and tokens decide asks, pair and mint.
    pub approvals: Approvals,
    /// Hides the store and this file from agents.
    #[schemars(extend("default" = usual().shield))]
    shield: Option<bool>,
    /// A program, with its arguments, that is put each permission ask first.
    permission_tool: Option<Vec<String>>,
    /// An agent, by the name that `--agent` takes.
    agents: BTreeMap<String, AgentEntry>,
    /// Where the API and the panel are served.
    pub server: Server,
    /// What an agent that heeler did not start may run without asking.
    pub mcp: mcp::Mcp,
    /// When an agent counts as stuck or looping, and what is done then.
    oversight: Tuning,
    /// How many agents work at once, and for how long.
    limits: Limits,
    /// What follows when an agent fails.
    retry: Retry,
    /// How long what ended work leaves behind is kept.
    retention: retention::RetentionEntry,
    /// What is set aside for a request, and what a day may cost.
    budget: Budget,
    /// A model's price, by a part of its name; the longest that fits counts. It serves only where
    /// an agent reports no cost.
    prices: BTreeMap<String, Price>,
    /// A model's tier, by a part of its name; the longest that fits counts.
    tiers: BTreeMap<String, Tier>,
    /// A place that notices are sent to.
    #[schemars(with = "BTreeMap<String, heeler_core::notice::ChannelEntry>")]
    channels: BTreeMap<ChannelName, Channel>,
    /// Whether the desktop is a channel without an entry. Unset, it is where there is one.
    desktop: Option<bool>,
    /// Pushes to phones through Expo.
    expo: ExpoEntry,
    /// How worktrees are prepared. The name is the path of a repository's root.
    worktrees: BTreeMap<std::path::PathBuf, setup::SetupEntry>,
    /// Pushes to paired browsers.
    push: push::PushEntry,
    /// How to reach NATS, for remote runs and for runners.
    pub cluster: Option<ClusterEntry>,
    /// What this machine takes on as a runner. It is read when the runner starts.
    pub runner: cluster::RunnerEntry,
}

#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Server {
    /// Port 0 is any free port, and the same one each time if it can be. A change needs `heeler
    /// daemon stop`.
    pub listen: SocketAddr,
    /// Where a tailnet or a reverse proxy serves the daemon. Every link then leads there.
    public_url: Option<Origin>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct Limits {
    /// Requests at work in each run, unless `--concurrency` is given.
    #[schemars(extend("default" = usual().run_concurrency))]
    concurrency: Option<NonZeroU32>,
    /// Agents at work on this machine. Unset, as many as free memory holds.
    machine_concurrency: Option<NonZeroU32>,
    /// For an agent to start.
    #[schemars(extend("default" = usual().start_timeout))]
    start_timeout: Option<Span>,
    /// Of silence outside a tool call, unless a request gives `stallMs`.
    #[schemars(extend("default" = usual().stall))]
    stall: Option<Span>,
    /// For a request in all, unless it gives `timeoutMs`.
    #[schemars(extend("default" = usual().timeout))]
    timeout: Option<Span>,
    /// Then an idle session gives up its process.
    #[schemars(extend("default" = usual().idle))]
    idle: Option<Span>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct Retry {
    /// For a request whose failure may pass.
    #[schemars(extend("default" = usual().attempts))]
    attempts: Option<NonZeroU32>,
    /// Before the second attempt; it doubles each time.
    #[schemars(extend("default" = usual().backoff))]
    backoff: Option<Span>,
    /// Without it, a spent quota pauses the run.
    #[schemars(extend("default" = usual().wait_for_quota))]
    wait_for_quota: Option<bool>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct Budget {
    /// Expected of a request until one is answered.
    #[schemars(extend("default" = usual().reserve_cost))]
    reserve_cost: Option<Dollars>,
    /// The same, in tokens.
    #[schemars(extend("default" = usual().reserve_tokens))]
    reserve_tokens: Option<u64>,
    /// Caps on all runs and sessions together, by your local day.
    daily: CapsEntry,
}

impl Default for Server {
    fn default() -> Self {
        Self { listen: (Ipv4Addr::LOCALHOST, 0).into(), public_url: None }
    }
}

/// Every key, with its doc and its default.
pub fn schema() -> serde_json::Value {
    let settings = SchemaSettings::draft2020_12().with(|it| it.inline_subschemas = true);
    settings.into_generator().into_root_schema_for::<Config>().to_value()
}

fn usual() -> Settings {
    Settings::default()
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
        let (usual, limits, retry) = (usual(), &self.limits, &self.retry);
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
