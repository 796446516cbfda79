//! Flags that several commands share, and how their values are read.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, value_parser};
use heeler_core::api::Limits;
use heeler_core::authority::{Mode, TokenScope};
use heeler_core::time::Millis;
use heeler_core::usage::{Caps, Usd};
use serde::de::DeserializeOwned;

#[derive(Args)]
#[command(next_help_heading = "Limits")]
pub struct CapFlags {
    /// Pause once this many dollars are spent
    #[arg(long, value_name = "USD", value_parser = dollars, allow_negative_numbers = true)]
    max_cost: Option<Usd>,
    /// Pause once this many tokens are spent: input plus output, without cache reads
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    max_tokens: Option<u64>,
    /// Pause after working this long, such as 90s, 30m or 2h
    #[arg(long, value_name = "TIME", value_parser = duration)]
    max_time: Option<Millis>,
}

impl From<CapFlags> for Caps {
    fn from(flags: CapFlags) -> Self {
        Self { cost: flags.max_cost, tokens: flags.max_tokens, time: flags.max_time }
    }
}

#[derive(Args)]
#[command(next_help_heading = "Limits")]
pub struct LimitFlags {
    /// How many requests may work at once [default: 16 on this machine, as far as free memory allows]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    #[arg(allow_negative_numbers = true)]
    concurrency: Option<u32>,
    /// Pause after this many requests in all [default: 1000]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    #[arg(allow_negative_numbers = true)]
    max_agents: Option<u32>,
    #[command(flatten)]
    caps: CapFlags,
}

impl From<LimitFlags> for Limits {
    fn from(LimitFlags { concurrency, max_agents, caps }: LimitFlags) -> Self {
        Self { concurrency, max_agents, caps: caps.into() }
    }
}

/// The flags that set these caps, each after a space.
pub fn limit_flags(Limits { caps, max_agents, .. }: &Limits) -> String {
    let flags = [
        caps.cost.map(|cost| format!(" --max-cost {}", f64::from(cost))),
        caps.tokens.map(|tokens| format!(" --max-tokens {tokens}")),
        caps.time.map(|time| format!(" --max-time {time}")),
        max_agents.map(|most| format!(" --max-agents {most}")),
    ];
    flags.into_iter().flatten().collect()
}

#[derive(Args)]
#[command(next_help_heading = "Permissions")]
pub struct PolicyFlags {
    /// What agents may do without asking [default: edit]
    #[arg(long, value_name = "MODE")]
    #[arg(value_parser = one_of::<Mode>(&["read-only", "ask", "edit", "full"]))]
    pub permissions: Option<Mode>,
    /// Allow matching commands and tools without asking, such as 'npm test *', or read-only for
    /// all that only read; can be repeated
    #[arg(long, value_name = "PATTERN")]
    pub allow: Vec<String>,
    /// Work in a git worktree, not in this checkout
    #[arg(long)]
    pub isolate: bool,
}

#[derive(Args)]
pub struct PresenceFlags {
    /// For CI: deny asks, exit with 4 instead of waiting for quota, and cancel the run if this
    /// command is lost
    #[arg(long)]
    pub unattended: bool,
    /// Print the run's id and leave it running
    #[arg(long)]
    pub detach: bool,
}

impl PresenceFlags {
    pub fn tied(&self) -> bool {
        self.unattended && !self.detach
    }
}

/// Reads an enum of the API by the names that it has in JSON.
pub fn one_of<T>(names: &'static [&'static str]) -> impl TypedValueParser<Value = T>
where
    T: DeserializeOwned + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(names).try_map(|name| serde_json::from_value(name.into()))
}

pub fn dollars(text: &str) -> Result<Usd, &'static str> {
    let amount = text.trim_start_matches('$').parse::<f64>().ok();
    let amount = amount.filter(|amount| amount.is_finite() && *amount >= 0.0);
    amount.map(Usd::from).ok_or("give an amount of dollars, such as 2.50")
}

pub fn duration(text: &str) -> Result<Millis, &'static str> {
    text.parse()
}

pub fn token_scope() -> impl TypedValueParser<Value = TokenScope> {
    one_of(&["observe", "prompt", "approve", "manage"])
}
