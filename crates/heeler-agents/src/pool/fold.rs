//! The fold over one spool. The same records always give the same steps.

use std::collections::{BTreeMap, BTreeSet};

use heeler_core::agent::{Attempt, Failure, FailureClass, Order, SessionEvent};
use heeler_core::time::Time;
use serde::{Deserialize, Serialize};

use super::stay::{Finding, Stay};
use crate::adapter::{self, Adapter, Launch, Outbox};
use crate::keeper::{Census, Ending, Entry, Exit, Record};
use crate::surrogate;

/// Lines in a row that are no message, before the agent is given up.
const MOST_JUNK: u32 = 1000;
const QUOTED_LINES: u32 = 3;
const QUOTED_CHARACTERS: usize = 200;

/// What the daemon puts into a spool.
#[derive(Serialize, Deserialize)]
pub enum Note {
    Begin { agent: String, launch: Launch },
    Order(Attempt, Order),
}

/// What one record leads to.
#[derive(Default)]
pub struct Step {
    pub lines: Vec<String>,
    pub findings: BTreeMap<Attempt, Vec<Finding>>,
    /// It needs nothing more of the process.
    pub released: Option<Attempt>,
}

#[derive(Default)]
pub struct Fold {
    agent: String,
    adapter: Option<Box<dyn Adapter>>,
    stays: BTreeMap<Attempt, Stay>,
    released: BTreeSet<Attempt>,
    /// What the agent started before this is its own equipment, such as an MCP server.
    first_opened: Option<Time>,
    has_spoken: bool,
    ran_command: bool,
    junk_in_a_row: u32,
    quoted_junk: String,
    /// Why the process serves nobody any more.
    failure: Option<Failure>,
    is_spoiled: bool,
}

/// The attempt that a census was taken for.
pub fn released_by(census: &Census) -> Option<Attempt> {
    serde_json::from_str(&census.note).ok()
}

impl Fold {
    pub fn stays(&self) -> &BTreeMap<Attempt, Stay> {
        &self.stays
    }

    pub fn has_spoken(&self) -> bool {
        self.has_spoken
    }

    pub fn has_failed(&self) -> bool {
        self.failure.is_some()
    }

    /// Another attempt must not be placed here.
    pub fn is_spent(&self) -> bool {
        self.is_spoiled || self.has_failed()
    }

    pub fn handle_record(&mut self, Record { at, entry, .. }: Record) -> Step {
        let mut step = Step::default();
        let mut out = Outbox::default();
        match entry {
            Entry::Note(note) => match serde_json::from_slice(&note) {
                Ok(Note::Begin { agent, launch }) => {
                    (self.agent, self.adapter) = (agent, Some(adapter::adapter(&launch)));
                }
                Ok(Note::Order(attempt, order)) => self.handle_order(attempt, order, at, &mut out),
                Err(error) => {
                    let cause = format!("another version of heeler ran this agent: {error}");
                    self.fail(FailureClass::Lost.because(cause), &mut out);
                }
            },
            Entry::Line(line) => self.handle_line(&line, at, &mut out),
            Entry::Census(census) => self.release(&census, &mut step),
            Entry::Exit(exit) => self.fail(self.describe(exit), &mut out),
        }
        self.pass_on(out, step)
    }

    /// The step after the last record, once the keeper is gone.
    pub fn lose(&mut self, cause: &str) -> Step {
        let mut out = Outbox::default();
        self.fail(FailureClass::Lost.because(cause), &mut out);
        self.pass_on(out, Step::default())
    }

    fn pass_on(&mut self, out: Outbox, mut step: Step) -> Step {
        for (attempt, event) in out.events {
            if let Some(stay) = self.stays.get_mut(&attempt) {
                step.findings.entry(attempt).or_default().extend(stay.observe(event));
            }
        }
        Step { lines: out.lines, ..step }
    }

    fn handle_order(&mut self, attempt: Attempt, order: Order, at: Time, out: &mut Outbox) {
        let is_new = match (self.stays.get_mut(&attempt), &order) {
            (Some(stay), _) => stay.admit(&order, at),
            (None, Order::Open(spec)) if !self.released.contains(&attempt) => {
                let came_later = self.stays.len() + self.released.len() > 0;
                self.stays.insert(attempt, Stay::new(spec.directory.clone(), came_later));
                true
            }
            (None, _) => false,
        };
        match (&mut self.adapter, &self.failure) {
            _ if !is_new => {}
            (Some(adapter), None) => {
                if let Order::Prompt { turn, text } = &order {
                    out.report(attempt, SessionEvent::Prompted { turn: *turn, text: text.clone() });
                }
                adapter.handle_order(attempt, &order, out);
            }
            (_, failure) => out.events.extend(failure.iter().map(|it| self.blame(attempt, it))),
        }
    }

