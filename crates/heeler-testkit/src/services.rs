//! Each service's documented limits and errors.

use serde_json::{Value, json};

use crate::{Answer, Received};

pub fn answer(call: &Received) -> Answer {
    let path: Vec<_> = call.uri.path().split('/').skip(1).collect();
    let (status, body) = match path[..] {
        ["slack", ..] => return slack(&call.body),
        ["discord", _id, _token, ref rest @ ..] => discord(call, rest),
        ["ntfy", ref rest @ ..] => ntfy(call, rest),
        ["expo", "--", "api", "v2", "push", "send"] => expo(&call.body),
        ["expo", "--", "api", "v2", "push", "getReceipts"] => receipts(&call.body),
        _ => (200, json!({})),
    };
    Answer::Status(status, body.to_string())
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn slack(message: &Value) -> Answer {
    match text(&message["text"]).chars().count() {
        0 => Answer::Status(400, "no_text".into()),
        40_001.. => Answer::Status(400, "invalid_payload".into()),
        _ => Answer::Status(200, "ok".into()),
    }
}

/// Every message has the id 77.
fn discord(call: &Received, path: &[&str]) -> (u16, Value) {
    let fits = (1..=2000).contains(&text(&call.body["content"]).encode_utf16().count());
    let waits = call.uri.query().is_some_and(|query| query.contains("wait=true"));
    match (call.method.as_str(), path) {
        ("POST" | "PATCH", _) if !fits => (400, json!({ "code": 50035 })),
        ("POST", []) if waits => (200, json!({ "id": "77" })),
        ("PATCH", ["messages", "77"]) => (200, json!({ "id": "77" })),
        ("POST", []) | ("DELETE", ["messages", "77"]) => (204, Value::Null),
        (_, ["messages", _]) => (404, json!({ "code": 10008 })),
        _ => (405, json!({ "code": 0 })),
    }
}

fn ntfy(call: &Received, path: &[&str]) -> (u16, Value) {
    let is_name = |field: &str| {
        let name = text(&call.body[field]);
        let is_allowed = |it: char| it.is_ascii_alphanumeric() || "-_".contains(it);
        (1..=64).contains(&name.len()) && name.chars().all(is_allowed)
    };
    match (call.method.as_str(), path) {
        ("POST", [""]) if text(&call.body["message"]).len() > 4096 => (413, json!({})),
        ("POST", [""]) if is_name("topic") && is_name("sequence_id") => (200, json!({})),
        ("DELETE", [_topic, _sequence]) => (200, json!({})),
        _ => (400, json!({})),
    }
}

/// A token with `gone` in it is refused in its ticket, and one with `late` in its receipt.
fn expo(messages: &Value) -> (u16, Value) {
    let Some(messages) = messages.as_array().filter(|it| it.len() <= 100) else {
        return (400, json!({ "errors": [{ "code": "VALIDATION_ERROR" }] }));
    };
    let ticket = |message: &Value| match text(&message["to"]) {
        token if message.to_string().len() > 4096 => failure(token, "MessageTooBig"),
        token if token.contains("gone") => failure(token, "DeviceNotRegistered"),
        token => {
            json!({ "status": "ok", "id": if token.contains("late") { "late" } else { "fine" } })
        }
    };
    (200, json!({ "data": messages.iter().map(ticket).collect::<Value>() }))
}

fn receipts(asked: &Value) -> (u16, Value) {
    let receipt = |id: &Value| match text(id) {
        "fine" => Some(("fine", json!({ "status": "ok" }))),
        "late" => Some(("late", failure("late", "DeviceNotRegistered"))),
        _ => None,
    };
    let ids = asked["ids"].as_array().into_iter().flatten();
    (200, json!({ "data": ids.filter_map(receipt).collect::<Value>() }))
}

fn failure(token: &str, error: &str) -> Value {
    json!({ "status": "error", "message": format!("{token} failed"), "details": { "error": error } })
}
