//! An ask that is put to the person at the terminal.

use std::time::{Duration, Instant};

use crossterm::event::Event;
use heeler_core::api::DecideAsk;
use heeler_core::ask::{AskView, Form, Verdict};
use heeler_core::card::Tone;
use heeler_core::text;

use super::{Draft, Ui};
use crate::error::Result;

/// Keys count only after the ask has been on show this long with none pressed, so that what was
/// meant for something else decides nothing.
const QUIET: Duration = Duration::from_millis(500);

pub struct Offer {
    pub ask: AskView,
    draft: Draft,
    listens_from: Instant,
}

impl Offer {
    pub fn new(ask: AskView, shown_at: Instant) -> Self {
        Self { ask, draft: Draft::default(), listens_from: shown_at + QUIET }
    }

    /// A key went elsewhere, so the next ones may not be meant for this either.
    pub fn hold(&mut self, now: Instant) {
        self.listens_from = now + QUIET;
    }

    /// The decision is bound to what was shown.
    pub fn edit(&mut self, event: &Event, now: Instant) -> Option<DecideAsk> {
        if now < self.listens_from {
            self.hold(now);
            return None;
        }
        let line = self.draft.edit(event)?;
        let verdict = self.verdict(line.trim())?;
        let binding = Some(self.ask.binding.to_string());
        Some(DecideAsk { id: self.ask.id.to_string(), verdict, binding })
    }

    pub fn prompt(&self, ui: &Ui) -> [String; 2] {
        let replies = match (&self.ask.form, &self.ask.like) {
            (Form::Approval, None) => "y approves, n [why] denies".into(),
            (Form::Approval, Some(like)) => {
                format!("y approves, n [why] denies, a allows the like: {}", text::flatten(like))
            }
            (Form::Choice(_), _) => "type a number; /deny declines".into(),
            (Form::Text(_), _) => "type your answer; /deny declines".into(),
        };
        [replies, self.draft.shown(&format!("{}> ", self.ask.id), ui)]
    }

    fn verdict(&self, line: &str) -> Option<Verdict> {
        let (first, rest) = line.split_once(' ').unwrap_or((line, ""));
        let why = (!rest.is_empty()).then(|| rest.to_owned());
        match (&self.ask.form, first.to_lowercase().as_str(), why) {
            (_, "", _) => None,
            (_, "/deny", why) | (Form::Approval, "n" | "no", why) => Some(Verdict::Deny(why)),
            (Form::Approval, "y" | "yes", None) => Some(Verdict::Approve),
            (Form::Approval, "a", None) => {
                self.ask.like.clone().map(Some).map(Verdict::ApproveLike)
            }
            (Form::Approval, ..) => None,
            _ => Some(Verdict::Answer(line.into())),
        }
    }
}

impl Ui {
    /// Neither cut nor masked: a person sees the whole of what they decide.
    pub fn ask(&self, ask: &AskView) -> Result {
        let described = describe_ask(ask);
        let described = text::plain(&described);
        let (title, rest) = described.split_once('\n').unwrap_or((&described, ""));
        self.say(format!("{}\n{rest}", self.paint(Tone::Warning, title)).trim_end())
    }
}

/// The detail is set behind a bar, so that none of its lines can pass for heeler's own.
pub fn describe_ask(ask: &AskView) -> String {
    let title = format!("? {} asks: {}", text::flatten(&ask.from), ask.title);
    let detail = ask.detail.lines().map(|line| format!("  | {line}"));
    let options = match &ask.form {
        Form::Approval => Vec::new(),
        Form::Choice(options) => (options.iter().zip(1..))
            .map(|(option, number)| format!("  {number}. {}", text::flatten(option)))
            .collect(),
        Form::Text(options) => {
            options.iter().map(|it| format!("  - {}", text::flatten(it))).collect()
        }
    };
    std::iter::once(title).chain(detail).chain(options).collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
mod tests {
    use crossterm::event::KeyCode;
    use heeler_core::ask::AskKind;
    use heeler_core::digest::Digest;
    use heeler_core::id::{AskId, Stem};

    use super::*;

    /// Types each text at its number of milliseconds after the ask was shown.
    fn decisions(form: Form, typing: &[(u64, &str)]) -> Vec<Verdict> {
        let binding = Digest::of_bytes("shown");
        let ask = AskView {
            id: AskId(Stem::new(1)),
            kind: AskKind::Gate,
            form,
            title: "Go?".into(),
            detail: String::new(),
            binding,
            like: Some("make *".into()),
            run: None,
            session: None,
            from: "test".into(),
            opened_at: Default::default(),
            expires_at: None,
        };
        let shown_at = Instant::now();
        let mut offer = Offer::new(ask, shown_at);
        let keys =
            typing.iter().flat_map(|&(after, text)| text.chars().map(move |key| (after, key)));
        let decisions = keys.filter_map(|(after, key)| {
            let code = if key == '\n' { KeyCode::Enter } else { KeyCode::Char(key) };
            offer.edit(&Event::Key(code.into()), shown_at + Duration::from_millis(after))
        });
        let bound = decisions.inspect(|it| assert_eq!(it.binding, Some(binding.to_string())));
        bound.map(|decision| decision.verdict).collect()
    }

    #[test]
    fn typing_that_never_paused_for_the_ask_decides_nothing() {
        let typing = [(100, "y\n"), (500, "y\n"), (900, "y"), (5000, "\n")];
        assert_eq!(decisions(Form::Approval, &typing), []);
    }

    #[test]
    fn only_a_plain_yes_approves() {
        let typed =
            decisions(Form::Approval, &[(500, "\nyes but wait\na word\nY\na\nno too risky\n")]);
        let like = Verdict::ApproveLike(Some("make *".into()));
        assert_eq!(typed, [Verdict::Approve, like, Verdict::Deny(Some("too risky".into()))]);
    }

    #[test]
    fn no_is_an_answer_to_a_question() {
        let typed = decisions(Form::Text(Vec::new()), &[(500, "no\n/deny\n")]);
        assert_eq!(typed, [Verdict::Answer("no".into()), Verdict::Deny(None)]);
    }
}
