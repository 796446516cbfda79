//! The one encoding of a keeper's socket and its spool: a kind, a number, a length and a body.

use std::io::{self, Read, Write};

const HEADER: usize = 13;
/// How much one read takes. It lies on the stack of every keeper.
pub const CHUNK: usize = 16 << 10;

/// A keeper's word that the spool has grown, and its greeting.
pub const READ_ON: u8 = 0;
/// A keeper's last word, if its whole tree is gone.
pub const FAREWELL: u8 = 1;
/// In the place of [`READ_ON`], while the disk does not take all of the spool.
pub const NO_ROOM: u8 = 2;

/// The number of a frame in the spool is its time. 0 is no kind, as a power cut can leave zeros.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Kind {
    /// To the keeper, first and once: what to run.
    Job = 1,
    /// Spooled as it is.
    Note,
    /// For the agent's input. To the keeper it is numbered, and dropped unless the number is new.
    Input,
    /// To the keeper: a note to spool along with a look at the agent's descendants.
    Census,
    /// To the keeper: end the tree, and spool the exit.
    Stop,
    /// To the keeper: end the tree, and exit.
    End,
    /// In the spool: one line of the agent's output.
    Line,
    /// In the spool, once the whole tree is gone.
    Exit,
}

impl Kind {
    fn of(byte: u8) -> Option<Self> {
        use Kind::*;
        [Job, Note, Input, Census, Stop, End, Line, Exit].into_iter().find(|&it| it as u8 == byte)
    }
}

pub struct Frame {
    pub kind: Kind,
    pub number: u64,
    pub body: Vec<u8>,
}

/// Bytes on their way from a source or to a sink that may take its time.
#[derive(Default)]
pub struct Buffer {
    bytes: Vec<u8>,
    taken: usize,
}

impl Buffer {
    pub fn is_empty(&self) -> bool {
        self.bytes.is_empty()
    }

    fn rest(&self) -> &[u8] {
        &self.bytes[self.taken..]
    }

    fn take(&mut self, count: usize) {
        self.taken += count;
        if self.taken > self.bytes.len() / 2 {
            // A new vector, so that one huge line does not keep its memory.
            *self = Self { bytes: self.rest().to_vec(), taken: 0 };
        }
    }

    pub fn push_bytes(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    pub fn push(&mut self, kind: Kind, number: u64, body: &[u8]) {
        let length = u32::try_from(body.len()).expect("lines and orders are far below 4 GiB");
        for part in [&[kind as u8][..], &number.to_le_bytes(), &length.to_le_bytes(), body] {
            self.push_bytes(part);
        }
    }

    /// The next frame, once all of it is here.
    pub fn pop(&mut self) -> Option<Frame> {
        let (&kind, rest) = self.rest().split_first()?;
        let (&number, rest) = rest.split_first_chunk()?;
        let (&length, rest) = rest.split_first_chunk()?;
        let kind = Kind::of(kind)?;
        let body = rest.get(..u32::from_le_bytes(length) as usize)?.to_vec();
        self.take(HEADER + body.len());
        Some(Frame { kind, number: u64::from_le_bytes(number), body })
    }

    /// Reads once; 0 is the end.
    pub fn fill(&mut self, mut source: impl Read) -> io::Result<usize> {
        let mut chunk = [0; CHUNK];
        let count = source.read(&mut chunk)?;
        self.push_bytes(&chunk[..count]);
        Ok(count)
    }

    /// After an error, a later call goes on at the very byte where this one stopped.
    pub fn flush(&mut self, mut sink: impl Write) -> io::Result<()> {
        while !self.is_empty() {
            match sink.write(self.rest())? {
                0 => return Err(io::ErrorKind::WriteZero.into()),
                count => self.take(count),
            }
        }
        Ok(())
    }
}

/// The pipe or socket is still good, and only has nothing for now.
pub fn is_passing(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::WouldBlock | io::ErrorKind::Interrupted)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_frame_cut_anywhere_comes_out_only_when_whole() {
        let mut whole = Buffer::default();
        whole.push(Kind::Line, 7, b"hello");
        for cut in 0..whole.bytes.len() {
            let mut buffer = Buffer::default();
            buffer.push_bytes(&whole.bytes[..cut]);
            assert!(buffer.pop().is_none());
            buffer.push_bytes(&whole.bytes[cut..]);
            let frame = buffer.pop().unwrap();
            assert_eq!((frame.kind, frame.number, &frame.body[..]), (Kind::Line, 7, &b"hello"[..]));
            assert!(buffer.is_empty());
        }
    }

    #[test]
    fn fuzzed_bytes_give_only_frames_that_they_hold_however_they_arrive() {
        let mut sample = Buffer::default();
        for (kind, body) in [(Kind::Note, "{}"), (Kind::Stop, ""), (Kind::Line, "hello")] {
            sample.push(kind, 7, body.as_bytes());
        }
        heeler_testkit::fuzz(3000, |mutator| {
            let bytes = mutator.bytes(sample.rest());
            let (mut buffer, mut again) = (Buffer::default(), Buffer::default());
            for chunk in mutator.chunks(&bytes) {
                buffer.push_bytes(chunk);
                while let Some(frame) = buffer.pop() {
                    again.push(frame.kind, frame.number, &frame.body);
                }
            }
            assert_eq!([again.rest(), buffer.rest()].concat(), bytes);
        });
    }

    #[test]
    fn zeros_are_no_frame() {
        let mut buffer = Buffer::default();
        buffer.push_bytes(&[0; 4096]);
        assert!(buffer.pop().is_none());
    }
}
