//! Gives every `$ref` one form: a pointer to a schema in the same document.

use std::collections::HashMap;

use serde_json::Value;

use super::place;

/// Compiling a chain of them takes more than linear time.
const MAX_REFERENCES: usize = 1000;

#[derive(Default)]
pub struct References {
    /// Where each schema is, by every name that a `$ref` may give it.
    targets: HashMap<String, String>,
    /// Where the schemas with a `$ref` are.
    sources: Vec<String>,
}

impl References {
    pub fn note(&mut self, schema: &mut Value, at: &str) {
        self.targets.insert(format!("#{at}"), at.into());
        let Some(keywords) = schema.as_object_mut() else { return };
        // It would change what the pointers under it mean.
        if let Some(Value::String(id)) = keywords.shift_remove("$id") {
            self.targets.entry(id).or_insert(at.into());
        }
        if keywords.contains_key("$ref") {
            self.sources.push(at.into());
        }
    }

    pub fn resolve(self, root: &mut Value) -> Result<(), String> {
        if self.sources.len() > MAX_REFERENCES {
            return Err(format!("a schema may have {MAX_REFERENCES} `$ref`s at most"));
        }
        for at in &self.sources {
            let reference = &mut root.pointer_mut(at).expect("it was noted there")["$ref"];
            let Some(target) = reference.as_str().and_then(|name| self.targets.get(name)) else {
                return Err(format!(
                    "the `$ref` at {} leads to no part of the schema; write one like \"#/$defs/name\"",
                    place(at)
                ));
            };
            *reference = format!("#{target}").into();
        }
        Ok(())
    }
}
