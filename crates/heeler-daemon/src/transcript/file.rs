//! A transcript on disk: one line of JSON for each frame.
//!
//! Frames are written in batches, each at the end of the last whole one. So what a crash or a full
//! disk leaves of a batch is never read, and the next batch overwrites it.

use std::fs::{File, OpenOptions};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::Path;

use heeler_core::attach::Event;
use serde::{Deserialize, Serialize};

const BLOCK: u64 = 16 << 10;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Content {
    Log(String),
    Event(Event),
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Line {
    pub seq: u64,
    pub content: Content,
    /// On the last line of a batch.
    #[serde(skip_serializing_if = "Option::is_none")]
    mark: Option<Mark>,
}

/// What a writer must know to go on.
#[derive(Debug, Default, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Mark {
    /// The attempt and position of the newest report.
    pub report: Option<(u32, u64)>,
    /// The text so far does not end in a newline.
    pub mid_line: bool,
}

/// The end of the last whole batch.
#[derive(Debug, Default, Clone, Copy, PartialEq)]
pub struct Tail {
    pub seq: u64,
    pub offset: u64,
    pub mark: Mark,
}

pub fn tail(path: &Path) -> io::Result<Tail> {
    let length = match path.metadata() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => 0,
        metadata => metadata?.len(),
    };
    let mut tail = Tail::default();
    backward(path, length, |line, offset| match line.mark {
        Some(mark) => {
            tail = Tail { seq: line.seq, offset, mark };
            false
        }
        None => true,
    })?;
    Ok(tail)
}

pub fn append(path: &Path, mut tail: Tail, batch: Vec<Content>, mark: Mark) -> io::Result<Tail> {
    let last = tail.seq + batch.len() as u64;
    let mut bytes = Vec::new();
    for content in batch {
        tail.seq += 1;
        let line = Line { seq: tail.seq, content, mark: (tail.seq == last).then_some(mark) };
        serde_json::to_writer(&mut bytes, &line)?;
        bytes.push(b'\n');
    }
    let file =
        OpenOptions::new().write(true).create(true).truncate(false).mode(0o600).open(path)?;
    file.write_all_at(&bytes, tail.offset)?;
    Ok(Tail { seq: last, offset: tail.offset + bytes.len() as u64, mark })
}

/// Visits lines and their end offsets, from `end` to the start, while `visit` wants more.
pub fn backward(path: &Path, end: u64, mut visit: impl FnMut(Line, u64) -> bool) -> io::Result<()> {
    if end == 0 {
        return Ok(());
    }
    let file = File::open(path)?;
    let (mut start, mut unread) = (end, Vec::new());
    while start > 0 || !unread.is_empty() {
        let newline = unread.iter().rev().skip(1).position(|&byte| byte == b'\n');
        if newline.is_none() && start > 0 {
            let mut block = vec![0; BLOCK.max(unread.len() as u64).min(start) as usize];
            start -= block.len() as u64;
            file.read_exact_at(&mut block, start)?;
            unread.splice(..0, block);
            continue;
        }
        let offset = start + unread.len() as u64;
        let bytes = unread.split_off(newline.map_or(0, |back| unread.len() - 1 - back));
        if parse(&bytes).is_some_and(|line| !visit(line, offset)) {
            break;
        }
    }
    Ok(())
}

/// The lines that begin in the `bytes` from `start`, and the offset after them.
pub fn forward(path: &Path, start: u64, bytes: u64) -> io::Result<(Vec<Line>, u64)> {
    let mut reader = reader(path, start)?;
    let (mut lines, mut offset) = (Vec::new(), start);
    while offset < start + bytes {
        let mut bytes = Vec::new();
        if reader.read_until(b'\n', &mut bytes)? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        offset += bytes.len() as u64;
        lines.extend(parse(&bytes));
    }
    Ok((lines, offset))
}

/// The offset of the line after `seq`, found by halving. `None` if that line is gone.
pub fn offset_after(path: &Path, seq: u64, tail: Tail) -> io::Result<Option<u64>> {
    if seq >= tail.seq {
        return Ok((seq == tail.seq).then_some(tail.offset));
    }
    // The line begins within `low..high`, and some line begins at `low`.
    let (mut low, mut high) = (0, tail.offset);
    while high - low > 1 {
        let middle = low.midpoint(high);
        let skipped = reader(path, middle - 1)?.take(high - middle + 1).skip_until(b'\n')?;
        let start = middle - 1 + skipped as u64;
        match seq_at(path, start, high)? {
            Some(found) if found <= seq + 1 => low = start,
            _ => high = middle,
        }
    }
    Ok((seq_at(path, low, high)? == Some(seq + 1)).then_some(low))
}

fn seq_at(path: &Path, start: u64, end: u64) -> io::Result<Option<u64>> {
    Ok(forward(path, start, u64::from(start < end))?.0.first().map(|line| line.seq))
}

fn reader(path: &Path, offset: u64) -> io::Result<BufReader<File>> {
    let mut file = File::open(path)?;
    file.seek(SeekFrom::Start(offset))?;
    Ok(BufReader::new(file))
}

/// Nothing is synced, so a power cut can leave damaged lines anywhere.
fn parse(bytes: &[u8]) -> Option<Line> {
    serde_json::from_slice(bytes.strip_suffix(b"\n")?).ok()
}
