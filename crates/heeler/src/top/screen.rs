//! The whole terminal, for as long as the dashboard has it.

use std::io;

use crossterm::event::{DisableBracketedPaste, EnableBracketedPaste, Event, EventStream};
use crossterm::execute;
use futures_util::StreamExt;
use ratatui::{DefaultTerminal, Frame};

use crate::error::{CommandError, Result};

/// Gives the terminal back as it was when dropped. A panic does so too.
pub struct Screen {
    terminal: DefaultTerminal,
    events: EventStream,
}

impl Screen {
    pub fn take() -> Result<Self> {
        let terminal = ratatui::try_init().map_err(CommandError::Output)?;
        let screen = Self { terminal, events: EventStream::new() };
        // So that pasted text presses no keys.
        execute!(io::stdout(), EnableBracketedPaste).map_err(CommandError::Output)?;
        Ok(screen)
    }

    pub fn draw(&mut self, draw: impl FnOnce(&mut Frame)) -> Result {
        self.terminal.draw(draw).map(drop).map_err(CommandError::Output)
    }

    /// `None` once the terminal is gone.
    pub async fn input(&mut self) -> Option<Event> {
        self.events.next().await?.ok()
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        // A terminal that has closed needs no restoring.
        execute!(io::stdout(), DisableBracketedPaste).ok();
        ratatui::try_restore().ok();
    }
}
