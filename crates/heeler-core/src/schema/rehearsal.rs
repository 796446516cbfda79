//! The rehearsal agent's answers.

use serde_json::Value;

use crate::json::Json;

/// Roughly the most bytes of one answer.
const ROOM: usize = 4 << 20;
const BYTES_PER_VALUE: usize = 16;
const MAX_DEPTH: usize = 64;

/// The simplest value of the schema's shape. A part that would contain itself, or that would make
/// the answer huge, is left out.
pub fn rehearse(schema: Option<&Json>) -> Json {
    let Some(schema) = schema else { return Json::of("rehearsal answer") };
    let root = serde_json::from_str(schema.text()).unwrap_or_default();
    Json::of(&Rehearsal { root: &root, open: Vec::new(), room: ROOM }.value(&root))
}

struct Rehearsal<'a> {
    root: &'a Value,
    /// The schemas around the one at hand.
    open: Vec<&'a Value>,
    room: usize,
}

impl<'a> Rehearsal<'a> {
    fn value(&mut self, schema: &'a Value) -> Option<Value> {
        self.spend(BYTES_PER_VALUE)?;
        if self.open.len() == MAX_DEPTH || self.open.iter().any(|open| std::ptr::eq(*open, schema))
        {
            return None;
        }
        self.open.push(schema);
        let value = self.chosen(schema);
        self.open.pop();
        value
    }

    fn chosen(&mut self, schema: &'a Value) -> Option<Value> {
        if let Some(pointer) = schema["$ref"].as_str().and_then(|to| to.strip_prefix('#')) {
            return self.value(self.root.pointer(pointer)?);
        }
        if let Some(value) = schema.get("const").or(schema["enum"].get(0)) {
            self.spend(value.to_string().len())?;
            return Some(value.clone());
        }
        match schema["anyOf"].as_array().or(schema["oneOf"].as_array()) {
            Some(branches) => branches.iter().find_map(|branch| self.value(branch)),
            None => self.typed(schema),
        }
    }

    fn typed(&mut self, schema: &'a Value) -> Option<Value> {
        let count = |keyword: &str| schema[keyword].as_f64().map(|count| count as usize);
        let kind = match &schema["type"] {
            Value::Array(kinds) => kinds.iter().find(|kind| *kind != "null"),
            kind => Some(kind),
        };
        Some(match kind.and_then(Value::as_str) {
            Some("string") => {
                let length = count("minLength").unwrap_or(1).min(self.room).max(1);
                self.spend(length)?;
                "x".repeat(length).into()
            }
            Some("number" | "integer") => number(schema),
            Some("boolean") => true.into(),
            Some("array") => {
                let length = count("minItems").unwrap_or(0).max(2);
                let length = count("maxItems").map_or(length, |most| most.min(length));
                (0..length).map_while(|_| self.value(&schema["items"])).collect()
            }
            Some("object") => {
                let properties = schema["properties"].as_object().into_iter().flatten();
                properties.filter_map(|(name, of)| self.property(name, of)).collect()
            }
            _ => Value::Null,
        })
    }

    fn property(&mut self, name: &'a str, schema: &'a Value) -> Option<(&'a str, Value)> {
        self.spend(name.len())?;
        Some((name, self.value(schema)?))
    }

    fn spend(&mut self, bytes: usize) -> Option<()> {
        let left = self.room.checked_sub(bytes);
        self.room = left.unwrap_or(0);
        left.map(drop)
    }
}

fn number(schema: &Value) -> Value {
    let least = schema.get("minimum").cloned().unwrap_or(1.into());
    schema.get("maximum").filter(|most| most.as_f64() < least.as_f64()).cloned().unwrap_or(least)
}
