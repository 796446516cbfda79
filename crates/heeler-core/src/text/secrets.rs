//! Finding secrets in text: by their shape, and by the values of an environment.

use std::fmt;
use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::{Regex, RegexBuilder};

use crate::api::Environment;

const MASK: &str = "[masked]";
/// Anything shorter is too likely to occur by chance.
const SHORTEST: usize = 8;
const MOST_LEARNED: usize = 1000;

/// How the tokens of well-known services begin.
const TOKEN_STARTS: &str = r"\b(?:sk-|[rs]k_(?:live|test)_|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|xapp-|AKIA|ASIA|AIza|ya29\.|eyJ|npm_|pypi-|hf_|tskey-)";
/// What announces that a secret comes next.
const LEADS: &str = r#"(?i:\bbearer +|authorization: *(?:basic|token) +|(?:token|secret|passw(?:or)?d|(?:api|access|secret|private)[_-]?key)["']? ?[=:] ?["']?|hooks\.slack\.com/services/|discord\.com/api/webhooks/)"#;
const KEY_START: &str = "-----BEGIN [A-Z ]*PRIVATE KEY-----";

static SHAPES: LazyLock<Regex> = LazyLock::new(|| {
    ascii_regex(&[
        format!(r"(?<token>{TOKEN_STARTS}[\w-]{{16,}}(?:\.[\w-]{{10,}})*)"),
        format!(r"{LEADS}(?<announced>[\w+/~-]{{{SHORTEST},}}(?:\.[\w+/~-]{{10,}})*=*)"),
        r"://[^\s/:@]*:(?<password>[^\s/@]+)@".into(),
        format!(r"(?<key>{KEY_START}[\w\s+/=:,\\]*(?:-----END [A-Z ]*-----)?)"),
    ])
});

/// The same shapes, where more text could still complete or lengthen them.
static UNFINISHED: LazyLock<Regex> = LazyLock::new(|| {
    ascii_regex(&[
        format!(r"({TOKEN_STARTS}[\w.-]*)$"),
        format!(r"{LEADS}([\w+/~.=-]*)$"),
        r"://[^\s/:@]*:([^\s/@]*)$".into(),
        format!(r"({KEY_START}[\w\s+/=:,\\-]*)$"),
    ])
});

/// Without Unicode classes it compiles in a fraction of the time.
fn ascii_regex(branches: &[String]) -> Regex {
    RegexBuilder::new(&branches.join("|")).unicode(false).build().expect("the pattern is valid")
}

/// What must not be shown. The default knows the shapes of common tokens.
#[derive(Default, Clone, PartialEq)]
pub struct Secrets {
    values: Vec<String>,
}

impl fmt::Debug for Secrets {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Secrets").finish_non_exhaustive()
    }
}

impl Secrets {
    /// Also knows the values of the variables that look secret.
    pub fn of(environment: &Environment) -> Self {
        let secret = environment.iter().filter(|(name, value)| is_secret(name, value.trim()));
        Self { values: secret.map(|(_, value)| value.trim().into()).collect() }
    }

    /// Adds the other's values, and keeps the newest.
    pub fn learn(&mut self, other: &Self) {
        self.values.retain(|value| !other.values.contains(value));
        self.values.extend_from_slice(&other.values);
        self.values.drain(..self.values.len().saturating_sub(MOST_LEARNED));
    }

    /// Also masks what is left of a value where the text was cut before the value was known.
    pub(crate) fn mask_cut(&self, text: &str) -> String {
        let text = self.mask(text);
        let stumps = text
            .match_indices('…')
            .filter_map(|(cut, _)| Some(self.unfinished_value(&text.as_bytes()[..cut])?..cut));
        masked(&text, &stumps.collect::<Vec<_>>(), 0..text.len())
    }

    pub fn mask(&self, text: &str) -> String {
        masked(text, &self.spans(text), 0..text.len())
    }

    /// Where the secrets are, by their starts. They may overlap.
    pub(super) fn spans(&self, text: &str) -> Vec<Range<usize>> {
        if text.len() < SHORTEST {
            return Vec::new();
        }
        let shaped = SHAPES.captures_iter(text.as_bytes()).filter_map(|found| {
            let random = |name| found.name(name).filter(|it| looks_random(it.as_bytes()));
            let certain = found.name("password").or(found.name("key"));
            Some(certain.or(random("token")).or(random("announced"))?.range())
        });
        let known = self.values.iter().flat_map(|value| text.match_indices(value.as_str()));
        let mut spans: Vec<_> = shaped.chain(known.map(|(at, it)| at..at + it.len())).collect();
        spans.sort_by_key(|span| span.start);
        spans
    }

    /// Where a secret may have begun that the text does not hold in full.
    pub(super) fn unfinished(&self, text: &str) -> Option<usize> {
        let text = text.as_bytes();
        let shaped = UNFINISHED.captures(text).and_then(|it| it.iter().skip(1).flatten().next());
        self.unfinished_value(text).into_iter().chain(shaped.map(|it| it.start())).min()
    }

