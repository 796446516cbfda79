//! Changes to one value inside a JSON document.

use fastrand::Rng;
use serde_json::{Value, json};

use super::{pick, text};

/// `None` unless the text is a JSON object.
pub fn mutate(random: &mut Rng, text: &str, donor: &str) -> Option<String> {
    let mut document = serde_json::from_str(text).ok().filter(Value::is_object)?;
    let mut donor = serde_json::from_str(donor).unwrap_or_default();
    let given = any_part(random, &mut donor).take();
    let part = any_part(random, &mut document);
    match (random.u8(..8), &mut *part) {
        (0..4, Value::String(old)) => {
            *old = text::splice(random, old, given.as_str().unwrap_or_default());
        }
        (0..4, Value::Object(fields)) if !fields.is_empty() => {
            let gone = random.choice(fields.keys()).cloned()?;
            fields.shift_remove(&gone);
        }
        (4..6, Value::Object(fields)) if let Value::Object(more) = &given => {
            fields.extend(more.clone());
        }
        (0..4, Value::Array(items)) => items.extend_from_within(..),
        (4, _) => *part = given,
        // On both sides of the depth to which serde_json reads.
        (6, _) => {
            *part = (0..random.usize(115..130)).fold(part.take(), |inner, _| vec![inner].into())
        }
        _ => *part = extreme(random),
    }
    Some(document.to_string())
}

/// Each value in the document is as likely as any other.
fn any_part<'a>(random: &mut Rng, document: &'a mut Value) -> &'a mut Value {
    let mut position = random.usize(..count(document));
    part_at(document, &mut position).expect("there are so many")
}

fn count(value: &mut Value) -> usize {
    1 + children(value).into_iter().map(count).sum::<usize>()
}

fn part_at<'a>(value: &'a mut Value, position: &mut usize) -> Option<&'a mut Value> {
    let Some(left) = position.checked_sub(1) else { return Some(value) };
    *position = left;
    children(value).into_iter().find_map(|child| part_at(child, position))
}

fn children(value: &mut Value) -> Vec<&mut Value> {
    match value {
        Value::Object(fields) => fields.values_mut().collect(),
        Value::Array(items) => items.iter_mut().collect(),
        _ => Vec::new(),
    }
}

fn extreme(random: &mut Rng) -> Value {
    let shapes = json!([null, true, "", [], {}, [null]]);
    let numbers = json!([0, -1, 0.5, 1e308, -1e308, 1e-308, u32::MAX, i64::MAX, u64::MAX]);
    let values = if random.bool() { shapes } else { numbers };
    pick(random, values.as_array().expect("both are lists")).clone()
}
