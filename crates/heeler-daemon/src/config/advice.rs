//! What to do about a key or a choice that config does not know.

use serde::de::DeserializeOwned;

/// For serde's message about a file that was read as a `T`.
pub fn on<T: DeserializeOwned>(message: &str) -> Option<String> {
    let (given, known) = unknown(message)?;
    match nearest(given, known) {
        Some(meant) => Some(format!("did you mean `{meant}`?")),
        None => message.starts_with("unknown field").then(|| place_of::<T>(given))?,
    }
}

pub fn nearest<'a>(given: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let given = given.to_lowercase();
    let distances = known.into_iter().map(|key| (strsim::osa_distance(&given, key), key));
    distances.min().filter(|(distance, key)| distance * 2 <= key.len()).map(|(_, key)| key)
}

/// Where a key belongs that is spelt right, if only one place has it.
fn place_of<T: DeserializeOwned>(key: &str) -> Option<String> {
    let top = keys::<T>("");
    if top.iter().any(|it| it == key) {
        return Some(format!("`{key}` belongs at the top level, above the first [table]"));
    }
    let has_key = |table: &&String| keys::<T>(&format!("[{table}]")).iter().any(|it| it == key);
    let [table] = top.iter().filter(has_key).collect::<Vec<_>>().try_into().ok()?;
    Some(format!("`{key}` belongs under [{table}]"))
}

/// serde lists a table's keys when it refuses one.
fn keys<T: DeserializeOwned>(header: &str) -> Vec<String> {
    let Err(error) = toml::from_str::<T>(&format!("{header}\n'?' = 0")) else { return Vec::new() };
    unknown(error.message()).into_iter().flat_map(|(_, known)| known).map(Into::into).collect()
}

/// serde words it as: unknown field `a`, expected one of `b`, `c`.
fn unknown(message: &str) -> Option<(&str, impl Iterator<Item = &str>)> {
    let mut quoted = message.strip_prefix("unknown ")?.split('`').skip(1).step_by(2);
    Some((quoted.next()?, quoted))
}
