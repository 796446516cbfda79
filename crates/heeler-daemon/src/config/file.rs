//! Reading a TOML file, with errors that name the place and the nearest right key.

use std::io::ErrorKind;
use std::path::Path;

use heeler_core::refusal::{Code, Refusal};
use serde::de::DeserializeOwned;

/// A missing file is an empty one.
pub fn text(path: &Path) -> Result<String, Refusal> {
    match std::fs::read_to_string(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(String::new()),
        read => read.map_err(|error| {
            Code::BadConfig
                .because(format!("cannot read {}: {error}", path.display()))
                .hint("it must be a readable UTF-8 file")
        }),
    }
}

pub fn read<T: DeserializeOwned>(path: &Path) -> Result<T, Refusal> {
    let text = text(path)?;
    toml::from_str(&text).map_err(|error| {
        let before = &text[..text.floor_char_boundary(error.span().map_or(0, |span| span.start))];
        let line = before.matches('\n').count() + 1;
        let column = before.rsplit('\n').next().unwrap_or_default().chars().count() + 1;
        let hint = nearest_key(error.message())
            .map_or("correct that line".into(), |key| format!("did you mean `{key}`?"));
        Code::BadConfig
            .because(format!("{}:{line}:{column}: {}", path.display(), error.message()))
            .hint(hint)
    })
}

/// serde words it as: unknown field `a`, expected one of `b`, `c`.
fn nearest_key(message: &str) -> Option<&str> {
    let mut quoted = message.strip_prefix("unknown ")?.split('`').skip(1).step_by(2);
    let given = quoted.next()?.to_lowercase();
    let distances = quoted.map(|key| (strsim::damerau_levenshtein(&given, key), key));
    distances.min().filter(|(distance, key)| distance * 2 <= key.len()).map(|(_, key)| key)
}
