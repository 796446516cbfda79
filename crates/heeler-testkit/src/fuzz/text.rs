//! Changes to the lines and characters of a text.

use std::ops::Range;

use fastrand::Rng;

use super::{json, pick};

/// What ends, opens or escapes something in one grammar or another, and what is wider than a byte.
#[rustfmt::skip]
const AWKWARD: &[&str] = &[
    "", " ", "\t", "\n", "\r", "\r\n", "\0", "\"", "'", "`", "\\", "\\\n", "{", "}", "[", "]", "(",
    ")", ",", ":", ";", "&", "&&", "|", "<<", ">", "2>&1", "$", "$(", "#", "*", "=", "@", "/", "..",
    "-", "---", "…", "é", "İ", "日本", "👩‍👩‍👧", "\u{301}", "\u{85}", "\u{a0}", "\u{202e}", "\u{feff}",
    "\x1b", "\x1b[31m", "\x1b]0;", "\\ud83d", "0", "-1", "4294967296", "99999999999999999999", "1e999",
];

/// One change, for which the donor may give a part.
pub fn mutate(random: &mut Rng, text: &str, donor: &str) -> String {
    if random.u8(..8) > 0
        && let Some(changed) = json::mutate(random, text, donor)
    {
        return changed;
    }
    let (mut lines, given): (Vec<_>, Vec<_>) =
        (text.split('\n').collect(), donor.split('\n').collect());
    let (at, other) = (random.usize(..lines.len()), random.usize(..lines.len()));
    let (given, changed) = (*pick(random, &given), lines[at]);
    let changed = match json::mutate(random, changed, given) {
        Some(changed) if random.u8(..8) > 0 => changed,
        _ => splice(random, changed, given),
    };
    match random.u8(..12) {
        0 => lines.insert(at, given),
        1 => lines.insert(at, lines[other]),
        2 => lines.swap(at, other),
        3 => drop(lines.remove(at)),
        _ => lines[at] = &changed,
    }
    lines.join("\n")
}

/// Replaces, repeats or cuts a stretch of characters.
pub fn splice(random: &mut Rng, text: &str, donor: &str) -> String {
    let Range { start, end } = stretch(random, text);
    let (before, old, after) = (&text[..start], &text[start..end], &text[end..]);
    let (awkward, times) = (*pick(random, AWKWARD), *pick(random, &[2, 3, 300]));
    match random.u8(..8) {
        0 => before.into(),
        1 => [before, &old.repeat(times), after].concat(),
        2 => [before, &awkward.repeat(times), old, after].concat(),
        3 | 4 => [before, &donor[stretch(random, donor)], after].concat(),
        5 => [before, awkward, after].concat(),
        _ => [before, awkward, old, after].concat(),
    }
}

fn stretch(random: &mut Rng, text: &str) -> Range<usize> {
    let start = text.floor_char_boundary(random.usize(..=text.len()));
    start..text.floor_char_boundary(start + random.usize(..24))
}
