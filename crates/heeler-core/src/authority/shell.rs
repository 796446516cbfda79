//! The part of the shell's grammar whose meaning is plain from its text.

use std::sync::LazyLock;

use regex::Regex;

/// A program and its arguments.
pub type Simple = Vec<Word>;

#[derive(Debug, Default, Clone, PartialEq)]
pub struct Word {
    /// Without its quotes.
    pub text: String,
    /// The shell may replace it with the names of files.
    pub glob: bool,
}

static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?x)
          (?<end>    (?: (?: [\ \t]+ [12] | [\ \t]* ) > (?: &[12] | \ ?/dev/null ) )*
                     [\ \t]* (?: && | \|\| | [;|\n] | $ ) )
        | (?<blank>  [\ \t]+ )
        | (?<quoted> '[^']*' | "(?: [^"$`\\] | \\[^\n] )* \$? " | \\[^\n] )
        | (?<bare>   [^\x00-\x20\x7f-\x9f;&|<>(){}$`'"\\\#!]+ )"#;
    Regex::new(pattern).expect("the pattern is valid")
});

/// The simple commands of a list or pipeline. `None` if it holds anything else, such as a
/// substitution, a variable, a background job or a redirection to a file.
pub fn parse(command: &str) -> Option<Vec<Simple>> {
    let (mut parts, mut words, mut word) = (Vec::new(), Vec::new(), None::<Word>);
    let mut at = 0;
    loop {
        let token = TOKEN.captures_at(command, at).filter(|it| it.get_match().start() == at)?;
        let text = token.get_match().as_str();
        let bare = token.name("bare").is_some();
        if bare || token.name("quoted").is_some() {
            let word = word.get_or_insert_default();
            word.text += &shlex::split(text)?.concat();
            word.glob |= bare && text.contains(['*', '?', '[']);
        } else {
            words.extend(word.take());
        }
        if token.name("end").is_some() && !words.is_empty() {
            parts.push(std::mem::take(&mut words));
        }
        if text.is_empty() {
            return Some(parts).filter(|parts| !parts.is_empty());
        }
        at += text.len();
    }
}

/// A guess at the commands in any text, however it is quoted or nested: fit only for denying.
pub fn guess(command: &str) -> Vec<Simple> {
    let word = |text: &str| Word { text: text.into(), glob: false };
    command
        .replace(['\'', '"', '\\', '{', '}'], "")
        .split([';', '&', '|', '<', '>', '(', ')', '`', '\n'])
        .map(|part| part.split_whitespace().map(word).collect())
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(command: &str) -> Option<Vec<Vec<String>>> {
        let texts = |part: Simple| part.into_iter().map(|word| word.text).collect();
        Some(parse(command)?.into_iter().map(texts).collect())
    }

    #[test]
    fn quotes_hide_operators() {
        assert_eq!(
            words("grep -e 'a;b' \"c|d$\"\\&e '' 2>&1 | wc >/dev/null 2>&1\n\nls;").unwrap(),
            [vec!["grep", "-e", "a;b", "c|d$&e", ""], vec!["wc"], vec!["ls"]]
        );
    }

    #[test]
    fn what_is_not_plain_is_not_parsed() {
        for command in [
            "",
            "a $(b)",
            "a \"$(b)\"",
            "a `b`",
            "a \"`b`\"",
            "a $B",
            "a > b",
            "a >> b",
            "a <(b)",
            "a <<B",
            "a & b",
            "a &",
            "(a)",
            "a {b,c}",
            "a 'b",
            "a \\\nb",
            "a\rb",
            "a # '\nb #'",
            "a >/dev/nullx",
            "a >&1x",
            "a $'\\''; b",
            "a |& b",
        ] {
            assert_eq!(words(command), None, "{command:?}");
        }
    }
}
