//! Keys as they are pressed, and the line that they make.

use std::io;

use crossterm::event::{
    DisableBracketedPaste, EnableBracketedPaste, Event, EventStream, KeyCode, KeyModifiers,
};
use crossterm::execute;
use futures_util::StreamExt;
use heeler_core::refusal::Refusal;
use heeler_core::text;
use rustix::termios::{self, LocalModes, OptionalActions, Termios};

use super::Ui;
use crate::error::cannot;

/// Turns off echo and line editing while it lives. Unlike raw mode, it leaves Ctrl-C a signal.
pub struct Keyboard {
    before: Termios,
    events: EventStream,
}

impl Keyboard {
    /// A job in the background would be stopped for touching the terminal.
    pub(super) fn is_ours() -> bool {
        termios::tcgetpgrp(io::stdin()).ok().is_none_or(|it| it == rustix::process::getpgrp())
    }

    /// Discards what was typed before.
    pub fn take() -> Result<Self, Refusal> {
        let take = || {
            let before = termios::tcgetattr(io::stdin())?;
            let mut quiet = before.clone();
            quiet.local_modes.remove(LocalModes::ICANON | LocalModes::ECHO);
            termios::tcsetattr(io::stdin(), OptionalActions::Flush, &quiet)?;
            execute!(io::stderr(), EnableBracketedPaste)?;
            Ok(Self { before, events: EventStream::new() })
        };
        take().map_err(cannot("read the keyboard", "run this with `< /dev/null` to do without"))
    }

    /// Waits for ever once the terminal is gone, which a signal or the next write will tell.
    pub async fn next(keyboard: Option<&mut Self>) -> Event {
        if let Some(keyboard) = keyboard
            && let Some(Ok(event)) = keyboard.events.next().await
        {
            return event;
        }
        std::future::pending().await
    }
}

impl Drop for Keyboard {
    fn drop(&mut self) {
        // A terminal that has closed needs no restoring.
        execute!(io::stderr(), DisableBracketedPaste).ok();
        termios::tcsetattr(io::stdin(), OptionalActions::Flush, &self.before).ok();
    }
}

/// A line that is being typed.
#[derive(Default)]
pub struct Draft(String);

impl Draft {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Gives the line when Enter is pressed. A pasted newline is only text.
    pub fn edit(&mut self, event: &Event) -> Option<String> {
        match event {
            Event::Paste(text) => self.0.push_str(&text.replace('\r', "\n")),
            Event::Key(key) => match (key.code, key.modifiers.contains(KeyModifiers::CONTROL)) {
                (KeyCode::Enter, _) => return Some(std::mem::take(&mut self.0)),
                (KeyCode::Backspace, _) | (KeyCode::Char('h'), true) => _ = self.0.pop(),
                (KeyCode::Char('u'), true) => self.0.clear(),
                (KeyCode::Char('w'), true) => {
                    let kept = self.0.trim_end().trim_end_matches(|it: char| !it.is_whitespace());
                    self.0.truncate(kept.len());
                }
                (KeyCode::Char(typed), false) => self.0.push(typed),
                _ => {}
            },
            _ => {}
        }
        None
    }

    /// The prompt, and as much of the line's end as fits after it.
    pub fn shown(&self, prompt: &str, ui: &Ui) -> String {
        let room = ui.look().width.saturating_sub(text::width(prompt));
        let line = self.0.replace(char::is_control, " ");
        let starts = line.char_indices().rev().map(|(start, _)| start);
        let start = starts.take_while(|&start| text::width(&line[start..]) <= room).last();
        format!("{prompt}{}", start.map_or("", |start| &line[start..]))
    }
}
