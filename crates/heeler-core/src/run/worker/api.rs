//! The bodies and replies of a worker's routes.

use std::path::PathBuf;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::agent::Effort;
use crate::authority::{Policy, Principal};
use crate::id::RequestId;
use crate::json::Json;
use crate::run::Claim;
use crate::time::Millis;
use crate::usage::Usd;

/// Answers with `null` if no request has come within `wait_ms`.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct ClaimRequest {
    pub agent: String,
    /// What views show as the request's runner; `worker` unless given.
    pub name: Option<String>,
    /// One minute unless given.
    pub lease_ms: Option<Millis>,
    #[serde(default)]
    pub wait_ms: Millis,
}

/// A request with all of its options, which only the worker can honour.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct ClaimView {
    pub claim: Claim,
    pub request: RequestId,
    pub lease_ms: Millis,
    pub prompt: Arc<str>,
    pub schema: Option<Json>,
    /// The system prompt of its agent file.
    pub instructions: Option<String>,
    pub label: String,
    pub phase: Option<String>,
    pub model: Option<String>,
    pub effort: Option<Effort>,
    pub directory: PathBuf,
    pub permissions: Policy,
    pub starter: Principal,
    /// How long its agent may be silent.
    pub stall_ms: Millis,
    /// After this long the claim cannot be extended.
    pub timeout_ms: Millis,
}

/// Starts the lease again from now.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct ExtendClaim {
    pub claim: String,
    /// As before, unless given.
    pub lease_ms: Option<Millis>,
}

/// An answer that breaks the schema is refused as `bad_input`, and the claim stands.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct AnswerClaim {
    pub claim: String,
    pub text: String,
    #[serde(flatten)]
    pub account: Account,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct FailClaim {
    pub claim: String,
    pub why: String,
    /// Another attempt may succeed.
    #[serde(default)]
    pub retry: bool,
    #[serde(flatten)]
    pub account: Account,
}

/// What the work under one claim came to, in all.
#[derive(Debug, Default, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Account {
    /// Input plus output, without cache reads.
    pub tokens: u64,
    pub cost_usd: Option<Usd>,
    /// It changed files, so a resume must not reuse what came after an earlier attempt.
    pub wrote: bool,
}
