//! Reading a TOML file, with errors that name the place and the nearest right key.

use std::io::ErrorKind;
use std::path::Path;

use heeler_core::refusal::{Code, Refusal};
use serde::de::DeserializeOwned;

/// A missing file is an empty one.
pub fn read<T: DeserializeOwned + Default>(path: &Path) -> Result<T, Refusal> {
    let text = match std::fs::read_to_string(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(T::default()),
        Err(error) => {
            let refusal =
                Code::BadConfig.because(format!("cannot read {}: {error}", path.display()));
            return Err(refusal.hint("it must be a readable UTF-8 file"));
        }
        Ok(text) => text,
    };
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
