//! What it would take to validate an answer, found before that is tried.
//!
//! Through `$ref`s, a small schema can apply to a small answer in exponentially many ways, or at a
//! depth that no stack holds. The validator remembers its verdicts, but not its explanations.

use std::collections::HashMap;
use std::{ptr, slice};

use serde_json::Value;

/// Schemas within schemas, for one value. A thread's usual stack holds several times as many.
pub const MAX_DEPTH: usize = 512;

/// Keywords whose schemas apply to the value itself, to each item, and to each property.
const SAME: [&str; 7] = ["allOf", "anyOf", "oneOf", "not", "if", "then", "else"];
const ITEMS: [&str; 3] = ["items", "additionalItems", "contains"];
const FIELDS: [&str; 2] = ["additionalProperties", "propertyNames"];

/// An upper bound.
#[derive(Clone, Copy)]
pub struct Effort {
    /// Times that a schema is applied to a value.
    pub steps: usize,
    depth: usize,
}

impl Effort {
    /// `None` if it nests deeper than [`MAX_DEPTH`].
    pub fn of(root: &Value, answer: &Value) -> Option<Self> {
        Walk { root, known: HashMap::new() }.effort(root, answer, MAX_DEPTH)
    }
}

struct Walk<'a> {
    root: &'a Value,
    /// By a `$ref`'s target and the value that it is applied to.
    known: HashMap<(*const Value, *const Value), Effort>,
}

impl Walk<'_> {
    fn effort(&mut self, schema: &Value, value: &Value, room: usize) -> Option<Effort> {
        let room = room.checked_sub(1)?;
        // The explanation of an `enum` copies its choices.
        let mut total =
            Effort { steps: 1 + schema["enum"].as_array().map_or(0, Vec::len), depth: 1 };
        let mut add = |inner: Effort| {
            total.steps = total.steps.saturating_add(inner.steps);
            total.depth = total.depth.max(1 + inner.depth);
        };
        if let Some(pointer) = schema["$ref"].as_str().and_then(|to| to.strip_prefix('#')) {
            add(self.referred(self.root.pointer(pointer)?, value, room)?);
        }
        for (schema, value) in applications(schema, value) {
            add(self.effort(schema, value, room)?);
        }
        Some(total)
    }

    fn referred(&mut self, target: &Value, value: &Value, room: usize) -> Option<Effort> {
        let key = (ptr::from_ref(target), ptr::from_ref(value));
        let effort = self.known.get(&key).copied().or_else(|| self.effort(target, value, room))?;
        self.known.insert(key, effort);
        (effort.depth <= room).then_some(effort)
    }
}

/// Each schema right under this one, with each value that it may apply to.
fn applications<'a>(schema: &'a Value, value: &'a Value) -> Vec<(&'a Value, &'a Value)> {
    let under = |keywords: &[&str]| -> Vec<&Value> {
        let given = keywords.iter().filter_map(|keyword| schema.get(keyword));
        given.flat_map(|it| it.as_array().map_or(slice::from_ref(it), Vec::as_slice)).collect()
    };
    let named = |keyword| schema[keyword].as_object().into_iter().flat_map(|it| it.values());
    let same = under(&SAME).into_iter().chain(named("dependencies"));
    let mut pairs: Vec<_> = same.map(|schema| (schema, value)).collect();
    if let Some(items) = value.as_array() {
        pairs.extend(
            under(&ITEMS).into_iter().flat_map(|it| items.iter().map(move |item| (it, item))),
        );
    }
    for (name, field) in value.as_object().into_iter().flatten() {
        let own = schema["properties"].get(name).into_iter();
        pairs.extend(
            own.chain(named("patternProperties")).chain(under(&FIELDS)).map(|it| (it, field)),
        );
    }
    pairs
}
