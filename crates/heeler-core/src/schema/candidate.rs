//! Finds the JSON in a message that may have prose or code fences around it.

use serde_json::Value;

pub fn only(text: &str) -> Result<Value, String> {
    if let Ok(whole) = serde_json::from_str(text) {
        return Ok(whole);
    }
    let (mut found, mut empty, mut broken) = (None, None, None);
    for span in spans(text) {
        match serde_json::from_str(span) {
            // Common in code that the prose quotes, so it counts only where there is nothing else.
            Ok(Value::Object(object)) if object.is_empty() => empty = Some(Value::Object(object)),
            Ok(_) if found.is_some() => {
                return Err("the answer holds more than one JSON value; give exactly one".into());
            }
            Ok(value) => found = Some(value),
            Err(error) => broken = Some(error),
        }
    }
    match (found, broken) {
        (Some(value), _) => Ok(value),
        (None, Some(error)) => Err(format!("the answer is not valid JSON: {error}")),
        (None, None) => empty.ok_or_else(|| "the answer holds no JSON object".into()),
    }
}

/// The outermost stretches that begin like JSON. They never overlap, so a part of a broken value
/// is not mistaken for the answer, and the time is linear.
fn spans(mut rest: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let (start, _) = rest.match_indices(['{', '[']).find(|(at, _)| opens(&rest[*at..]))?;
        let (span, after) = rest[start..].split_at(balanced_length(&rest[start..]));
        rest = after;
        Some(span)
    })
}

fn opens(text: &str) -> bool {
    let (bracket, inside) = text.split_at(1);
    matches!(
        (bracket, inside.trim_start().chars().next()),
        ("{", Some('"' | '}')) | ("[", Some('{'))
    )
}

/// Up to the bracket that closes the first one, else all of the text.
fn balanced_length(text: &str) -> usize {
    let (mut depth, mut quoted) = (0_usize, false);
    let mut bytes = text.bytes().enumerate();
    while let Some((at, byte)) = bytes.next() {
        match (byte, quoted) {
            (b'"', _) => quoted = !quoted,
            (b'\\', true) => drop(bytes.next()),
            (b'{' | b'[', false) => depth += 1,
            (b'}' | b']', false) if depth == 1 => return at + 1,
            (b'}' | b']', false) => depth -= 1,
            _ => {}
        }
    }
    text.len()
}
