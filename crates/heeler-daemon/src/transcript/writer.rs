//! Adds to one session's transcript.

use std::io;
use std::path::PathBuf;

use tokio::sync::watch;

use super::file::{self, Content, Mark, Tail};
use super::prose::Piece;

/// The most bytes of text in one frame.
const CHUNK: usize = 16 << 10;
const LOST: &str = "· some output is missing here: the transcript could not be written\n";

/// Holds no file open, so any number of sessions can stream at once.
pub struct Writer {
    path: PathBuf,
    pub tail: watch::Sender<Tail>,
    failing: bool,
}

impl Writer {
    pub fn open(path: PathBuf) -> io::Result<Self> {
        Ok(Self { tail: watch::Sender::new(file::tail(&path)?), path, failing: false })
    }

    /// Does nothing for a report that has been written before.
    pub fn write(&mut self, pieces: Vec<Piece>, report: Option<(u32, u64)>) {
        let tail = *self.tail.borrow();
        if report.is_some() && report <= tail.mark.report {
            return;
        }
        let mut mark = Mark { report: report.or(tail.mark.report), ..tail.mark };
        let lost = self.failing.then(|| Piece::Lines(LOST.into()));
        let batch = frames(lost.into_iter().chain(pieces), &mut mark.mid_line);
        if batch.is_empty() {
            return;
        }
        let written = file::append(&self.path, tail, batch, mark);
        let was_failing = std::mem::replace(&mut self.failing, written.is_err());
        match written {
            Ok(tail) => drop(self.tail.send_replace(tail)),
            Err(_) if was_failing => {}
            Err(error) => tracing::warn!("cannot write {}: {error}", self.path.display()),
        }
    }
}

/// Text between two events is joined, and then cut into chunks.
fn frames(pieces: impl Iterator<Item = Piece>, mid_line: &mut bool) -> Vec<Content> {
    let (mut frames, mut text) = (Vec::new(), String::new());
    for piece in pieces {
        match piece {
            Piece::Streamed(more) => text += &more,
            Piece::Lines(lines) => text.extend([if *mid_line { "\n" } else { "" }, &lines]),
            Piece::Event(event) => {
                frames.extend(chunks(&std::mem::take(&mut text)));
                frames.push(Content::Event(event));
            }
        }
        if !text.is_empty() {
            *mid_line = !text.ends_with('\n');
        }
    }
    frames.extend(chunks(&text));
    frames
}

fn chunks(mut text: &str) -> impl Iterator<Item = Content> {
    std::iter::from_fn(move || {
        let chunk;
        (chunk, text) = text.split_at(text.floor_char_boundary(CHUNK));
        (!chunk.is_empty()).then(|| Content::Log(chunk.into()))
    })
}
