//! Streamed text, in which a control sequence or a secret can span chunks.

use anstream::adapter::StripBytes;

use super::Secrets;
use super::secrets::masked;

/// How much of the text that has passed can tell that a secret follows.
const CONTEXT: usize = 128;
const MOST_HELD: usize = 16 << 10;

/// Makes text plain and masks it, chunk by chunk. It holds back only what may be part of a secret.
#[derive(Default)]
pub struct Sieve {
    stripping: StripBytes,
    /// The end of what has passed, then what is held back.
    text: String,
    passed: usize,
}

impl Sieve {
    pub fn pass(&mut self, chunk: &str, secrets: &Secrets) -> String {
        self.text += &super::strip(&mut self.stripping, chunk);
        let spans = secrets.spans(&self.text);
        let unfinished = secrets.unfinished(&self.text);
        let end =
            unfinished.filter(|at| self.text.len() - at < MOST_HELD).unwrap_or(self.text.len());
        // A secret passes whole or not at all.
        let end =
            spans.iter().rfold(end, |end, span| if span.contains(&end) { span.start } else { end });
        let end = end.max(self.passed);
        let shown = masked(&self.text, &spans, self.passed..end);
        let forgotten = self.text.floor_char_boundary(end.saturating_sub(CONTEXT));
        self.text = self.text.split_off(forgotten);
        self.passed = end - forgotten;
        shown
    }

    /// Ends the text, and gives what was held back.
    pub fn finish(&mut self, secrets: &Secrets) -> String {
        let Self { text, passed, .. } = std::mem::take(self);
        masked(&text, &secrets.spans(&text), passed..text.len())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_slips_through_however_the_text_is_cut() {
        let secrets = Secrets::of(&[("A_TOKEN".into(), "val-ZZ ZZ9ZZ".into())].into());
        let random = "Z9".repeat(90);
        let text: Vec<char> = format!(
            "\x1b[31mé\x1b]0;Z\x07 ghp_{random}, val-Z\x1b[0mZ ZZ9ZZ! Bearer {random} a://b:ZZ@c\n\
             -----BEGIN PRIVATE KEY-----\n{random}\n-----END PRIVATE KEY-----\n(done) sk-{random}"
        )
        .chars()
        .collect();
        for size in 1..=text.len() {
            let mut sieve = Sieve::default();
            let mut shown = String::new();
            for chunk in text.chunks(size) {
                shown += &sieve.pass(&String::from_iter(chunk), &secrets);
            }
            shown += &sieve.finish(&secrets);
            assert!(!shown.contains(['Z', '\x1b']) && shown.starts_with("é "), "{size}: {shown}");
            assert_eq!(shown.matches("[masked]").count(), 6, "{size}: {shown}");
            assert!(shown.contains("\n(done) "), "{size}: {shown}");
        }
    }

    #[test]
    fn ordinary_text_is_not_held_back() {
        let secrets = Secrets::of(&[("A_TOKEN".into(), "getting-1234".into())].into());
        let mut sieve = Sieve::default();
        for chunk in ["Wait", "ing", " for task-17", " to get"] {
            assert_eq!(sieve.pass(chunk, &secrets), chunk);
        }
    }
}
