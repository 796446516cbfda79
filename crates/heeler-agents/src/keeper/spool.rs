//! The spool: all that passed a keeper, in one timestamped sequence that only grows.

use std::fs::File;
use std::io::{self, Seek, SeekFrom};
use std::path::PathBuf;

use heeler_core::time::Time;
use serde::{Deserialize, Serialize};

use super::frame::{Buffer, Frame, Kind};
use crate::os;

pub struct Record {
    /// Counts from 1.
    pub number: u64,
    pub at: Time,
    pub entry: Entry,
}

pub enum Entry {
    Note(Vec<u8>),
    Line(String),
    Census(Census),
    Exit(Exit),
}

/// The agent's descendants at one moment.
#[derive(Serialize, Deserialize)]
pub struct Census {
    pub note: String,
    /// One has lost its parent.
    pub orphaned: bool,
    /// One has a session of its own, as the agents give to their commands.
    pub detached: bool,
    pub latest_start: Option<Time>,
}

#[derive(Serialize, Deserialize)]
pub struct Exit {
    pub ending: Ending,
    /// Its last few kilobytes.
    pub stderr: String,
}

/// The texts complete a sentence that begins with the agent.
#[derive(Serialize, Deserialize)]
pub enum Ending {
    NeverStarted(String),
    Exited(String),
    /// It exited with success.
    Quit,
    /// The keeper ended it for printing too much.
    OverLimit(String),
    /// On the daemon's word.
    Stopped,
}

pub struct Writer {
    file: File,
    /// What the disk has not taken yet. It may begin in the middle of a record.
    backlog: Buffer,
}

impl Writer {
    pub fn open(path: PathBuf) -> io::Result<Self> {
        Ok(Self { file: File::options().append(true).open(path)?, backlog: Buffer::default() })
    }

    pub fn append(&mut self, kind: Kind, body: &[u8]) {
        self.backlog.push(kind, os::now().0, body);
    }

    pub fn append_json(&mut self, kind: Kind, body: &impl Serialize) {
        self.append(kind, &serde_json::to_vec(body).expect("records are JSON"));
    }

    pub fn is_behind(&self) -> bool {
        !self.backlog.is_empty()
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.backlog.flush(&self.file)
    }
}

/// Opens the file anew for each read, so that 500 agents do not cost 500 more descriptors.
pub struct Reader {
    path: PathBuf,
    offset: u64,
    count: u64,
    unread: Buffer,
}

impl Reader {
    pub fn new(path: PathBuf) -> Self {
        Self { path, offset: 0, count: 0, unread: Buffer::default() }
    }

    pub fn bytes_read(&self) -> u64 {
        self.offset
    }

    pub fn records_read(&self) -> u64 {
        self.count
    }

    fn fill(&mut self) -> io::Result<usize> {
        let mut file = File::open(&self.path)?;
        file.seek(SeekFrom::Start(self.offset))?;
        self.unread.fill(file).inspect(|&count| self.offset += count as u64)
    }
}

/// Stops before a record that is not whole yet, and can go on later.
impl Iterator for Reader {
    type Item = Record;

    fn next(&mut self) -> Option<Record> {
        loop {
            let Some(frame) = self.unread.pop() else {
                self.fill().ok().filter(|&count| count > 0)?;
                continue;
            };
            self.count += 1;
            let at = Time(frame.number);
            if let Some(entry) = entry(frame) {
                return Some(Record { number: self.count, at, entry });
            }
        }
    }
}

fn entry(Frame { kind, body, .. }: Frame) -> Option<Entry> {
    match kind {
        Kind::Note => Some(Entry::Note(body)),
        Kind::Line => Some(Entry::Line(String::from_utf8_lossy(&body).into_owned())),
        Kind::Census => serde_json::from_slice(&body).ok().map(Entry::Census),
        Kind::Exit => serde_json::from_slice(&body).ok().map(Entry::Exit),
        // Inputs follow from the other records.
        Kind::Input | Kind::Job | Kind::Stop | Kind::End => None,
    }
}
