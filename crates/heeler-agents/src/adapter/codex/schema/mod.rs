//! A script's schema in the strict form that Codex's API insists on, and answers turned back.
//!
//! Strict objects are closed and require every property. So an optional property becomes one that
//! may be null, and such nulls are taken out of the answer. Keywords that the API may reject are
//! left out, since the core validates against the original.

use heeler_core::json::Json;
use serde_json::{Map, Value, json};

/// Within the API's own limits. They also end a recursive `$ref`.
const MOST_DEPTH: u32 = 10;
const MOST_PARTS: usize = 1000;

const KEPT: &[&str] =
    &["description", "enum", "const", "minimum", "maximum", "minItems", "maxItems"];
/// With one of these, a closed object or a uniform array could shut out what the schema wants.
const UNTRANSLATABLE: &[&str] = &[
    "allOf",
    "if",
    "patternProperties",
    "propertyNames",
    "minProperties",
    "dependencies",
    "dependentRequired",
    "dependentSchemas",
    "unevaluatedProperties",
    "prefixItems",
];

pub struct Strict {
    schema: Value,
    shape: Shape,
}

/// Where in an answer null stands for "left out".
enum Shape {
    Plain { takes_null: bool },
    Array(Box<Shape>),
    Object(Vec<Property>),
    AnyOf(Vec<Shape>),
}

struct Property {
    name: String,
    shape: Shape,
    null_means_absent: bool,
}

impl Strict {
    /// `None` if no strict schema means the same.
    pub fn of(schema: &Json) -> Option<Self> {
        let root: Value = serde_json::from_str(schema.text()).ok()?;
        let strict = Translation { root: &root, parts: 0 }.any(&root, 0)?;
        matches!(strict.shape, Shape::Object(_)).then_some(strict)
    }

    pub fn schema(&self) -> &Value {
        &self.schema
    }

    /// The answer as the original schema has it, if that is any different.
    pub fn restore(&self, answer: &str) -> Option<String> {
        let mut value = serde_json::from_str(answer).ok()?;
        self.shape.strip(&mut value).then(|| value.to_string())
    }

    fn any_of(branches: Vec<Self>) -> Self {
        let (schemas, shapes): (Vec<_>, _) =
            branches.into_iter().map(|it| (it.schema, it.shape)).unzip();
        Self { schema: json!({"anyOf": schemas}), shape: Shape::AnyOf(shapes) }
    }
}

struct Translation<'a> {
    root: &'a Value,
    parts: usize,
}

impl Translation<'_> {
    fn any(&mut self, schema: &Value, depth: u32) -> Option<Strict> {
        let has = |keyword: &&str| schema.get(keyword).is_some();
        self.parts += 1 + schema["enum"].as_array().map_or(0, Vec::len);
        if depth > MOST_DEPTH || self.parts > MOST_PARTS || UNTRANSLATABLE.iter().any(has) {
            return None;
        }
        match ["$ref", "anyOf", "oneOf", "properties", "items"].map(|keyword| has(&keyword)) {
            [true, false, false, false, false] => {
                let target = self.root.pointer(schema["$ref"].as_str()?.strip_prefix('#')?)?;
                self.any(target, depth + 1)
            }
            [false, true, false, false, false] | [false, false, true, false, false] => {
                let branches = schema.get("anyOf").or(schema.get("oneOf"))?.as_array()?;
                let branches = branches.iter().map(|branch| self.any(branch, depth + 1));
                branches.collect::<Option<_>>().map(Strict::any_of)
            }
            [false, false, false, ..] => {
                let branches = types(schema)?.into_iter().map(|it| self.typed(schema, it, depth));
                let mut branches: Vec<_> = branches.collect::<Option<_>>()?;
                if branches.len() > 1 { Some(Strict::any_of(branches)) } else { branches.pop() }
            }
            _ => None,
        }
    }

    fn typed(&mut self, schema: &Value, name: &str, depth: u32) -> Option<Strict> {
        let mut strict = json!({"type": name});
        let kept = KEPT.iter().filter_map(|keyword| Some((*keyword, schema.get(keyword)?)));
        for (keyword, value) in kept.filter(|_| name != "null") {
            strict[keyword] = value.clone();
        }
        if let Some(Value::Array(choices)) = strict.get_mut("enum") {
            choices.retain(|choice| !choice.is_null());
        }
        let shape = match name {
            "object" => self.object(schema, &mut strict, depth)?,
            "array" => {
                let items = self.any(&schema["items"], depth + 1)?;
                strict["items"] = items.schema;
                Shape::Array(Box::new(items.shape))
            }
            _ => Shape::Plain { takes_null: name == "null" },
        };
        Some(Strict { schema: strict, shape })
    }

    /// One that says nothing of further properties is closed. One that invites them cannot be.
    fn object(&mut self, schema: &Value, strict: &mut Value, depth: u32) -> Option<Shape> {
        let listed = schema["properties"].as_object().filter(|listed| !listed.is_empty())?;
        let required = schema["required"].as_array().map_or(&[][..], Vec::as_slice);
        let is_listed = |name: &Value| name.as_str().is_some_and(|name| listed.contains_key(name));
        let is_open = schema.get("additionalProperties").is_some_and(|more| *more != false);
        if is_open || !required.iter().all(is_listed) {
            return None;
        }
        let (mut schemas, mut properties) = (Map::new(), Vec::new());
        for (name, property) in listed {
            let Strict { mut schema, shape } = self.any(property, depth + 1)?;
            let null_means_absent = !required.iter().any(|it| it == name) && !shape.takes_null();
            if null_means_absent {
                schema = json!({"anyOf": [schema, {"type": "null"}]});
            }
            schemas.insert(name.clone(), schema);
            properties.push(Property { name: name.clone(), shape, null_means_absent });
        }
        strict["properties"] = schemas.into();
        strict["required"] = listed.keys().cloned().collect();
        strict["additionalProperties"] = false.into();
        Some(Shape::Object(properties))
    }
}

