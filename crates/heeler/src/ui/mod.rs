//! All that a command prints. Text passes through here so that none of it can alter the terminal.
//!
//! Standard output holds what was asked for; standard error holds progress, asks and errors.

mod keyboard;
mod offer;
mod qr;
mod screen;
mod table;
mod words;

use std::cell::RefCell;
use std::io::{self, IsTerminal};
use std::sync::LazyLock;

use anstream::{AutoStream, ColorChoice};
use clap::builder::styling::{AnsiColor, Style};
use heeler_core::card::{Card, Look, Tone};
use heeler_core::refusal::Refusal;
use heeler_core::text::{self, Secrets};
use serde::Serialize;

pub use keyboard::{Draft, Keyboard};
pub use offer::{Offer, describe_ask};
use screen::Screen;
pub use words::*;

use crate::client::environment;
use crate::error::{CommandError, Result};

pub struct Ui {
    pub json: bool,
    pub color: bool,
    ascii: bool,
    secrets: LazyLock<Secrets>,
    screen: RefCell<Screen>,
}

impl Ui {
    pub fn new(json: bool) -> Self {
        Self {
            json,
            color: AutoStream::choice(&io::stderr()) != ColorChoice::Never,
            ascii: !locale_is_utf8(),
            secrets: LazyLock::new(|| Secrets::of(&environment())),
            screen: RefCell::new(Screen::new()),
        }
    }

    /// Lines at the foot of the terminal can be redrawn.
    pub fn is_live(&self) -> bool {
        self.screen.borrow().is_live()
    }

    /// A person is there to read a prompt and type a reply.
    pub fn is_interactive(&self) -> bool {
        self.is_live() && io::stdin().is_terminal() && Keyboard::is_ours()
    }

    pub fn look(&self) -> Look<'_> {
        let look = Look { ascii: self.ascii, ..Look::new(&self.secrets) };
        let size = screen::size(io::stderr());
        size.map_or(look, |size| Look { width: size.columns - 1, ..look })
    }

    /// For standard output, where only a terminal cuts a line.
    pub fn look_out(&self) -> Look<'_> {
        let width = screen::size(io::stdout()).map_or(usize::MAX, |size| size.columns);
        Look { width, ..self.look() }
    }

    pub fn mask(&self, text: &str) -> String {
        self.secrets.mask(&text::plain(text))
    }

    /// The command's output: the value with `--json`, else the text.
    pub fn output(&self, value: &impl Serialize, text: impl FnOnce() -> String) -> Result {
        self.print(&if self.json { json_text(value) } else { text() })
    }

    /// The outcome of a change: the value with `--json`, else a word on standard error.
    pub fn done(&self, value: &impl Serialize, word: &str) -> Result {
        if self.json { self.print(&json_text(value)) } else { self.note(word) }
    }

    /// Whole lines on standard output.
    pub fn print(&self, text: &str) -> Result {
        let end = if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
        self.stream(&format!("{text}{end}"))
    }

    /// Text on standard output that may end in the middle of a line.
    pub fn stream(&self, text: &str) -> Result {
        self.screen
            .borrow_mut()
            .write(io::stdout(), &text::plain(text))
            .map_err(CommandError::Output)
    }

    pub fn note(&self, text: &str) -> Result {
        self.say(&self.mask(text))
    }

    pub fn warn(&self, text: &str) -> Result {
        self.say(&self.paint(Tone::Warning, &self.mask(text)))
    }

    pub fn card(&self, card: &Card) -> Result {
        self.say(&self.card_lines(card).join("\n"))
    }

    /// Replaces the lines at the foot of the terminal with a card and the lines below it.
    /// The cursor stays at the end of the last one.
    pub fn draw(&self, card: Option<&Card>, below: &[String]) -> Result {
        let mut lines = card.map(|card| self.card_lines(card)).unwrap_or_default();
        lines.extend(below.iter().map(|line| text::plain(line)));
        self.screen.borrow_mut().draw(lines).map_err(CommandError::Output)
    }

    pub fn erase(&self) -> Result {
        self.draw(None, &[])
    }

    /// With `--json` it is one line of JSON, for programs to read.
    pub fn refusal(&self, refusal: &Refusal) -> Result {
        self.erase()?;
        let message = self.mask(&refusal.message);
        if self.json {
            return self.say(&json_text(&refusal.code.because(message).hint(refusal.next_step())));
        }
        self.say(&format!("{} {message}", self.paint(Tone::Error, "error:")))?;
        self.hint(refusal.next_step())
    }

    pub fn hint(&self, hint: &str) -> Result {
        self.say(&format!("{} {}", self.paint(Tone::Info, "hint:"), self.mask(hint)))
    }

    fn say(&self, safe: &str) -> Result {
        let line = format!("{safe}\n");
        self.screen.borrow_mut().write(io::stderr(), &line).map_err(CommandError::Output)
    }

    fn card_lines(&self, card: &Card) -> Vec<String> {
        std::iter::once(self.paint(card.tone, &card.title)).chain(card.body.clone()).collect()
    }

    fn paint(&self, tone: Tone, safe: &str) -> String {
        let color = match tone {
            Tone::Info => AnsiColor::Cyan,
            Tone::Success => AnsiColor::Green,
            Tone::Warning => AnsiColor::Yellow,
            Tone::Error => AnsiColor::Red,
        };
        let style = if self.color { color.on_default().bold() } else { Style::new() };
        format!("{style}{safe}{style:#}")
    }
}

fn locale_is_utf8() -> bool {
    let mut settings = ["LC_ALL", "LC_CTYPE", "LANG"].into_iter().flat_map(std::env::var);
    let locale = settings.find(|locale| !locale.is_empty()).unwrap_or_default();
    locale.to_lowercase().replace('-', "").contains("utf8")
}
