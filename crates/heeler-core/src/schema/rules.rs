//! What the dialect asks of a schema beyond being valid.

use serde_json::{Map, Value, json};

use super::place;
use super::reference::References;

/// Keywords whose value is a schema, or a list of schemas.
const NESTING: &str = "items additionalItems contains additionalProperties propertyNames \
    if then else allOf anyOf oneOf not contentSchema";
/// Keywords whose value gives a schema for each name.
const NAMING: &str = "properties patternProperties dependencies definitions $defs";
const PLAIN: &str = "$ref $comment title description default examples deprecated \
    readOnly writeOnly type nullable enum const multipleOf minimum maximum exclusiveMinimum \
    exclusiveMaximum minLength maxLength pattern format contentMediaType contentEncoding \
    minItems maxItems uniqueItems minProperties maxProperties required";
/// A type, and the keywords for the two ends of its range.
const RANGES: [(&str, &str, &str); 5] = [
    ("number", "minimum", "maximum"),
    ("integer", "minimum", "maximum"),
    ("string", "minLength", "maxLength"),
    ("array", "minItems", "maxItems"),
    ("object", "minProperties", "maxProperties"),
];

/// Refuses an unusable schema, and turns a usable one into plain draft 7.
pub fn prepare(root: &mut Value) -> Result<(), String> {
    if root["type"] != "object" {
        return Err("the root of the schema must have `type: \"object\"`; \
            put any other value in a property"
            .into());
    }
    let mut references = References::default();
    normalise(root, "", &mut references)?;
    references.resolve(root)?;
    satisfiable(root, "")
}

fn normalise(schema: &mut Value, at: &str, references: &mut References) -> Result<(), String> {
    references.note(schema, at);
    let keywords = match schema {
        Value::Object(keywords) => keywords,
        Value::Array(list) => {
            let mut entries = list.iter_mut().enumerate();
            return entries.try_for_each(|(index, entry)| {
                normalise(entry, &format!("{at}/{index}"), references)
            });
        }
        _ => return Ok(()),
    };
    keywords.shift_remove("$schema");
    admit_null(keywords);
    for (keyword, value) in keywords {
        let among = |list: &str| list.split(' ').any(|known| known == keyword);
        if among(NESTING) {
            normalise(value, &format!("{at}/{keyword}"), references)?;
        } else if among(NAMING) {
            for (name, named) in value.as_object_mut().into_iter().flatten() {
                let name = name.replace('~', "~0").replace('/', "~1");
                normalise(named, &format!("{at}/{keyword}/{name}"), references)?;
            }
        } else if !among(PLAIN) {
            return Err(format!("the schema has an unknown keyword {keyword:?} at {}", place(at)));
        }
    }
    Ok(())
}

/// OpenAPI's `nullable`, which the dialect honours.
fn admit_null(keywords: &mut Map<String, Value>) {
    if keywords.get("nullable") != Some(&Value::Bool(true)) {
        return;
    }
    match keywords.get_mut("type") {
        Some(Value::Array(types)) if !types.contains(&json!("null")) => types.push(json!("null")),
        Some(one) if one.is_string() && one != "null" => *one = json!([one, "null"]),
        _ => {}
    }
}

/// Looks for plain contradictions in the parts that every answer must have.
fn satisfiable(schema: &Value, at: &str) -> Result<(), String> {
    let never = |why: String| Err(format!("no answer can fit the schema: at {}, {why}", place(at)));
    if schema == false || schema["enum"].as_array().is_some_and(Vec::is_empty) {
        return never("no value is allowed".into());
    }
    for (kind, low, high) in RANGES {
        let ends = schema[low].as_f64().zip(schema[high].as_f64());
        if schema["type"] == kind && ends.is_some_and(|(low, high)| low > high) {
            return never(format!("{low} is above {high}"));
        }
    }
    let closed = schema["additionalProperties"] == false && schema["patternProperties"].is_null();
    let required = schema["required"].as_array().filter(|_| schema["type"] == "object");
    for name in required.into_iter().flatten().filter_map(Value::as_str) {
        match schema["properties"].get(name) {
            Some(property) => satisfiable(property, &format!("{at}/properties/{name}"))?,
            None if closed => return never(format!("{name:?} is required but not allowed")),
            None => {}
        }
    }
    Ok(())
}
