//! Transcripts: each session's frames of the attach protocol, in a file that is never synced.

mod file;
mod prose;
mod reader;
#[cfg(test)]
pub(crate) mod tests;
mod writer;

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::{fs, io};

use heeler_core::agent::{Report, SessionEvent};
use heeler_core::id::{Owner, SessionId};
use heeler_core::session::Note;
use heeler_core::text::Secrets;
use heeler_home::Home;

pub use file::{Content, Line, Tail};
use prose::Prose;
pub use reader::Reader;
use writer::Writer;

/// The most bytes of text that [`Transcripts::log`] gives.
const LOG_LIMIT: usize = 16 << 20;
const CUT_SHORT: &str = "· earlier output is left out\n";

#[derive(Clone)]
pub struct Transcripts {
    home: Arc<Home>,
    live: Arc<Mutex<HashMap<SessionId, Live>>>,
}

/// Kept while a session has an open attempt or a reader.
struct Live {
    writer: Writer,
    attempt: Option<(u32, Prose)>,
}

impl Transcripts {
    pub fn new(home: Home) -> Self {
        Self { home: home.into(), live: Arc::default() }
    }

    /// A report that comes again after a restart only brings back the text that was held back.
    pub fn record(&self, report: &Report) {
        let (session, number) = (report.attempt.session, report.attempt.number);
        self.write(session, |live| {
            live.attempt.take_if(|(open, _)| *open < number);
            let (open, prose) = live.attempt.get_or_insert_with(|| (number, self.prose(session)));
            if *open > number {
                return;
            }
            let pieces = report.events.iter().flat_map(|event| prose.event(event)).collect();
            live.writer.write(pieces, Some((number, report.position)));
            if report.events.contains(&SessionEvent::Closed) {
                live.attempt = None;
            }
        });
    }

    pub fn note(&self, session: SessionId, note: Note) {
        self.write(session, |live| {
            let pieces = match &mut live.attempt {
                Some((_, prose)) => prose.note(&note),
                None => self.prose(session).note(&note),
            };
            live.writer.write(pieces, None);
        });
    }

    /// The readable text, or its last lines.
    pub fn log(&self, session: SessionId, lines: Option<usize>) -> String {
        let tail = self.reader(session).map(|reader| reader.tail());
        tail.and_then(|tail| self.text(session, tail, lines.unwrap_or(usize::MAX), LOG_LIMIT))
            .unwrap_or_else(|error| format!("· the transcript cannot be read: {error}\n"))
    }

    /// The last lines up to `tail`, as far as about `bytes` hold them.
    pub fn text(
        &self,
        session: SessionId,
        tail: Tail,
        lines: usize,
        bytes: usize,
    ) -> io::Result<String> {
        let (mut chunks, mut newlines, mut size) = (Vec::new(), 0, 0);
        file::backward(&self.path(session), tail.offset, |line, _| {
            if let Content::Log(chunk) = line.content {
                newlines += chunk.matches('\n').count();
                size += chunk.len();
                chunks.push(chunk);
            }
            newlines <= lines && size <= bytes
        })?;
        let mut text: String = chunks.into_iter().rev().collect();
        if newlines <= lines && size > bytes {
            return Ok(CUT_SHORT.to_owned() + &text);
        }
        let kept: usize = text.split_inclusive('\n').rev().take(lines).map(str::len).sum();
        Ok(text.split_off(text.len() - kept))
    }

    /// The sessions that have one.
    pub fn stored(&self) -> HashMap<Owner, Vec<SessionId>> {
        let files = fs::read_dir(self.home.transcripts()).into_iter().flatten().flatten();
        let sessions = files.filter_map(|file| file.path().file_stem()?.to_str()?.parse().ok());
        sessions.fold(HashMap::new(), |mut all, session: SessionId| {
            all.entry(session.owner()).or_default().push(session);
            all
        })
    }

    /// Gives the size of one that nobody reads or writes, and unless it is a dry run deletes it.
    pub fn remove(&self, session: SessionId, dry_run: bool) -> Option<u64> {
        let (live, path) = (self.lock(), self.path(session));
        let size = path.metadata().ok().filter(|_| !live.contains_key(&session))?.len();
        (dry_run || fs::remove_file(path).is_ok()).then_some(size)
    }

    fn path(&self, session: SessionId) -> PathBuf {
        self.home.transcripts().join(format!("{session}.jsonl"))
    }

    fn prose(&self, session: SessionId) -> Prose {
        // The environment is gone once its owner has ended.
        Prose::new(Secrets::of(&self.home.environment(session.owner()).unwrap_or_default()))
    }

    fn write(&self, session: SessionId, write: impl FnOnce(&mut Live)) {
        if let Err(error) = self.with(session, write) {
            tracing::warn!("cannot open the transcript of {session}: {error}");
        }
        self.forget_if_unused(session);
    }

    fn with<T>(&self, session: SessionId, work: impl FnOnce(&mut Live) -> T) -> io::Result<T> {
        Ok(match self.lock().entry(session) {
            Entry::Occupied(live) => work(live.into_mut()),
            Entry::Vacant(place) => work(
                place.insert(Live { writer: Writer::open(self.path(session))?, attempt: None }),
            ),
        })
    }

    fn forget_if_unused(&self, session: SessionId) {
        if let Entry::Occupied(live) = self.lock().entry(session)
            && live.get().attempt.is_none()
            && live.get().writer.tail.is_closed()
        {
            live.remove();
        }
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<SessionId, Live>> {
        self.live.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
