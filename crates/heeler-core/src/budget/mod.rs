//! What has been spent, and what may still be.

mod caps;
mod threshold;

use std::fmt;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::settings::{self, Settings};
use crate::time::{Millis, Time};
use crate::usage::{Caps, Usage, UsageView, Usd};

pub(crate) use caps::Room;

#[derive(Debug, Default, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Spend {
    pub tokens: u64,
    /// `None` while no agent has reported a cost.
    pub reported: Option<Usd>,
    /// From the price table, for tokens that came without a cost.
    pub estimated: Usd,
}

#[derive(Debug, Clone, Copy)]
pub(crate) enum Cap {
    Cost(Usd),
    Tokens(u64),
    Time(Millis),
}

/// Dollars for a million tokens.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Price {
    /// Dollars for a million tokens of input.
    pub input: f64,
    /// The same, of output.
    pub output: f64,
    /// The same, read from a cache.
    #[serde(default)]
    pub cache_read: f64,
}

/// The spending of one day in the user's time zone.
#[derive(Debug, Default, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Day {
    /// Days since the epoch.
    pub number: u64,
    pub spent: Spend,
    /// The sum of all agents' turns.
    pub worked: Millis,
    /// The highest share that has been told, and of which caps.
    pub told: Option<(Caps, u32)>,
}

impl Spend {
    pub(crate) fn of(usage: Usage, model: Option<&str>, settings: &Settings) -> Self {
        let price = model.and_then(|model| settings::for_model(&settings.prices, model));
        let estimated = price.filter(|_| usage.cost.is_none()).map_or(0.0, |price| {
            usage.input as f64 * price.input
                + usage.output as f64 * price.output
                + usage.cache_read as f64 * price.cache_read
        });
        Self { tokens: usage.tokens(), reported: usage.cost, estimated: (estimated / 1e6).into() }
    }

    pub(crate) fn cost(&self) -> Option<Usd> {
        let estimated = Some(self.estimated).filter(|it| it.0 > 0);
        self.reported.map(|reported| Usd(reported.0.saturating_add(self.estimated.0))).or(estimated)
    }

    /// Replaces one part of this sum. A part can shrink, when a real cost replaces an estimate.
    pub(crate) fn revise(&mut self, from: &Self, to: &Self) {
        let swap = |sum: u64, from: u64, to: u64| sum.saturating_add(to).saturating_sub(from);
        let reported = |spend: &Self| spend.reported.unwrap_or_default().0;
        self.tokens = swap(self.tokens, from.tokens, to.tokens);
        self.estimated = Usd(swap(self.estimated.0, from.estimated.0, to.estimated.0));
        self.reported = (self.reported.or(to.reported))
            .map(|_| Usd(swap(reported(self), reported(from), reported(to))));
    }

    /// The larger share of the cost and token caps, in whole percent.
    pub(crate) fn share(&self, caps: &Caps) -> Option<u32> {
        let cost = caps.cost.map(|cap| percent(self.cost().unwrap_or_default().0, cap.0));
        cost.max(caps.tokens.map(|cap| percent(self.tokens, cap)))
    }

    pub(crate) fn reached(&self, caps: &Caps) -> Option<Cap> {
        let cost = caps.cost.filter(|cap| self.cost().unwrap_or_default() >= *cap);
        let tokens = caps.tokens.filter(|cap| self.tokens >= *cap);
        cost.map(Cap::Cost).or(tokens.map(Cap::Tokens))
    }
}

fn percent(spent: u64, cap: u64) -> u32 {
    let share = (u128::from(spent) * 100).checked_div(cap.into()).unwrap_or(100);
    share.try_into().unwrap_or(u32::MAX)
}

impl Cap {
    /// Why a run that has reached it is paused.
    fn pause_reason(self) -> String {
        let flag = match self {
            Self::Cost(_) => "--max-cost",
            Self::Tokens(_) => "--max-tokens",
            Self::Time(_) => "--max-time",
        };
        format!("its {self} is spent; resume with a higher {flag}")
    }
}

impl fmt::Display for Cap {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Cost(cap) => write!(f, "cost cap of {cap}"),
            Self::Tokens(cap) => write!(f, "cap of {cap} tokens"),
            Self::Time(cap) => write!(f, "time cap of {cap}"),
        }
    }
}

impl From<Spend> for UsageView {
    fn from(spend: Spend) -> Self {
        Self { tokens: spend.tokens, cost_usd: spend.cost(), estimated: spend.estimated.0 > 0 }
    }
}

impl Day {
    /// This day if `now` is still in it, else a fresh one.
    fn at(self, now: Time, settings: &Settings) -> Self {
        let local = now.0.saturating_add_signed(i64::from(settings.utc_offset_seconds) * 1000);
        let number = local / Millis::from(Duration::from_hours(24)).0;
        // A clock that goes back does not give the day's budget again.
        if number > self.number { Self { number, ..Self::default() } } else { self }
    }
}
