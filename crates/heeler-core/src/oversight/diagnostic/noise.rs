//! What differs between two runs that did the same.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::bytes::{NoExpand, Regex};

use super::any_of;
use crate::text;

static NOISE: LazyLock<Regex> = LazyLock::new(|| {
    any_of([
        // Durations, dates and times of day.
        r"\b(?:\d+[hm] ?)*\d+(?:\.\d+)? ?(?:[mnu]?s|µs|secs?|seconds?|mins?|minutes?)\b",
        r"\b\d{4}[-/]\d\d[-/]\d\d(?:[T _]\d\d[:_]\d\d[\d:_.,]*Z?)?",
        r"\b\d\d?:\d\d:\d\d(?:[.,]\d+)?",
        r"\bduration_ms:? [\d.]+",
        // Addresses and ids.
        r"\b0x[0-9a-fA-F]{6,}",
        r"\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}",
        r"\b(?:[Pp]id|PID|PGID|[Pp]rocess|goroutine|[Ss]eed|Chunk ID)[:= (]+[0-9a-f]*\d[0-9a-f]*",
        r"\(\d+\) panicked|\(node:\d+\)|==\d+==",
        // A long-lived shell counts every line that it was ever given.
        r"sh: line \d+",
        // The random part of a temporary path.
        r#"(?:/private)?(?:/var/folders/[^/\s]+/[^/\s]+/T|(?:/var)?/tmp)/[^/\s:'"]+(?:/pytest-\d+)?"#,
    ])
});

/// As a terminal would show it. Most output has nothing to remove.
pub fn uncoloured(output: &str) -> Cow<'_, str> {
    let is_plain = !output.contains('\x1b') && !output.contains('\r');
    if is_plain { output.into() } else { text::plain(output).into() }
}

/// With an ellipsis for each time, address, process id and temporary name.
pub fn without_noise(text: &[u8]) -> Cow<'_, [u8]> {
    NOISE.replace_all(text, NoExpand("…".as_bytes()))
}

/// [`without_noise`], for text that will be shown.
pub fn steady(text: &[u8]) -> String {
    String::from_utf8_lossy(&without_noise(text.trim_ascii())).into_owned()
}
