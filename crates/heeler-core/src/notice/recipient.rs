//! Who is told: a channel from config, or a registered device.

use std::collections::BTreeSet;
use std::fmt;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Category, QuietHours, Subscription};
use crate::digest::Digest;
use crate::id::TokenId;

/// A channel's name in config, or a name made for a device. It is shown, so it holds no secret.
#[derive(
    Debug, Default, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
pub struct RecipientId(pub String);

/// Channels come in `Settings::channels`, and devices by `Command::RegisterDevice`. Either is told
/// only of what happens from then on.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Recipient {
    pub id: RecipientId,
    pub address: Address,
    /// One that can neither be silent nor replace a message should leave out `Started`.
    pub events: BTreeSet<Category>,
    /// `None` follows the config.
    pub stuck_minutes: Option<StuckMinutes>,
    pub quiet_hours: Option<QuietHours>,
    pub heartbeats: bool,
    /// It can take back a notice that it has shown.
    pub withdraws: bool,
    /// The token that registered it, which the core fills in. Revoking that drops the device.
    pub token: Option<TokenId>,
}

/// Where its pushes go. The core only stores and compares it.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Address {
    /// A digest of the channel's entry in config. A dead channel is tried again once that changes.
    Channel(Digest),
    /// A push token.
    Expo(String),
    Web(Subscription),
}

/// From 1 to 240.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(try_from = "i64")]
pub struct StuckMinutes(u8);

impl Recipient {
    /// One that wants every category, at any hour.
    pub fn new(id: impl Into<String>, address: Address) -> Self {
        Self {
            id: RecipientId(id.into()),
            address,
            events: Category::ALL.into(),
            stuck_minutes: None,
            quiet_hours: None,
            heartbeats: false,
            withdraws: false,
            token: None,
        }
    }
}

impl TryFrom<i64> for StuckMinutes {
    type Error = String;

    fn try_from(minutes: i64) -> Result<Self, String> {
        let fitting = u8::try_from(minutes).ok().filter(|it| (1..=240).contains(it));
        fitting.map(Self).ok_or(format!("the minutes until stuck are 1 to 240, not {minutes}"))
    }
}

impl Default for StuckMinutes {
    fn default() -> Self {
        Self(15)
    }
}

impl From<StuckMinutes> for Duration {
    fn from(minutes: StuckMinutes) -> Self {
        Self::from_mins(minutes.0.into())
    }
}

impl fmt::Display for RecipientId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A push token is a secret.
impl fmt::Debug for Address {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Address").finish_non_exhaustive()
    }
}
