//! How lines are fitted to the place where they are shown.

use crate::text::{self, Secrets};

#[derive(Clone, Copy)]
pub struct Look<'a> {
    /// In display columns.
    pub width: usize,
    pub ascii: bool,
    pub secrets: &'a Secrets,
}

impl<'a> Look<'a> {
    /// For a display whose width is unknown.
    pub fn new(secrets: &'a Secrets) -> Self {
        Self { width: 44, ascii: false, secrets }
    }

    /// Free text between two parts that are never cut.
    pub fn line(&self, before: &str, free: &str, after: &str) -> String {
        let (before, after) = (self.spell(before), self.spell(after));
        let room = self.width.saturating_sub(text::width(&before) + text::width(&after));
        format!("{before}{}{after}", self.cut(&self.free(free), room))
    }

    /// Free text on one line, without control sequences or secrets.
    pub fn free(&self, free: &str) -> String {
        // Masked after stripping, which could otherwise join the halves of a secret.
        self.spell(&text::flatten(&self.secrets.mask(&text::plain(free))))
    }

    /// Indented lines of facts, which wrap instead of being cut.
    pub(super) fn facts(&self, facts: impl IntoIterator<Item = String>) -> Vec<String> {
        let separator = self.spell(" · ");
        let mut lines: Vec<String> = Vec::new();
        for fact in facts {
            let more = format!("{separator}{fact}");
            match lines.last_mut() {
                Some(line) if text::width(line) + text::width(&more) <= self.width => {
                    line.push_str(&more);
                }
                _ => lines.push(format!("  {fact}")),
            }
        }
        lines
    }

    /// The text itself, or its ASCII form.
    pub fn spell(&self, text: &str) -> String {
        if self.ascii { text.chars().map(ascii).collect() } else { text.into() }
    }

    fn cut(&self, line: &str, columns: usize) -> String {
        self.spell(&text::cut(line, columns))
    }
}

fn ascii(glyph: char) -> char {
    match glyph {
        '▶' | '»' => '>',
        '├' | '·' => '|',
        '└' => '`',
        '⟳' | '•' => '*',
        '⚠' => '!',
        '✓' => '+',
        '✗' => 'x',
        '‖' => '=',
        '○' | '■' | '–' | '—' => '-',
        '…' => '~',
        _ if glyph.is_ascii() => glyph,
        _ => '?',
    }
}
