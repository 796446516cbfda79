//! Follows one session's transcript. The file is the queue, so a reader costs no memory however
//! far it falls behind.

use std::io;

use heeler_core::id::SessionId;
use tokio::sync::watch;

use super::Transcripts;
use super::file::{self, Line, Tail};

/// About how many bytes one read takes.
const STRIDE: u64 = 64 << 10;

pub struct Reader {
    // Dropped first, so that the hold finds this reader gone.
    tail: watch::Receiver<Tail>,
    hold: Hold,
    offset: u64,
}

struct Hold {
    transcripts: Transcripts,
    session: SessionId,
}

impl Drop for Hold {
    fn drop(&mut self) {
        self.transcripts.forget_if_unused(self.session);
    }
}

impl Transcripts {
    /// A reader at the transcript's end.
    pub fn reader(&self, session: SessionId) -> io::Result<Reader> {
        let tail = self.with(session, |live| live.writer.tail.subscribe())?;
        let offset = tail.borrow().offset;
        Ok(Reader { tail, hold: Hold { transcripts: self.clone(), session }, offset })
    }
}

impl Reader {
    pub fn tail(&self) -> Tail {
        *self.tail.borrow()
    }

    /// In bytes of the file.
    pub fn behind(&self) -> u64 {
        self.tail().offset - self.offset
    }

    /// Waits until there is something to read.
    pub async fn ready(&mut self) {
        // The writer is kept for as long as it has a reader.
        self.tail.wait_for(|tail| tail.offset > self.offset).await.ok();
    }

    pub fn skip_to_end(&mut self) {
        self.offset = self.tail().offset;
    }

    /// Goes on after `seq`; or, if the frames after it are gone, from `tail`, and says `false`.
    pub fn seek(&mut self, seq: u64, tail: Tail) -> io::Result<bool> {
        let offset = file::offset_after(&self.hold.transcripts.path(self.hold.session), seq, tail)?;
        self.offset = offset.unwrap_or(tail.offset);
        Ok(offset.is_some())
    }

    pub fn read(&mut self) -> io::Result<Vec<Line>> {
        let path = self.hold.transcripts.path(self.hold.session);
        let (lines, offset) = file::forward(&path, self.offset, self.behind().min(STRIDE))?;
        self.offset = offset;
        Ok(lines)
    }
}
