//! Identifiers: ten random characters, with a number added for a run's requests.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::digest::Digest;

/// Crockford's base 32, which has no letters that look like digits.
const ALPHABET: &[u8; 32] = b"0123456789abcdefghjkmnpqrstvwxyz";
const LENGTH: u32 = 10;

#[derive(Debug, thiserror::Error)]
#[error("not a whole id")]
pub struct BadId;

/// The fifty random bits inside every id.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Stem(u64);

impl Stem {
    pub fn new(random: u64) -> Self {
        Self(random % 32u64.pow(LENGTH))
    }

    /// The same for the same value.
    pub fn of(value: &impl Serialize) -> Self {
        Self::new(Digest::of(value).0.iter().fold(0, |bits, byte| bits << 8 | u64::from(*byte)))
    }
}

impl fmt::Display for Stem {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let digit = |place| char::from(ALPHABET[(self.0 >> (5 * place)) as usize % 32]);
        f.pad(&(0..LENGTH).rev().map(digit).collect::<String>())
    }
}

impl FromStr for Stem {
    type Err = BadId;

    fn from_str(text: &str) -> Result<Self, BadId> {
        if text.len() != LENGTH as usize {
            return Err(BadId);
        }
        text.bytes().try_fold(Self(0), |stem, byte| {
            let digit = ALPHABET.iter().position(|&it| it == byte).ok_or(BadId)?;
            Ok(Self(stem.0 << 5 | digit as u64))
        })
    }
}

/// Gives a type its `Display` and `FromStr` text in JSON and in `Debug`.
macro_rules! written_as_text {
    ($($name:ident: $after_stem:literal),*) => {$(
        impl Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
                to.collect_str(self)
            }
        }

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
                String::deserialize(from)?.parse().map_err(serde::de::Error::custom)
            }
        }

        impl schemars::JsonSchema for $name {
            fn schema_name() -> std::borrow::Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
                let pattern = concat!("^[0-9a-hjkmnp-tv-z]{10}", $after_stem, "$");
                schemars::json_schema!({ "type": "string", "pattern": pattern })
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                fmt::Display::fmt(self, f)
            }
        }
    )*};
}

macro_rules! stem_ids {
    ($($name:ident),*) => {$(
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub Stem);

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                self.0.fmt(f)
            }
        }

        impl FromStr for $name {
            type Err = BadId;

            fn from_str(text: &str) -> Result<Self, BadId> {
                text.parse().map(Self)
            }
        }

        written_as_text!($name: "");
    )*};
}

stem_ids!(RunId, AskId, NoticeId, RuleId, TokenId);
written_as_text!(Stem: "", RequestId: "-[0-9]+", Claim: "-[0-9]+[.][0-9]+", SessionId: "(-[0-9]+)?");

/// Written `RUN-NUMBER`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RequestId {
    pub run: RunId,
    pub number: u32,
}

impl fmt::Display for RequestId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&format!("{}-{}", self.run, self.number))
    }
}

impl FromStr for RequestId {
    type Err = BadId;

    fn from_str(text: &str) -> Result<Self, BadId> {
        let (run, number) = text.split_once('-').ok_or(BadId)?;
        Ok(Self { run: run.parse()?, number: number.parse().map_err(|_| BadId)? })
    }
}

/// A runner's lease on a request, written `REQUEST.NUMBER`. An answer counts only under the newest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Claim {
    pub request: RequestId,
    pub number: u32,
}

impl fmt::Display for Claim {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&format!("{}.{}", self.request, self.number))
    }
}

impl FromStr for Claim {
    type Err = BadId;

    fn from_str(text: &str) -> Result<Self, BadId> {
        let (request, number) = text.split_once('.').ok_or(BadId)?;
        Ok(Self { request: request.parse()?, number: number.parse().map_err(|_| BadId)? })
    }
}

/// The session behind a request has that request's id.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum SessionId {
    Request(RequestId),
    Background(Stem),
}

impl SessionId {
    pub fn request(self) -> Option<RequestId> {
        match self {
            Self::Request(request) => Some(request),
            Self::Background(_) => None,
        }
    }

    pub fn owner(self) -> Owner {
        match self {
            Self::Request(request) => Owner::Run(request.run),
            Self::Background(stem) => Owner::Session(stem),
        }
    }
}

impl fmt::Display for SessionId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Request(request) => request.fmt(f),
            Self::Background(stem) => stem.fmt(f),
        }
    }
}

impl FromStr for SessionId {
    type Err = BadId;

    fn from_str(text: &str) -> Result<Self, BadId> {
        text.parse().map(Self::Request).or_else(|_| text.parse().map(Self::Background))
    }
}

/// What an agent works for: a run or a background session. It gives the agent its directory,
/// environment and limits, and no process is shared between two owners.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Owner {
    Run(RunId),
    Session(Stem),
}

impl Owner {
    pub fn stem(self) -> Stem {
        let (Self::Run(RunId(stem)) | Self::Session(stem)) = self;
        stem
    }
}

impl fmt::Display for Owner {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.stem().fmt(f)
    }
}