    /// The first three bytes of a value do not count: they give nothing away, and end too many
    /// ordinary words.
    fn unfinished_value(&self, text: &[u8]) -> Option<usize> {
        let known = self.values.iter().filter_map(|value| {
            (text.len().saturating_sub(value.len() - 1)..text.len().saturating_sub(3))
                .find(|&at| value.as_bytes().starts_with(&text[at..]))
        });
        known.min()
    }
}

/// A part of a text, with one mask for each run of spans.
pub(super) fn masked(text: &str, spans: &[Range<usize>], part: Range<usize>) -> String {
    let mut shown = String::with_capacity(part.len());
    let mut done = part.start;
    for span in spans.iter().filter(|span| span.start.max(part.start) < span.end.min(part.end)) {
        if span.start >= done || shown.is_empty() {
            shown.push_str(&text[done..span.start.max(done)]);
            shown.push_str(MASK);
        }
        done = done.max(span.end);
    }
    shown + &text[done.min(part.end)..part.end]
}

/// Tells a token from a word or a name in code.
fn looks_random(text: &[u8]) -> bool {
    let digits = text.iter().any(u8::is_ascii_digit);
    let longest_word = text.split(|it| !it.is_ascii_alphanumeric()).map(<[u8]>::len).max();
    digits || longest_word >= Some(30)
}

fn is_secret(name: &str, value: &str) -> bool {
    const ENDINGS: [&str; 8] =
        ["TOKEN", "SECRET", "SECRETS", "PASSWORD", "PASSWD", "PASSPHRASE", "APIKEY", "CREDENTIALS"];
    const WORDS: [&str; 8] =
        ["KEY", "PASS", "PAT", "AUTH", "CREDENTIAL", "COOKIE", "DSN", "WEBHOOK"];
    let named = name
        .to_ascii_uppercase()
        .split(['_', '-', '.'])
        .any(|word| WORDS.contains(&word) || ENDINGS.iter().any(|ending| word.ends_with(ending)));
    let is_word = value.len() < 12 && value.bytes().all(|it| it.is_ascii_alphabetic());
    let is_path = (value.starts_with('/') || value.starts_with("~/"))
        && ["FILE", "PATH", "DIR", "SOCK", "CREDENTIALS"].iter().any(|it| name.ends_with(it));
    named && value.len() >= SHORTEST && !is_word && !is_path
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn common_shapes_are_masked() {
        let tail = "a1B2c3D4".repeat(4);
        for (text, shown) in [
            (format!("key sk-ant-api03-{tail}."), "key [masked]."),
            (format!("(ghp_{tail})"), "([masked])"),
            (format!("AKIA{} é", "Q7".repeat(8)), "[masked] é"),
            (format!("eyJ{tail}.{tail}.{tail}"), "[masked]"),
            (format!("Authorization: Bearer {tail}"), "Authorization: Bearer [masked]"),
            (format!("DB_PASSWORD='{tail}'"), "DB_PASSWORD='[masked]'"),
            ("postgres://me:pässword@db/x".into(), "postgres://me:[masked]@db/x"),
            (
                format!("-----BEGIN RSA PRIVATE KEY-----\n{tail}\n-----END RSA PRIVATE KEY-----\n"),
                "[masked]\n",
            ),
        ] {
            assert_eq!(Secrets::default().mask(&text), shown);
        }
    }

    #[test]
    fn ordinary_text_is_left_alone() {
        for text in [
            "the task-runner-for-everything-2 and sk-learn-compatible-estimators",
            "let token = next_token_of_input(); // a bearer instrument",
            "npm_config_registry_mirror at http://localhost:8080/a@b",
            "commit 3f786850e387550fdab836ed7e6dc881de23001b",
        ] {
            assert_eq!(Secrets::default().mask(text), text);
        }
    }

    #[test]
    fn only_the_values_of_secret_variables_are_masked() {
        let environment = [
            ("MY_API_KEY", "hunter2-hunter2"),
            ("PGPASSWORD", "hunter2-hunter2-and-more"),
            ("SHORT_TOKEN", "abc1"),
            ("AUTH_MODE", "disabled"),
            ("SSH_AUTH_SOCK", "/run/agent.1"),
            ("GIT_AUTHOR_NAME", "Some Body 1"),
        ];
        let secrets = Secrets::of(&environment.map(|(k, v)| (k.into(), v.into())).into());
        assert_eq!(
            secrets.mask("hunter2-hunter2-and-more, xhunter2-hunter2"),
            "[masked], x[masked]"
        );
        let ordinary = "abc1 disabled /run/agent.1 Some Body 1";
        assert_eq!(secrets.mask(ordinary), ordinary);
    }
}
