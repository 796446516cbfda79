//! Tokens and money.

use std::fmt;
use std::ops::{Add, AddAssign};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Dollars, counted in billionths so that sums are exact.
#[derive(
    Debug, Default, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(from = "f64", into = "f64")]
pub struct Usd(pub u64);

const NANOS: f64 = 1e9;

impl From<f64> for Usd {
    fn from(dollars: f64) -> Self {
        Self((dollars * NANOS).round() as u64)
    }
}

impl From<Usd> for f64 {
    fn from(amount: Usd) -> Self {
        amount.0 as f64 / NANOS
    }
}

impl fmt::Display for Usd {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let dollars = f64::from(*self);
        let places = if dollars > 0.0 && dollars < 0.01 { 4 } else { 2 };
        write!(f, "${dollars:.places$}")
    }
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Usage {
    /// Without cache reads; with cache writes.
    pub input: u64,
    pub output: u64,
    pub cache_read: u64,
    /// `None` when the agent reports none.
    pub cost: Option<Usd>,
}

impl Usage {
    /// The measure of `--max-tokens` and of a script's `budget`.
    pub fn tokens(&self) -> u64 {
        self.input.saturating_add(self.output)
    }

    /// What a running total has grown by.
    pub fn beyond(&self, earlier: &Self) -> Self {
        let earlier_cost = earlier.cost.unwrap_or_default();
        Self {
            input: self.input.saturating_sub(earlier.input),
            output: self.output.saturating_sub(earlier.output),
            cache_read: self.cache_read.saturating_sub(earlier.cache_read),
            cost: self.cost.map(|cost| Usd(cost.0.saturating_sub(earlier_cost.0))),
        }
    }
}

impl Add for Usage {
    type Output = Self;

    fn add(self, more: Self) -> Self {
        let costs = self.cost.into_iter().chain(more.cost);
        Self {
            input: self.input.saturating_add(more.input),
            output: self.output.saturating_add(more.output),
            cache_read: self.cache_read.saturating_add(more.cache_read),
            cost: costs.reduce(|a, b| Usd(a.0.saturating_add(b.0))),
        }
    }
}

impl AddAssign for Usage {
    fn add_assign(&mut self, more: Self) {
        *self = *self + more;
    }
}

/// Caps on spending. `None` is no cap.
#[derive(Debug, Default, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Caps {
    pub cost: Option<Usd>,
    pub tokens: Option<u64>,
    pub time: Option<crate::time::Millis>,
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct UsageView {
    pub tokens: u64,
    pub cost_usd: Option<Usd>,
    /// Some of the cost comes from the price table.
    pub estimated: bool,
}
