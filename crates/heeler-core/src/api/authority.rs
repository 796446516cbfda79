//! Tokens, links, trust and the audit log.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Environment;
use crate::authority::{LinkKind, TokenScope, TokenView};
use crate::time::Time;

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct CreateToken {
    pub scope: TokenScope,
    pub name: Option<String>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct NewToken {
    /// Shown only here.
    pub token: String,
    #[serde(flatten)]
    pub view: TokenView,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct ListTokens {}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct RevokeToken {
    pub id: String,
}

/// A link that lets one browser in, once and for a short time.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct CreateLink {
    pub kind: LinkKind,
    pub scope: TokenScope,
    pub name: Option<String>,
    /// For the work that browsers start or resume. Only the user's own is taken.
    pub environment: Option<Environment>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct NewLink {
    pub url: String,
    /// It may be narrower than the one asked for.
    pub scope: TokenScope,
    pub expires_at: Time,
    /// It leads to the config's `public_url`, and not to the daemon's own address.
    pub public: bool,
}

/// Needs no token, and answers with one in a cookie.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct UseLink {
    /// The link's fragment.
    pub secret: String,
}

/// The newest entries, oldest first.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct ListAudit {
    pub limit: Option<u32>,
}

/// Lets a directory's own agent settings load, or stops that. Answers with its real path.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Trust {
    pub directory: PathBuf,
    pub trusted: bool,
}
