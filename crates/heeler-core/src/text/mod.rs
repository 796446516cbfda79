//! Text from users, agents and scripts, made safe to show.

#[cfg(test)]
mod fuzz;
mod secrets;
mod sieve;

use std::sync::LazyLock;

use anstream::adapter::StripBytes;
use regex::{Captures, Regex};
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

pub use secrets::Secrets;
pub use sieve::Sieve;

/// A file's text, whichever editor saved it: with no byte-order mark, and `\n` to end its lines.
pub fn as_typed(saved: &str) -> String {
    saved.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n")
}

/// One line, without control sequences or bidirectional marks.
pub fn flatten(text: &str) -> String {
    plain(&text.replace('\r', "\n")).split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Without control sequences or bidirectional marks, but with its newlines and tabs.
pub fn plain(text: &str) -> String {
    strip(&mut StripBytes::new(), text)
}

fn strip(state: &mut StripBytes, text: &str) -> String {
    let mut kept = String::with_capacity(text.len());
    for (number, line) in text.split('\n').enumerate() {
        if number > 0 {
            // A sequence that never ends must not swallow the rest of the text.
            *state = StripBytes::new();
            kept.push('\n');
        }
        for bytes in state.strip_next(line.as_bytes()) {
            kept.extend(String::from_utf8_lossy(bytes).split(|it| !is_harmless(it)));
        }
    }
    kept
}

fn is_harmless(character: char) -> bool {
    match character {
        '\n' | '\t' => true,
        '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' => false,
        '\u{2066}'..='\u{2069}' => false,
        other => !other.is_control(),
    }
}

/// Spells out all that has no shape of its own, but for spaces and newlines, so that a command
/// cannot be disguised.
pub fn visible(text: &str) -> String {
    static UNSEEN: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"[\p{Cc}\p{Cf}\p{Z}\p{Default_Ignorable_Code_Point}\u{2800}--[ \n]]")
            .expect("the pattern is valid")
    });
    UNSEEN.replace_all(text, |found: &Captures| found[0].escape_default().to_string()).into_owned()
}

pub fn counted(count: u32, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}

/// The end of a text, of at most so many bytes.
pub(crate) fn tail(text: &str, bytes: usize) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(bytes))..]
}

/// In terminal columns.
pub fn width(text: &str) -> usize {
    text.width()
}

/// At most `columns` wide. What does not fit gives way, at a grapheme, to an ellipsis.
pub fn cut(text: &str, columns: usize) -> String {
    let (mut used, mut kept) = (0, 0);
    for (at, grapheme) in text.grapheme_indices(true) {
        if used < columns {
            kept = at;
        }
        used += width(grapheme);
        if used > columns {
            return if columns == 0 { String::new() } else { format!("{}…", &text[..kept]) };
        }
    }
    text.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    const HOSTILE: &str = "\x1b[31mred\x1b[0m\r\n\x1b]0;title\x07\tte\u{202e}x\u{9b}t\x08 ";

    #[test]
    fn control_sequences_and_bidirectional_marks_are_removed() {
        assert_eq!(flatten(HOSTILE), "red text");
        assert_eq!(plain(HOSTILE), "red\n\ttext ");
    }

    #[test]
    fn an_endless_sequence_costs_only_its_line() {
        assert_eq!(plain("one\x1b]0;never ends\ntwo"), "one\ntwo");
    }

    #[test]
    fn nothing_in_a_command_stays_unseen() {
        assert_eq!(
            visible("rm x\r\x1b[2Kls\u{202e}\u{200b}\u{a0}\u{3164}\né 日本"),
            "rm x\\r\\u{1b}[2Kls\\u{202e}\\u{200b}\\u{a0}\\u{3164}\né 日本"
        );
    }

    #[test]
    fn a_cut_keeps_graphemes_whole_and_fits() {
        assert_eq!(cut("abcde", 5), "abcde");
        assert_eq!(cut("abcdef", 5), "abcd…");
        assert_eq!(cut("日本語です", 6), "日本…");
        assert_eq!(cut("👩‍👩‍👧👩‍👩‍👧", 3), "👩‍👩‍👧…");
        assert_eq!(cut("ab", 1), "…");
        assert_eq!(cut("ab", 0), "");
    }
}