/// The types that a schema states or implies, with `null` last.
fn types(schema: &Value) -> Option<Vec<&str>> {
    let choices = schema["enum"].as_array().into_iter().flatten().chain(schema.get("const"));
    let mut names: Vec<_> = match &schema["type"] {
        Value::String(name) => vec![name.as_str()],
        Value::Array(names) => names.iter().filter_map(Value::as_str).collect(),
        _ if schema.get("properties").is_some() => vec!["object"],
        _ => choices.clone().map(scalar_type).collect::<Option<_>>()?,
    };
    let shuts_out_null = choices.clone().next().is_some() && !choices.clone().any(Value::is_null);
    names.retain(|name| *name != "null" || !shuts_out_null);
    names.sort_by_key(|name| *name == "null");
    names.dedup();
    // Each type becomes a branch with all of the choices, which must then be of that type.
    let is_mixed = choices.count() > 0 && names.iter().filter(|name| **name != "null").count() > 1;
    (!is_mixed).then_some(names)
}

fn scalar_type(value: &Value) -> Option<&'static str> {
    match value {
        Value::Null => Some("null"),
        Value::Bool(_) => Some("boolean"),
        Value::Number(_) => Some("number"),
        Value::String(_) => Some("string"),
        Value::Array(_) | Value::Object(_) => None,
    }
}

impl Shape {
    fn takes_null(&self) -> bool {
        match self {
            Self::Plain { takes_null } => *takes_null,
            Self::AnyOf(branches) => branches.iter().any(Self::takes_null),
            Self::Array(_) | Self::Object(_) => false,
        }
    }

    fn fits(&self, value: &Value) -> bool {
        match (self, value) {
            (Self::AnyOf(branches), _) => branches.iter().any(|branch| branch.fits(value)),
            (Self::Array(_), Value::Array(_)) => true,
            (Self::Object(properties), Value::Object(fields)) => {
                properties.len() == fields.len()
                    && properties.iter().all(|property| fields.contains_key(&property.name))
            }
            _ => false,
        }
    }

    /// Takes out the nulls that stand for nothing, and tells whether there were any.
    fn strip(&self, value: &mut Value) -> bool {
        let mut changed = false;
        match (self, value) {
            (Self::AnyOf(branches), value) => {
                let branch = branches.iter().find(|branch| branch.fits(value));
                changed = branch.is_some_and(|branch| branch.strip(value));
            }
            (Self::Array(shape), Value::Array(items)) => {
                items.iter_mut().for_each(|item| changed |= shape.strip(item));
            }
            (Self::Object(properties), Value::Object(fields)) => {
                for Property { name, shape, null_means_absent } in properties {
                    changed |= match fields.get_mut(name) {
                        Some(Value::Null) if *null_means_absent => {
                            fields.shift_remove(name).is_some()
                        }
                        field => field.is_some_and(|field| shape.strip(field)),
                    };
                }
            }
            _ => {}
        }
        changed
    }
}

#[cfg(test)]
mod tests;
