//! What one client is sent of one session.

use std::io;
use std::time::Duration;

use heeler_core::attach::{Recovery, Replay, Told};
use heeler_core::id::SessionId;

use crate::transcript::{Content, Line, Reader, Tail};

/// A client lags once it is this many bytes behind and has made the server wait this long. A burst
/// of output alone does not make it lag.
const LAG_BYTES: u64 = 256 << 10;
const LAG_WAIT: Duration = Duration::from_millis(500);

pub struct Stream {
    session: SessionId,
    pub reader: Reader,
    /// The last frame that was sent or dropped.
    seq: u64,
    /// Frames up to this one were asked for, and are never dropped.
    replay_end: u64,
    /// For the client to read, since the stream was last up to date.
    waited: Duration,
    /// While the client lags.
    dropped: Option<u64>,
}

impl Stream {
    pub fn new(session: SessionId, reader: Reader) -> Self {
        Self { session, reader, seq: 0, replay_end: 0, waited: Duration::ZERO, dropped: None }
    }

    /// Goes back, or on, to the frame after `seq`.
    pub fn replay(&mut self, seq: u64, tail: Tail) -> io::Result<Replay> {
        let found = self.reader.seek(seq, tail)?;
        self.seq = if found { seq } else { tail.seq };
        self.replay_end = tail.seq;
        Ok(Replay { reattached: true, replayed: tail.seq - self.seq, replay_truncated: !found })
    }

    /// The next few frames. `waited` is how long the client took over the last few.
    pub fn next(&mut self, waited: Duration) -> io::Result<Vec<Told>> {
        let bg_id = self.session;
        let mut frames = Vec::new();
        self.waited += waited;
        let is_slow = self.waited >= LAG_WAIT && self.reader.behind() > LAG_BYTES;
        if is_slow && self.seq >= self.replay_end && self.dropped.is_none() {
            self.dropped = Some(0);
            frames.push(Told::Lag { bg_id, lagging: true, recovery: None });
        }
        for Line { seq, content, .. } in self.reader.read()? {
            self.seq = seq;
            match (content, &mut self.dropped) {
                (Content::Event(event), _) => frames.push(Told::Event { bg_id, seq, event }),
                (Content::Log(_), Some(dropped)) if seq > self.replay_end => *dropped += 1,
                (Content::Log(chunk), _) => frames.push(Told::Log { bg_id, seq, chunk }),
            }
        }
        if self.reader.behind() == 0 {
            self.waited = Duration::ZERO;
            let recovery =
                self.dropped.take().map(|dropped| Recovery { dropped, latest_seq: self.seq });
            frames.extend(recovery.map(|_| Told::Lag { bg_id, lagging: false, recovery }));
        }
        Ok(frames)
    }
}
