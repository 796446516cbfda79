//! The start and the end of a stream, in bounded memory.

use std::collections::VecDeque;
use std::io::{PipeReader, Read};
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::thread;
use std::time::Duration;

/// Of each end.
const KEPT_BYTES: usize = 128 << 10;

pub struct Capture {
    ends: Arc<Mutex<Ends>>,
    /// Disconnects at the end of the stream.
    reading: mpsc::Receiver<()>,
}

#[derive(Default)]
struct Ends {
    head: Vec<u8>,
    left_out: usize,
    tail: VecDeque<u8>,
}

impl Capture {
    pub fn start(mut pipe: PipeReader) -> Self {
        let (ends, (alive, reading)) = (Arc::<Mutex<Ends>>::default(), mpsc::channel());
        let shared = ends.clone();
        thread::spawn(move || {
            let (_alive, mut chunk) = (alive, vec![0; 64 << 10]);
            while let Ok(count @ 1..) = pipe.read(&mut chunk) {
                shared.lock().unwrap_or_else(PoisonError::into_inner).push(&chunk[..count]);
            }
        });
        Self { ends, reading }
    }

    pub fn finish(self, patience: Duration) -> String {
        self.reading.recv_timeout(patience).ok();
        let mut ends = self.ends.lock().unwrap_or_else(PoisonError::into_inner);
        let Ends { mut head, left_out, tail } = std::mem::take(&mut *ends);
        if left_out > 0 {
            head.extend(format!("\n[{left_out} bytes left out]\n").bytes());
        }
        head.extend(tail);
        String::from_utf8_lossy(&head).into_owned()
    }
}

impl Ends {
    fn push(&mut self, bytes: &[u8]) {
        let (head, tail) = bytes.split_at(bytes.len().min(KEPT_BYTES - self.head.len()));
        self.head.extend(head);
        self.tail.extend(tail);
        self.left_out += self.tail.drain(..self.tail.len().saturating_sub(KEPT_BYTES)).len();
    }
}
