//! A run as a model asks for it.

use heeler_core::api::{Limits, Place, StartRun};
use heeler_core::authority::Conversation;
use heeler_core::id::RunId;
use heeler_core::json::Json;
use heeler_core::refusal::{Code, Refusal};
use heeler_core::usage::{Caps, Usd};
use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;
use serde_json::Value;

use crate::client::new_id;

/// The file name in the errors of a script that has no file.
const INLINE: &str = "<script>";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Script {
    /// A saved workflow's name, or a script's path. Give this or `script`
    workflow: Option<String>,
    /// A script's whole text
    script: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Order {
    /// A saved workflow's name, or a script's path. Give this or `script`
    workflow: Option<String>,
    /// A script's whole text
    script: Option<String>,
    /// The script's `args`: a JSON object or array, or plain text
    // Several vendors refuse a parameter that has no one type.
    #[schemars(with = "Option<String>")]
    args: Option<Value>,
    /// Who does the work, such as `claude` or `codex`; the user's default if left out. `rehearsal`
    /// makes answers up, to try a script at no cost
    agent: Option<String>,
    /// What its agents may do: `read-only`, `ask`, `edit` or `full`
    permissions: Option<String>,
    /// Commands that need no ask, such as `npm test *`
    #[serde(default)]
    allow: Vec<String>,
    /// Work in git worktrees, and leave the changes for the user to apply
    #[serde(default)]
    isolate: bool,
    /// The run pauses after this many agent() calls
    max_agents: Option<u32>,
    /// The run pauses once this many dollars are spent
    max_cost: Option<f64>,
    /// The run pauses once this many tokens are spent
    max_tokens: Option<u64>,
}

impl Script {
    /// Its name or path, and its text if that was given.
    pub fn parts(self) -> Result<(String, Option<String>), Refusal> {
        let given = |text: Option<String>| text.filter(|text| !text.is_empty());
        match (given(self.workflow), given(self.script)) {
            (Some(name), None) => Ok((name, None)),
            (None, Some(source)) => Ok((INLINE.into(), Some(source))),
            _ => Err(Code::BadInput
                .because("give exactly one of `workflow` and `script`")
                .hint("list_workflows has the names, and `guide` explains scripts")),
        }
    }
}

impl Order {
    pub fn into_route(self, conversation: Conversation, place: Place) -> Result<StartRun, Refusal> {
        let (workflow, source) = Script { workflow: self.workflow, script: self.script }.parts()?;
        if self.max_cost.is_some_and(|dollars| dollars < 0.0) {
            return Err(Code::BadInput.because("`max_cost` is negative").hint("give 0 or more"));
        }
        let caps = Caps { cost: self.max_cost.map(Usd::from), tokens: self.max_tokens, time: None };
        Ok(StartRun {
            id: RunId(new_id()),
            workflow,
            source,
            conversation: Some(conversation),
            args: self.args.map(script_args).transpose()?,
            agent: self.agent,
            limits: Limits { concurrency: None, max_agents: self.max_agents, caps },
            mode: self.permissions.map(|mode| mode.parse()).transpose()?,
            allow: self.allow,
            isolate: self.isolate,
            remote: false,
            unattended: false,
            tied: false,
            place,
        })
    }
}

fn script_args(given: Value) -> Result<Json, Refusal> {
    match given.as_str().filter(|text| text.trim_start().starts_with(['{', '['])) {
        Some(json) => json.parse().map_err(|error| {
            Code::BadInput
                .because(format!("`args` begins like JSON, but is not: {error}"))
                .hint("correct it, or put such text inside a JSON object")
        }),
        None => Ok(Json::of(&given)),
    }
}
