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
    pub fn show(ui: &Ui, ask: AskView) -> Result<Self> {
        ui.ask(&ask)?;
        Ok(Self { ask, draft: Draft::default(), listens_from: Instant::now() + QUIET })
    }

    /// A key went elsewhere, so the next ones may not be meant for this either.
    pub fn hold(&mut self) {
        self.listens_from = Instant::now() + QUIET;
    }

    /// The decision is bound to what was shown.
    pub fn edit(&mut self, event: &Event) -> Option<DecideAsk> {
        if Instant::now() < self.listens_from {
            self.hold();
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
