//! Reading a TOML file, with errors that name the place and the nearest right key.

use std::io::{self, ErrorKind};
use std::path::Path;

use heeler_core::refusal::{Code, Refusal};
use serde::de::DeserializeOwned;

use super::advice;

const MOST_MIB: u64 = 1;

/// A missing file is an empty one.
pub fn text(path: &Path) -> Result<String, Refusal> {
    let bytes = heeler_home::read_file(path, MOST_MIB);
    match bytes.and_then(|bytes| String::from_utf8(bytes).map_err(io::Error::other)) {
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
        let hint = advice::on::<T>(error.message()).unwrap_or("correct that line".into());
        Code::BadConfig
            .because(format!("{}:{line}:{column}: {}", path.display(), error.message()))
            .hint(hint)
    })
}
