//! The manual's page of config keys, made from the types that read them.

use std::time::Duration;

use heeler_testkit::manual;
use jiff::SignedDuration;
use serde::Deserialize;
use serde_json::{Map, Value};

const OPENING: &str = r#"# Config keys

Every key of the [config](config.md). A time is written like `"90s"`, `"1h 30m"` or `"7d"`."#;

#[test]
fn the_reference_is_current() {
    let schema = heeler_daemon::config_schema();
    let tables = tables("", keys(&schema).unwrap());
    manual::assert_generated("docs/config-keys.md", &format!("{OPENING}\n{tables}"));
}

/// A table's own keys, and then each table within it.
fn tables(path: &str, keys_here: &Map<String, Value>) -> String {
    let mut rows = String::from("\n| Key | Value | Default | Meaning |\n|---|---|---|---|\n");
    let mut within = String::new();
    for (key, schema) in keys_here {
        let meaning = schema["description"].as_str();
        let meaning =
            meaning.unwrap_or_else(|| panic!("{path}{key} has no doc")).replace('\n', " ");
        let own = keys(schema).map(|keys| (format!("{path}{key}"), keys));
        let named = || Some((format!("{path}{key}.NAME"), keys(&schema["additionalProperties"])?));
        match own.or_else(named) {
            Some((name, keys)) => {
                within +=
                    &format!("\n## `[{name}]`\n\n{meaning}\n{}", tables(&format!("{name}."), keys));
            }
            None => {
                let (value, default) = (value(schema), default(&schema["default"]));
                rows += &format!("| `{key}` | {value} | {default} | {meaning} |\n");
            }
        }
    }
    rows + &within
}

fn keys(schema: &Value) -> Option<&Map<String, Value>> {
    schema["properties"].as_object().or_else(|| branches(schema).find_map(keys))
}

fn branches(schema: &Value) -> impl Iterator<Item = &Value> {
    ["anyOf", "oneOf"].into_iter().filter_map(|name| schema[name].as_array()).flatten()
}

fn choices(schema: &Value) -> Vec<String> {
    let own = schema["enum"].as_array().into_iter().flatten().chain([&schema["const"]]);
    let own = own.filter_map(Value::as_str).map(|choice| format!("`{choice}`"));
    own.chain(branches(schema).flat_map(choices)).collect()
}

fn value(schema: &Value) -> String {
    // An optional key has `null` as its second type.
    let kind = schema["type"].as_str().or(schema["type"][0].as_str());
    match (schema["title"].as_str(), kind, choices(schema)) {
        (Some(title), ..) => title.into(),
        (_, _, choices) if !choices.is_empty() => choices.join(", "),
        (_, Some("array"), _) => format!("list of {}", value(&schema["items"])),
        (_, Some("object"), _) => format!("table of {}", value(&schema["additionalProperties"])),
        (_, Some("string"), _) => "text".into(),
        (_, Some(kind), _) => kind.into(),
        (_, None, _) => branches(schema).next().map(value).expect("a key has a type"),
    }
}

fn default(value: &Value) -> String {
    match (value, Duration::deserialize(value).map(|it| it.as_secs())) {
        (Value::Null | Value::Array(_), _) => String::new(),
        (_, Ok(seconds)) if seconds % 86_400 == 0 => format!("`\"{}d\"`", seconds / 86_400),
        (_, Ok(seconds)) => format!("`\"{:#}\"`", SignedDuration::from_secs(seconds as i64)),
        (Value::Object(_), _) => String::new(),
        _ => format!("`{value}`"),
    }
}
