//! Recorded sessions, for the oversight rules to replay: heeler's own format of one step a line,
//! and the transcripts of Claude Code, Codex, Gemini CLI and opencode.

mod claude;
mod codex;
#[cfg(test)]
mod fuzz;
mod gemini;
mod opencode;
mod record;
mod steps;
#[cfg(test)]
mod tests;

pub(crate) use gemini::unwrap_command;

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use flate2::bufread::MultiGzDecoder;
use heeler_core::oversight::Step;
use heeler_core::refusal::{Code, Refusal};
use heeler_core::time::Time;

use crate::surrogate;
use record::{Format, Said};

/// A longer line is skipped, and no trace begins with one. A few images take a tenth of this.
const LONGEST_LINE: u64 = 64 << 20;
/// Unpacked. What lies beyond counts as cut.
const LONGEST_TRACE: u64 = 4 << 30;
/// A file with no known record among so many lines is no trace.
const LINES_TO_RECOGNISE: u64 = 1000;
const BOM: &[u8] = "\u{feff}".as_bytes();
const GZIP: &[u8] = &[0x1f, 0x8b];

#[derive(Debug, Clone, PartialEq)]
pub struct Entry {
    /// A step's own number where it has one, else its position among the steps, from 0. Any other
    /// entry has that of the step before it.
    pub index: u64,
    /// Counts from the Unix epoch in a transcript, and from the start in heeler's own format.
    pub time: Option<Time>,
    pub event: Event,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Event {
    Prompt(String),
    Step(Step),
    /// With the agent's last message.
    TurnEnded(String),
}

/// Yields its entries as it reads them.
pub struct Trace {
    /// Gone at the end of the file, or where it is cut.
    input: Option<Box<dyn BufRead>>,
    format: Option<Box<dyn Format>>,
    ready: VecDeque<Said>,
    last_index: Option<u64>,
    skipped: u64,
}

/// Opens a trace, plain or gzipped, and tells its format from its first known record.
pub fn read(path: &Path) -> Result<Trace, Refusal> {
    let shown = path.display();
    let input = open(path).map_err(|error| {
        let missing = error.kind() == io::ErrorKind::NotFound;
        let code = if missing { Code::NotFound } else { Code::BadInput };
        code.because(format!("cannot read {shown}: {error}")).hint("give the path of a trace file")
    })?;
    let mut trace = Trace {
        input: Some(Box::new(input.take(LONGEST_TRACE))),
        format: None,
        ready: VecDeque::new(),
        last_index: None,
        skipped: 0,
    };
    while trace.format.is_none() && trace.skipped < LINES_TO_RECOGNISE && trace.read_record() {}
    if trace.format.is_none() && trace.ready.is_empty() && trace.skipped > 0 {
        return Err(Code::BadInput.because(format!("{shown} has no record of a known format")).hint(
            "give a trace with one step a line, a transcript of Claude Code, Codex or Gemini CLI, \
             or the output of `opencode export`",
        ));
    }
    Ok(trace)
}

fn open(path: &Path) -> io::Result<Box<dyn BufRead>> {
    let mut file = BufReader::new(File::open(path)?);
    Ok(if file.fill_buf()?.starts_with(GZIP) {
        Box::new(BufReader::new(MultiGzDecoder::new(file)))
    } else {
        Box::new(file)
    })
}

impl Trace {
    /// How many records so far were cut, too long or unknown.
    pub fn skipped(&self) -> u64 {
        self.skipped
    }

    /// False at the end.
    fn read_record(&mut self) -> bool {
        let Some(line) = self.read_line() else { return false };
        let record = line.strip_prefix(BOM).unwrap_or(&line).trim_ascii();
        if record.is_empty() {
            return true;
        }
        if self.format.is_none() && opencode::starts_export(record) {
            self.read_export(record);
            return true;
        }
        let record = String::from_utf8_lossy(record);
        match self.understand(surrogate::mend(&record).as_bytes()) {
            Some(said) => self.ready.extend(said),
            None => self.skipped += 1,
        }
        true
    }

    /// The first record that a format can read settles the format.
    fn understand(&mut self, record: &[u8]) -> Option<Vec<Said>> {
        if let Some(format) = &mut self.format {
            return format.read(record);
        }
        let mut format = record::recognise(record)?;
        format.read(record).inspect(|_| self.format = Some(format))
    }

    fn read_line(&mut self) -> Option<Vec<u8>> {
        let input = self.input.as_mut()?;
        let mut line = Vec::new();
        match input.take(LONGEST_LINE).read_until(b'\n', &mut line) {
            Ok(0) => self.input = None,
            Ok(length) if length as u64 == LONGEST_LINE && !line.ends_with(b"\n") => {
                self.skipped += 1;
                line.clear();
                if self.format.is_none() || input.skip_until(b'\n').is_err() {
                    self.input = None;
                }
            }
            Ok(_) => {}
            Err(_) => {
                self.input = None;
                self.skipped += 1;
                line.clear();
            }
        }
        Some(line)
    }

    /// An export is one JSON document, which takes the rest of the file.
    fn read_export(&mut self, start: &[u8]) {
        let Some(rest) = self.input.take() else { return };
        let export = opencode::read(start.chain(rest));
        self.skipped += export.skipped;
        self.ready.extend(export.said);
    }
}

impl Iterator for Trace {
    type Item = Entry;

    fn next(&mut self) -> Option<Entry> {
        while self.ready.is_empty() && self.read_record() {}
        let Said { number, time, event } =
            self.ready.pop_front().or_else(|| self.format.as_mut()?.finish())?;
        if matches!(event, Event::Step(_)) {
            self.last_index =
                number.or(Some(self.last_index.map_or(0, |last| last.saturating_add(1))));
        }
        Some(Entry { index: self.last_index.unwrap_or(0), time, event })
    }
}
