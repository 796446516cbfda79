//! A transcript's readable text, taken apart again by the margins of its lines.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use maud::{Markup, html};

use crate::panel::markdown::markdown;
use crate::panel::sheet::Sheet;
use crate::panel::widget;

#[derive(Debug, Clone, Copy, PartialEq)]
enum Kind {
    Prompt,
    Prose,
    Command,
    Tool,
    Note,
    Error,
}

const MARGINS: [(&str, Kind); 5] = [
    ("> ", Kind::Prompt),
    ("$ ", Kind::Command),
    ("• ", Kind::Tool),
    ("· ", Kind::Note),
    ("✗ ", Kind::Error),
];

#[derive(Debug, PartialEq)]
struct Block<'a> {
    kind: Kind,
    lines: Vec<&'a str>,
    /// A tool's diff and output.
    indented: Vec<&'a str>,
}

pub fn draw(sheet: &Sheet, log: &str) -> Markup {
    let (mut previous, mut seen) = (0, HashMap::<u64, u32>::new());
    let parts = blocks(log).into_iter().map(|block| {
        // A block is known by the one before it, which is complete, while the window moves on.
        let occurrence = seen.entry(previous).or_default();
        *occurrence += 1;
        let id = format!("said-{previous:x}-{occurrence}");
        previous = block.digest();
        sheet.part(id, |id| block.draw(id))
    });
    let parts: Vec<_> = parts.collect();
    html! { .transcript #transcript data-follow { @for part in parts { (part) } } }
}

fn blocks(log: &str) -> Vec<Block<'_>> {
    let (mut blocks, mut in_fence) = (Vec::<Block>::new(), false);
    for line in log.lines() {
        let marked =
            MARGINS.iter().find_map(|(margin, kind)| Some((*kind, line.strip_prefix(margin)?)));
        // An agent's own code often shows a shell's prompt.
        let marked =
            marked.filter(|(kind, _)| !(in_fence && matches!(kind, Kind::Command | Kind::Prompt)));
        let (kind, text) = marked.unwrap_or((Kind::Prose, line));
        in_fence = kind == Kind::Prose && in_fence != text.trim_start().starts_with("```");
        match blocks.last_mut() {
            Some(last @ Block { kind: Kind::Command | Kind::Tool, .. })
                if line.starts_with("  ") =>
            {
                last.indented.push(&line[2..]);
            }
            Some(last) if last.kind == kind && kind != Kind::Tool && last.indented.is_empty() => {
                last.lines.push(text);
            }
            _ => blocks.push(Block { kind, lines: vec![text], indented: Vec::new() }),
        }
    }
    blocks
}

impl Block<'_> {
    fn digest(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        (&self.lines, &self.indented).hash(&mut hasher);
        hasher.finish()
    }

    fn draw(&self, id: &str) -> Markup {
        let text = self.lines.join("\n");
        let verdict = self.indented.last().and_then(|line| line.strip_prefix("✗ "));
        let title = html! {
            code { @if self.kind == Kind::Command { "$ " } (text) }
            @if let Some(verdict) = verdict { " " span.bad { (verdict) } }
        };
        let inside = self.indented.iter().map(|line| line.strip_prefix('│').unwrap_or(line));
        html! {
            @match self.kind {
                Kind::Prompt => p.prompt id=(id) { (text) },
                Kind::Prose => div id=(id) { (markdown(&text)) },
                Kind::Note => p.dim id=(id) { (text) },
                Kind::Error => p.bad id=(id) { (text) },
                Kind::Command | Kind::Tool if self.indented.is_empty() => p.tool id=(id) { (title) },
                Kind::Command | Kind::Tool => details.tool id=(id) { summary { (title) } (widget::diff(inside)) },
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tools_keep_their_output_and_fenced_code_stays_prose() {
        let log = "> fix it\n$ make\n  │ no\n  ✗ exit 2\n• Edit a\n  +b\n• Read c\nRun:\n```\n$ make\n```\n> more\n";
        let shapes: Vec<_> =
            blocks(log).iter().map(|it| (it.kind, it.lines.len(), it.indented.len())).collect();
        use Kind::*;
        assert_eq!(
            shapes,
            [
                (Prompt, 1, 0),
                (Command, 1, 2),
                (Tool, 1, 1),
                (Tool, 1, 0),
                (Prose, 4, 0),
                (Prompt, 1, 0)
            ]
        );
    }
}
