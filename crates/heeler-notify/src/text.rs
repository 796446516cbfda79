//! A notice's text within a service's limit.

use unicode_segmentation::UnicodeSegmentation;

const ELLIPSIS: &str = "…";

/// Escapes the text, and cuts it at a grapheme so that it takes at most `bytes` in a JSON string.
/// No service counts it as longer than that.
pub fn fit(text: &str, bytes: usize, escape: impl Fn(&str) -> String) -> String {
    let (mut fitted, mut used, mut kept) = (String::new(), 0, 0);
    for piece in text.graphemes(true).map(escape) {
        if used + ELLIPSIS.len() <= bytes {
            kept = fitted.len();
        }
        used += serde_json::Value::from(&*piece).to_string().len() - r#""""#.len();
        if used > bytes {
            return format!("{}{ELLIPSIS}", &fitted[..kept]);
        }
        fitted += &piece;
    }
    fitted
}

pub fn as_is(text: &str) -> String {
    text.into()
}

/// For Slack and for desktops, which both read these three as markup and decode nothing else.
pub fn without_markup(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

/// For a chat: other servers speak the same webhooks, and call everybody on the bare word.
pub fn without_broadcasts(text: &str) -> String {
    let calls_all = |rest: &str| {
        let word = rest.split(|it: char| !it.is_ascii_alphabetic()).next().unwrap_or_default();
        ["channel", "here", "everyone", "all"].iter().any(|it| word.eq_ignore_ascii_case(it))
    };
    let mut parts = text.split('@');
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |text, rest| text + if calls_all(rest) { "@\u{200b}" } else { "@" } + rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cut_splits_no_escape_and_no_grapheme() {
        assert_eq!(fit("a<b", 6, without_markup), "a&lt;b");
        assert_eq!(fit("a<bc", 6, without_markup), "a…");
        assert_eq!(fit("e\u{301}e\u{301}e\u{301}", 8, as_is), "e\u{301}…");
        assert_eq!(fit("\"\"\"\"", 7, as_is), "\"\"…");
    }

    #[test]
    fn only_words_that_call_everybody_are_broken() {
        assert_eq!(without_broadcasts("@Here, @scope/all"), "@\u{200b}Here, @scope/all");
    }
}
