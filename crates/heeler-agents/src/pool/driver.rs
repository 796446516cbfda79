//! The task that follows one keeper: orders go in as notes, and the spool comes out as reports.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use heeler_core::agent::{Attempt, Report, SessionEvent};
use tokio::sync::mpsc;
use tokio::time::Instant;

use super::fold::{Fold, Note, Step, released_by};
use super::stay::Finding;
use super::{BROKE_POSITION, Shared, checkout, sleep_until};
use crate::keeper::{Entry, Folder, Link};

/// For the first message. Thirty agents that start at once on a small machine need a good part.
const START_PATIENCE: Duration = Duration::from_secs(45);
/// For the agent to let go of a closed attempt.
const CLOSE_PATIENCE: Duration = Duration::from_secs(2);
/// A larger spool takes no new attempts, so that it can be deleted and never replays for long.
const ROTATE_BYTES: u64 = 32 << 20;
/// Records in a row, before other tasks have their turn.
const BATCH: usize = 64;

pub enum Command {
    Note(Note),
    End,
}

/// What a driver tells the roster.
pub enum News {
    /// The agent has spoken for the first time.
    Started,
    /// The process must take no new attempts.
    Spent,
    /// A closed attempt needs nothing more of the process.
    Released(Attempt),
    /// The keeper and its tree have ended. These open attempts have been told.
    Gone(Vec<Attempt>),
}

pub struct Driver {
    pub id: u32,
    pub link: Link,
    pub fold: Fold,
    shared: Arc<Shared>,
    /// Released under an earlier daemon, so the core wants no more reports on them.
    past: BTreeSet<Attempt>,
    /// When each closing attempt is released at the latest; `None` once that is under way.
    closing: BTreeMap<Attempt, Option<Instant>>,
    start_deadline: Option<Instant>,
    told_spent: bool,
    is_held_up: bool,
    is_stopped: bool,
    is_gone: bool,
}

impl Driver {
    pub fn new(shared: Arc<Shared>, id: u32, link: Link) -> Self {
        shared.keepers.add(&link.tag);
        Self {
            id,
            link,
            fold: Fold::default(),
            shared,
            past: BTreeSet::new(),
            closing: BTreeMap::new(),
            start_deadline: Some(Instant::now() + START_PATIENCE),
            told_spent: false,
            is_held_up: false,
            is_stopped: false,
            is_gone: false,
        }
    }

    /// Returns once all that the spool holds has been reported.
    pub async fn adopt(shared: Arc<Shared>, id: u32, folder: Folder) -> io::Result<Option<Self>> {
        let Some(link) = Link::adopt(&shared.home, folder).await? else { return Ok(None) };
        let mut driver = Self::new(shared, id, link);
        let mut history = driver.link.history();
        for record in &mut history {
            if let Entry::Census(census) = record.entry {
                driver.past.extend(released_by(&census));
            }
        }
        // Not to the very end, which a talkative agent could keep out of reach.
        while driver.read_on().await && driver.link.spool.records_read() < history.records_read() {}
        if !driver.link.is_alive() {
            driver.finish().await;
        }
        Ok(Some(driver))
    }

    pub async fn run(mut self, mut commands: mpsc::UnboundedReceiver<Command>) {
        let mut has_more = true;
        while self.link.is_alive() {
            self.act_on_state();
            self.count_as_held_up(self.link.lacks_room());
            let deadline = self.closing.values().chain([&self.start_deadline]).flatten().min();
            tokio::select! {
                // Orders first, so that those which come together are sent together.
                biased;
                command = commands.recv() => match command {
                    Some(Command::Note(note)) => self.link.note(&note),
                    Some(Command::End) => break,
                    None => return,
                },
                () = self.link.changed() => has_more = self.read_on().await,
                () = async {}, if has_more => has_more = self.read_on().await,
                () = sleep_until(deadline.copied()) => {}
            }
        }
        self.count_as_held_up(false);
        self.finish().await;
        self.tell(News::Gone(self.fold.stays().keys().copied().collect()));
    }

    /// Folds a batch of records. True if there may be more.
    async fn read_on(&mut self) -> bool {
        for _ in 0..BATCH {
            let Some(record) = self.link.spool.next() else { return false };
            let number = record.number;
            let step = self.fold.handle_record(record);
            self.link.input(number, &step.lines);
            self.take(step, number).await;
        }
        tokio::task::yield_now().await;
        true
    }

    async fn take(&mut self, step: Step, position: u64) {
        let is_spent = self.fold.is_spent() || self.link.spool.bytes_read() > ROTATE_BYTES;
        if is_spent && !std::mem::replace(&mut self.told_spent, true) {
            self.tell(News::Spent);
        }
        for (attempt, findings) in step.findings {
            if !self.past.contains(&attempt) {
                self.report(attempt, position, findings).await;
            }
        }
        if let Some(attempt) = step.released {
            self.closing.remove(&attempt);
            self.tell(News::Released(attempt));
        }
    }

    async fn report(&mut self, attempt: Attempt, position: u64, findings: Vec<Finding>) {
        let mut events = Vec::new();
        for finding in findings {
            match finding {
                Finding::Event(event) => events.push(event),
                Finding::WroteIfChanged { directory, since } => {
                    let home = self.shared.home.clone();
                    let look = move || checkout::has_changed(&directory, since, &home);
                    let wrote = tokio::task::spawn_blocking(look).await.unwrap_or(true);
                    events.extend(wrote.then_some(SessionEvent::Wrote));
                }
            }
        }
        if !events.is_empty() {
            (self.shared.report)(Report { attempt, position, events });
        }
    }

    /// Sends what depends on the clock, and so cannot follow from the fold alone.
    fn act_on_state(&mut self) {
        let (now, has_failed) = (Instant::now(), self.fold.has_failed());
        if self.start_deadline.take_if(|_| self.fold.has_spoken()).is_some() {
            self.tell(News::Started);
        }
        let is_mute = self.start_deadline.take_if(|deadline| *deadline <= now).is_some();
        if (is_mute || has_failed) && !std::mem::replace(&mut self.is_stopped, true) {
            self.link.stop();
        }
        for (attempt, stay) in self.fold.stays().iter().filter(|(_, it)| it.is_closing) {
            let deadline = self.closing.entry(*attempt).or_insert(Some(now + CLOSE_PATIENCE));
            if deadline.take_if(|at| stay.is_let_go || has_failed || *at <= now).is_some() {
                self.link.census(attempt);
            }
        }
    }

    fn count_as_held_up(&mut self, is_held_up: bool) {
        match (std::mem::replace(&mut self.is_held_up, is_held_up), is_held_up) {
            (false, true) => _ = self.shared.held_up.fetch_add(1, Ordering::Relaxed),
            (true, false) => _ = self.shared.held_up.fetch_sub(1, Ordering::Relaxed),
            _ => {}
        }
    }

    async fn finish(&mut self) {
        if std::mem::replace(&mut self.is_gone, true) {
            return;
        }
        let cause = if self.link.is_alive() {
            "heeler ended the agent's process"
        } else {
            "the agent's process is gone without a word, as after a restart of the machine"
        };
        self.tell(News::Spent);
        self.link.end(&self.shared.home).await;
        self.shared.keepers.remove(&self.link.tag);
        while !self.fold.has_failed() && self.read_on().await {}
        let step = self.fold.lose(cause);
        self.take(step, BROKE_POSITION).await;
    }

    fn tell(&self, news: News) {
        self.shared.news.send((self.id, news)).ok();
    }
}
