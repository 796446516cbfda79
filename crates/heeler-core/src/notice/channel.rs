//! Channels and devices as people and the API describe them.

use std::collections::BTreeSet;
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Category, QuietHours, RecipientId, StuckMinutes};

/// A table under `[channels]` in config. It holds credentials, so it has no `Debug`.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ChannelEntry {
    /// The service.
    pub kind: ChannelKind,
    /// The webhook's URL, or the ntfy topic's. The desktop has none.
    pub url: Option<String>,
    /// Sent as a bearer token, to ntfy or a webhook.
    pub token: Option<String>,
    /// The categories to send. Unset, all that it can show.
    pub events: Option<BTreeSet<Category>>,
    /// Of silence before it is told of a stuck agent, from 1 to 240.
    pub stuck_minutes: Option<StuckMinutes>,
    /// When nothing is sent.
    pub quiet_hours: Option<QuietHours>,
    /// Also sends each run's progress, as one message that is updated.
    pub heartbeats: Option<bool>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ChannelKind {
    Desktop,
    Ntfy,
    Slack,
    Discord,
    Webhook,
}

/// A channel or a device, without its address.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RecipientView {
    pub name: RecipientId,
    /// `None` for a device.
    pub kind: Option<ChannelKind>,
    pub events: BTreeSet<Category>,
    pub stuck_minutes: Option<StuckMinutes>,
    pub quiet_hours: Option<QuietHours>,
}

/// Writes the channel to config, and sends nothing.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct AddChannel {
    /// The kind, unless given.
    pub name: Option<String>,
    pub channel: ChannelEntry,
}

/// With devices.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct ListChannels {}

/// Takes a device's name too. Answers once the test has been tried.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct TestChannel {
    pub name: String,
}

/// Takes a device's name too.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct RemoveChannel {
    pub name: String,
}

/// Registering a token again replaces what it asked for before.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct RegisterPush {
    /// An Expo push token.
    pub token: String,
    /// All of them, unless given.
    pub events: Option<BTreeSet<Category>>,
    pub stuck_minutes: Option<StuckMinutes>,
    pub quiet_hours: Option<QuietHours>,
}

impl ChannelEntry {
    pub fn new(kind: ChannelKind, url: Option<String>) -> Self {
        Self {
            kind,
            url,
            token: None,
            events: None,
            stuck_minutes: None,
            quiet_hours: None,
            heartbeats: None,
        }
    }
}

impl fmt::Display for ChannelKind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(f)
    }
}
