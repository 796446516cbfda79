//! JSON that belongs to a script or an agent, and that heeler only carries.

use std::str::FromStr;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

/// Valid JSON text, kept exact and cheap to clone.
///
/// serde cannot read it inside a flattened, untagged or internally tagged type.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[schemars(description = "Any JSON value.")]
pub struct Json(#[schemars(with = "Value")] Arc<RawValue>);

impl Json {
    pub fn of(value: &(impl Serialize + ?Sized)) -> Self {
        Self(serde_json::value::to_raw_value(value).expect("carried values are JSON").into())
    }

    pub fn null() -> Self {
        Self::of(&())
    }

    pub fn text(&self) -> &str {
        self.0.get()
    }
}

impl FromStr for Json {
    type Err = serde_json::Error;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        serde_json::from_str(text)
    }
}

impl PartialEq for Json {
    fn eq(&self, other: &Self) -> bool {
        self.text() == other.text()
    }
}

/// For `#[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = …)]`:
/// keeps `null` apart from a missing field.
pub fn present<'de, D: serde::Deserializer<'de>>(from: D) -> Result<Option<Json>, D::Error> {
    Json::deserialize(from).map(Some)
}

/// Of a tool's arguments. An event that held deeper ones could be written, and not read back.
pub const DEEPEST_INPUT: usize = 64;

pub fn depth(value: &Value) -> usize {
    let inner = value.as_array().into_iter().flatten();
    let inner = inner.chain(value.as_object().into_iter().flat_map(|object| object.values()));
    inner.map(|value| 1 + depth(value)).max().unwrap_or(0)
}
