//! The JSON Schema of a request's answer.

mod candidate;
mod effort;
#[cfg(test)]
mod fuzz;
mod reference;
mod rehearsal;
mod rules;
#[cfg(test)]
mod tests;

use jsonschema::{Draft, PatternOptions, ValidationError, Validator};
use serde_json::Value;

use crate::json::Json;
use effort::{Effort, MAX_DEPTH};
pub use rehearsal::rehearse;

const MAX_BYTES: usize = 1 << 20;
/// Each step may make an error, and the validator holds them all at once.
const MAX_STEPS_TO_EXPLAIN: usize = 300_000;
const MAX_VIOLATIONS: usize = 8;
const MAX_VIOLATION_CHARS: usize = 300;
const MAX_BACKTRACKING: usize = 100_000;

/// A usable schema: draft 7, with an object at its root. `format` is a hint, and is not checked.
#[derive(Debug)]
pub struct Schema {
    document: Value,
    validator: Validator,
}

impl Schema {
    pub fn new(schema: &Json) -> Result<Self, String> {
        if schema.text().len() > MAX_BYTES {
            return Err(format!("a schema may be {} MiB at most", MAX_BYTES >> 20));
        }
        let invalid = |why: String| format!("the schema is not valid JSON Schema: {why}");
        let mut document: Value =
            serde_json::from_str(schema.text()).map_err(|error| invalid(error.to_string()))?;
        rules::prepare(&mut document)?;
        let validator = jsonschema::options()
            .offline()
            .with_draft(Draft::Draft7)
            .should_validate_formats(false)
            .with_pattern_options(PatternOptions::fancy_regex().backtrack_limit(MAX_BACKTRACKING))
            .build(&document)
            .map_err(|error| invalid(violation(&error)))?;
        Ok(Self { document, validator })
    }

    /// Finds the answer in an agent's message. The error is fit to send back to that agent.
    pub fn accept(&self, text: &str) -> Result<Json, String> {
        let answer = candidate::only(text)?;
        match Effort::of(&self.document, &answer) {
            None => Err(format!("with this answer the schema nests over {MAX_DEPTH} deep")),
            Some(_) if self.validator.is_valid(&answer) => Ok(Json::of(&answer)),
            Some(effort) if effort.steps > MAX_STEPS_TO_EXPLAIN => {
                Err("some part of the answer does not fit the schema; check each".into())
            }
            Some(_) => Err(self.explain(&answer)),
        }
    }

    fn explain(&self, answer: &Value) -> String {
        let mut errors = self.validator.iter_errors(answer);
        let mut violations: Vec<_> =
            errors.by_ref().take(MAX_VIOLATIONS).map(|error| violation(&error)).collect();
        if errors.next().is_some() {
            violations.push("and more".into());
        }
        violations.join("; ")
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
