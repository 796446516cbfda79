//! The one hash that heeler uses.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};
use subtle::ConstantTimeEq;

/// A SHA-256 digest, written in hex.
#[derive(
    Default, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
pub struct Digest(
    #[serde(with = "hex")]
    #[schemars(with = "String")]
    pub [u8; 32],
);

impl Digest {
    pub fn of_bytes(bytes: impl AsRef<[u8]>) -> Self {
        Self(Sha256::digest(bytes).into())
    }

    /// Hashes the canonical JSON (RFC 8785) of a value.
    pub fn of(value: &impl Serialize) -> Self {
        Self::of_bytes(serde_json_canonicalizer::to_vec(value).expect("hashed values are JSON"))
    }

    /// Compares with a digest in hex, in constant time.
    pub fn matches(&self, hex: &str) -> bool {
        self.to_string().as_bytes().ct_eq(hex.as_bytes()).into()
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&hex::encode(self.0))
    }
}

impl fmt::Debug for Digest {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{self:.12}")
    }
}
