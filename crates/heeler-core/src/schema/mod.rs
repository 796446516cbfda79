//! The JSON Schema of a request's answer.

mod candidate;
mod rehearsal;
mod rules;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use jsonschema::{Draft, PatternOptions, ValidationError, Validator};
use serde_json::Value;

use crate::json::Json;
pub use rehearsal::rehearse;

const MAX_VIOLATIONS: usize = 8;
const MAX_VIOLATION_CHARS: usize = 300;
const MAX_BACKTRACKING: usize = 100_000;

/// A usable schema: draft 7, with an object at its root. `format` is a hint, and is not checked.
#[derive(Debug, Clone)]
pub struct Schema(Arc<Validator>);

impl Schema {
    pub fn new(schema: &Json) -> Result<Self, String> {
        let invalid = |why: String| format!("the schema is not valid JSON Schema: {why}");
        let mut schema: Value =
            serde_json::from_str(schema.text()).map_err(|error| invalid(error.to_string()))?;
        rules::prepare(&mut schema)?;
        jsonschema::options()
            .offline()
            .with_draft(Draft::Draft7)
            .should_validate_formats(false)
            .with_pattern_options(PatternOptions::fancy_regex().backtrack_limit(MAX_BACKTRACKING))
            .build(&schema)
            .map(|validator| Self(validator.into()))
            .map_err(|error| invalid(violation(&error)))
    }

    /// Finds the answer in an agent's message. The error is fit to send back to that agent.
    pub fn accept(&self, text: &str) -> Result<Json, String> {
        let answer = candidate::only(text)?;
        let mut errors = self.0.iter_errors(&answer);
        let mut violations: Vec<_> =
            errors.by_ref().take(MAX_VIOLATIONS).map(|error| violation(&error)).collect();
        if violations.is_empty() {
            return Ok(Json::of(&answer));
        }
        if errors.next().is_some() {
            violations.push("and more".into());
        }
        Err(violations.join("; "))
    }
}

fn violation(error: &ValidationError) -> String {
    let mut what = error.to_string();
    if what.len() > MAX_VIOLATION_CHARS {
        // The offending value comes first, and would crowd out what is wrong with it.
        what = error.masked().to_string();
    }
    let text = format!("at {}: {what}", place(error.instance_path().as_str()));
    text.chars().take(MAX_VIOLATION_CHARS).collect()
}

fn place(pointer: &str) -> &str {
    if pointer.is_empty() { "the root" } else { pointer }
}
