//! Web Push as the API describes it. A token has one subscription at most.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Category, QuietHours, StuckMinutes};

/// What a browser's `PushSubscription.toJSON()` gives. It is a credential, so it has no `Debug`.
#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Subscription {
    pub endpoint: String,
    pub keys: SubscriptionKeys,
}

/// In base64url.
#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SubscriptionKeys {
    pub p256dh: String,
    pub auth: String,
}

/// Answers with the `applicationServerKey` to subscribe with, in base64url.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct PushKey {}

/// Replaces the calling token's subscription, and what it asked for.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Subscribe {
    pub subscription: Subscription,
    /// All but `started`, unless given.
    pub events: Option<BTreeSet<Category>>,
    pub stuck_minutes: Option<StuckMinutes>,
    pub quiet_hours: Option<QuietHours>,
}

/// What the calling token has subscribed to, if it has.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct ShowSubscription {}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Unsubscribe {}

/// A person has just pressed a key or touched the screen, so pushes to devices wait a little.
/// Send it on input only, and once in ten seconds at most.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct ReportPresence {}