    fn handle_line(&mut self, line: &str, at: Time, out: &mut Outbox) {
        let (Some(adapter), None) = (&mut self.adapter, &self.failure) else { return };
        if adapter.handle_line(&surrogate::mend(line), at, out).is_err() {
            return self.handle_junk(line, out);
        }
        (self.has_spoken, self.junk_in_a_row) = (true, 0);
        for (attempt, event) in &out.events {
            self.stays.entry(*attempt).and_modify(|stay| stay.is_taken = true);
            if matches!(event, SessionEvent::Opened { .. }) {
                self.first_opened.get_or_insert(at);
            }
        }
    }

    fn handle_junk(&mut self, line: &str, out: &mut Outbox) {
        if self.junk_in_a_row == 0 {
            self.quoted_junk.clear();
        }
        self.junk_in_a_row += 1;
        if self.junk_in_a_row <= QUOTED_LINES {
            self.quoted_junk.extend(line.chars().take(QUOTED_CHARACTERS).chain(['\n']));
        } else if self.junk_in_a_row == MOST_JUNK {
            let what = "does not speak its protocol; check its command and protocol in the config";
            self.fail(FailureClass::Permanent.because(self.explain(what, "")), out);
        }
    }

    fn describe(&self, Exit { ending, stderr }: Exit) -> Failure {
        let (class, what) = match &ending {
            Ending::NeverStarted(what) | Ending::Exited(what) => (FailureClass::Crashed, &**what),
            Ending::Quit => (FailureClass::Quit, "ended (exit status: 0)"),
            Ending::OverLimit(what) => (FailureClass::Permanent, &**what),
            Ending::Stopped => (FailureClass::Crashed, "did not answer after it was started"),
        };
        class.because(self.explain(what, &stderr))
    }

    fn explain(&self, what: &str, stderr: &str) -> String {
        // A program that cannot start fails before the note that names it.
        let agent = if self.agent.is_empty() { "the agent" } else { &self.agent };
        let quotes = [("", stderr.trim()), ("it printed: ", self.quoted_junk.trim())];
        let quotes = quotes.iter().filter(|(_, text)| !text.is_empty());
        quotes.fold(format!("{agent} {what}"), |all, (lead, text)| format!("{all}; {lead}{text}"))
    }

    fn fail(&mut self, failure: Failure, out: &mut Outbox) {
        if self.failure.is_none() {
            let open = self.stays.iter().filter(|(_, stay)| !stay.is_closing);
            out.events.extend(open.map(|(&attempt, _)| self.blame(attempt, &failure)));
            self.failure = Some(failure);
        }
    }

    /// An attempt is not charged for what may be another's doing.
    fn blame(&self, attempt: Attempt, failure: &Failure) -> (Attempt, SessionEvent) {
        let may_be_innocent = self.stays.iter().any(|(&other, stay)| {
            if other == attempt { stay.came_later && !stay.is_taken } else { !stay.is_closing }
        });
        let is_shared = may_be_innocent && failure.class != FailureClass::Lost;
        let class = if is_shared { FailureClass::SharedCrash } else { failure.class };
        (attempt, SessionEvent::Broke(class.because(&failure.message)))
    }

    fn release(&mut self, census: &Census, step: &mut Step) {
        let released = released_by(census).and_then(|it| self.stays.remove_entry(&it));
        let Some((attempt, mut stay)) = released else { return };
        self.released.insert(attempt);
        step.released = Some(attempt);
        step.findings.insert(attempt, Vec::from_iter(stay.end_turn()));

        self.ran_command |= stay.ran_command;
        // While siblings work, a descendant that still has its parent may be their running command.
        let is_young = self.ran_command && census.latest_start > self.first_opened;
        let is_clean = self.adapter.as_ref().is_some_and(|adapter| adapter.is_clean());
        let is_left_dirty = self.stays.is_empty() && (census.detached || is_young || !is_clean);
        self.is_spoiled |= !stay.is_let_go || census.orphaned || is_left_dirty;
    }
}
