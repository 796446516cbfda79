//! What every message is wrapped in.

use std::collections::VecDeque;
use std::sync::{Mutex, PoisonError};

use heeler_core::id::Stem;
use heeler_core::text;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// Covers the subjects and every message.
pub const PROTOCOL: u32 = 1;

const REMEMBERED_LINES: usize = 256;
const LINE_COLUMNS: usize = 400;

#[derive(Serialize, Deserialize)]
struct Envelope<T> {
    protocol: u32,
    /// A daemon's id, or a runner's life.
    from: Stem,
    body: T,
}

/// The one field that stays in every version.
#[derive(Deserialize)]
struct Version {
    protocol: u32,
}

pub fn seal(from: Stem, body: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(&Envelope { protocol: PROTOCOL, from, body }).expect("messages are JSON")
}

/// The sender and the body, or why the message is to be set aside.
pub fn unseal<T: DeserializeOwned>(bytes: &[u8]) -> Result<(Stem, T), String> {
    match parse(bytes)? {
        Version { protocol: PROTOCOL } => parse(bytes).map(|it: Envelope<T>| (it.from, it.body)),
        Version { protocol } => {
            Err(format!("it speaks protocol version {protocol}, and this heeler {PROTOCOL}"))
        }
    }
}

/// Says each thing once, as a runner of another version repeats itself every second.
pub fn log_set_aside(subject: &str, why: &str) {
    static LOGGED: Mutex<VecDeque<String>> = Mutex::new(VecDeque::new());
    let line = text::cut(&text::flatten(&format!("{subject}: {why}")), LINE_COLUMNS);
    let mut logged = LOGGED.lock().unwrap_or_else(PoisonError::into_inner);
    if !logged.contains(&line) {
        tracing::warn!("set aside a message on {line}");
        logged.push_front(line);
        logged.truncate(REMEMBERED_LINES);
    }
}

pub(super) fn parse<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, String> {
    serde_json::from_slice(bytes).map_err(|error| format!("a message is malformed: {error}"))
}
