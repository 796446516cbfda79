//! Values as people write them in config.

use std::time::Duration;

use heeler_core::time::Millis;
use heeler_core::usage::{Caps, Usd};
use schemars::JsonSchema;
use serde::Deserialize;
use url::Url;

/// Such as `"90s"` or `"1h 30m"`.
#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(title = "time")]
pub struct Span(pub Duration);

impl TryFrom<String> for Span {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let length = text.parse::<Millis>().ok().filter(|length| length.0 > 0);
        let span = length.map(|length| Self(length.into()));
        span.ok_or_else(|| format!("`{text}` is no length of time, such as \"90s\" or \"2h\""))
    }
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(try_from = "f64")]
#[schemars(title = "dollars")]
pub struct Dollars(pub Usd);

impl TryFrom<f64> for Dollars {
    type Error = &'static str;

    fn try_from(amount: f64) -> Result<Self, Self::Error> {
        let is_amount = amount.is_finite() && amount >= 0.0;
        is_amount.then(|| Self(amount.into())).ok_or("an amount of dollars is 0 or more")
    }
}

#[derive(Default, Clone, Copy, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct CapsEntry {
    /// The most to spend.
    cost: Option<Dollars>,
    /// Input plus output, without cache reads.
    tokens: Option<u64>,
    /// For a day, the sum of all agents' turns.
    time: Option<Span>,
}

impl From<CapsEntry> for Caps {
    fn from(entry: CapsEntry) -> Self {
        Self {
            cost: entry.cost.map(|it| it.0),
            tokens: entry.tokens,
            time: entry.time.map(|it| it.0.into()),
        }
    }
}

/// A scheme, a host and perhaps a port, spelled as a browser spells them.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(title = "URL")]
pub struct Origin(pub String);

impl TryFrom<String> for Origin {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let url = Url::parse(&text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let bare = url.and_then(|url| {
            let origin = url.origin().ascii_serialization();
            (url.as_str() == format!("{origin}/")).then_some(Self(origin))
        });
        bare.ok_or_else(|| {
            format!("`{text}` is no URL without a path, such as \"https://desk.example\"")
        })
    }
}
