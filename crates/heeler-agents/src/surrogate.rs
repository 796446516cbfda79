//! JavaScript agents cut text in the middle of a character, and write the halves as JSON escapes.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};

/// Replaces each lone half, for which the whole line would be refused.
pub fn mend(line: &str) -> Cow<'_, str> {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        let pair = r"[dD][89abAB][[:xdigit:]]{2}\\u[dD][c-fC-F][[:xdigit:]]{2}";
        Regex::new(&format!(r"\\\\|\\u(?:{pair}|([dD][89a-fA-F][[:xdigit:]]{{2}}))"))
            .expect("the pattern is valid")
    });
    if !line.contains(r"\ud") && !line.contains(r"\uD") {
        return line.into();
    }
    ESCAPE.replace_all(line, |found: &Captures| match found.get(1) {
        Some(_) => char::REPLACEMENT_CHARACTER.to_string(),
        None => found[0].to_owned(),
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_lone_halves_are_replaced() {
        let line = super::mend(r#""\ud83d\udc15 \\ud83d \uD83D \udc15\ud83d\ud83d\udc15""#);
        let expected = "\u{1f415} \\ud83d \u{fffd} \u{fffd}\u{fffd}\u{1f415}";
        assert_eq!(serde_json::from_str::<String>(&line).unwrap(), expected);
    }
}
