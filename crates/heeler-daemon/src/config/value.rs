//! Values as people write them in config.

use std::time::Duration;

use heeler_core::time::Millis;
use heeler_core::usage::{Caps, Usd};
use serde::de::Error;
use serde::{Deserialize, Deserializer};
use url::Url;

#[derive(Clone, Copy)]
pub struct Span(pub Duration);

impl<'de> Deserialize<'de> for Span {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let length = String::deserialize(from).ok().and_then(|text| text.parse::<Millis>().ok());
        let span = length.filter(|length| length.0 > 0).map(|length| Self(length.into()));
        span.ok_or_else(|| Error::custom("that is no length of time, such as \"90s\" or \"2h\""))
    }
}

#[derive(Clone, Copy)]
pub struct Dollars(pub Usd);

impl<'de> Deserialize<'de> for Dollars {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let amount = f64::deserialize(from).ok().filter(|it| it.is_finite() && *it >= 0.0);
        let dollars = amount.map(|amount| Self(amount.into()));
        dollars.ok_or_else(|| Error::custom("expected an amount of dollars, such as 2.50"))
    }
}

#[derive(Default, Clone, Copy, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CapsEntry {
    cost: Option<Dollars>,
    tokens: Option<u64>,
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
#[derive(Clone, Deserialize)]
#[serde(try_from = "String")]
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
