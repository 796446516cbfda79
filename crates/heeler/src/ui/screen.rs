//! Lines that are redrawn at the foot of the terminal, while other output scrolls above them.

use std::io::{self, IsTerminal, Write};
use std::os::fd::AsFd;

use crossterm::cursor::{MoveToColumn, MoveUp};
use crossterm::queue;
use crossterm::terminal::{Clear, ClearType};
use heeler_core::text;

#[derive(Clone, Copy)]
pub struct Size {
    pub columns: usize,
    pub rows: usize,
}

/// `None` unless the stream is a terminal that knows its size.
pub fn size(stream: impl AsFd) -> Option<Size> {
    let size = rustix::termios::tcgetwinsize(stream).ok()?;
    (size.ws_col > 1 && size.ws_row > 1)
        .then(|| Size { columns: size.ws_col.into(), rows: size.ws_row.into() })
}

pub struct Screen {
    live: bool,
    foot: Vec<String>,
}

impl Screen {
    pub fn new() -> Self {
        let dumb = std::env::var_os("TERM").is_some_and(|name| name == "dumb");
        Self { live: io::stderr().is_terminal() && !dumb, foot: Vec::new() }
    }

    pub fn is_live(&self) -> bool {
        self.live
    }

    /// Writes above the foot.
    pub fn write(&mut self, mut stream: impl Write, text: &str) -> io::Result<()> {
        if text.is_empty() {
            return Ok(());
        }
        let foot = self.foot.clone();
        self.draw(Vec::new())?;
        stream.write_all(text.as_bytes())?;
        stream.flush()?;
        self.draw(foot)
    }

    /// Keeps the last lines that fit, because a line that has scrolled away cannot be erased.
    pub fn draw(&mut self, mut lines: Vec<String>) -> io::Result<()> {
        if !self.live || lines == self.foot {
            return Ok(());
        }
        let size = size(io::stderr()).unwrap_or(Size { columns: 80, rows: 24 });
        while lines.len() > 1 && rows(&lines, size) >= size.rows {
            lines.remove(0);
        }
        let mut frame = Vec::new();
        if !self.foot.is_empty() {
            let above = rows(&self.foot, size) - 1;
            if above > 0 {
                queue!(frame, MoveUp(above as u16))?;
            }
            queue!(frame, MoveToColumn(0), Clear(ClearType::FromCursorDown))?;
        }
        frame.extend(lines.join("\n").bytes());
        self.foot = lines;
        io::stderr().write_all(&frame)
    }
}

fn rows(lines: &[String], size: Size) -> usize {
    lines.iter().map(|line| text::width(&text::plain(line)).div_ceil(size.columns).max(1)).sum()
}
