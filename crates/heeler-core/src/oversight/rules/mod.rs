//! The rules: facts, earlier state and the time in; directives and the next state out.
//!
//! The daemon's core and a replay drive them alike: tell them things, wake them at
//! [`Rules::next_deadline`], and take their directives.

mod dossier;
mod machine;
mod pull_request;
mod session;
mod silence;
mod wording;
mod workspace;

use std::mem;
use std::path::PathBuf;
use std::time::Duration;

pub(super) use dossier::Dossier;
pub use machine::LOW_DISK;
pub(super) use workspace::Driver;

use super::{Reading, Tuning};
use crate::id::{RunId, SessionId};
use crate::notice::{Category, Notice, StuckMinutes, Subject};
use crate::table::{Stored, Table};
use crate::time::Time;
use crate::timer::Timers;

const CATCH_UP: Duration = Duration::from_secs(10);

#[derive(Default)]
pub(crate) struct Rules {
    tuning: Tuning,
    /// Of the least patient recipient.
    fewest_minutes: Option<StuckMinutes>,
    sessions: Table<SessionId, Dossier>,
    runs: Table<RunId, silence::Pace>,
    workspaces: Table<PathBuf, workspace::Workspace>,
    drivers: Table<String, Driver>,
    checkouts: Table<PathBuf, pull_request::Checkout>,
    gauges: Table<Subject, machine::Gauge>,
    /// Until then, what happened while no daemon ran may still be coming in.
    caught_up_at: Time,
    timers: Timers<Due>,
    directives: Vec<Directive>,
}

#[derive(Debug, PartialEq)]
pub(crate) enum Directive {
    Raise(Notice),
    /// The notice of this subject and category, if there is one, is no longer true.
    End(Subject, Category),
    Nudge(SessionId, String),
    Interrupt(SessionId),
}

/// A timer may fire early, so that activity need not move it. What it is for then sets it again.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Due {
    Run(RunId),
    Session(SessionId),
}

impl Rules {
    pub fn tables(&mut self) -> [(&'static str, &mut dyn Stored); 6] {
        [
            ("sessions", &mut self.sessions),
            ("runs", &mut self.runs),
            ("workspaces", &mut self.workspaces),
            ("drivers", &mut self.drivers),
            ("checkouts", &mut self.checkouts),
            ("gauges", &mut self.gauges),
        ]
    }

    pub fn tune(&mut self, tuning: &Tuning, fewest_minutes: Option<StuckMinutes>, now: Time) {
        if (&self.tuning, self.fewest_minutes) != (tuning, fewest_minutes) {
            (self.tuning, self.fewest_minutes) = (tuning.clone(), fewest_minutes);
            self.adjust_sessions(now, |_| {});
        }
    }

    /// Goes on from stored rows. Activity is not stored, so a short silence at work starts anew.
    pub fn resume(&mut self, now: Time) {
        self.caught_up_at = now + CATCH_UP;
        self.resume_runs();
        self.adjust_sessions(now, |dossier| {
            dossier.heard_before = dossier.heard;
            if dossier.is_at_work() && !dossier.silence_is_stored {
                dossier.silence = Default::default();
            }
        });
    }

    /// Time that the machine slept does not count.
    pub fn excuse(&mut self, slept: Duration, now: Time) {
        self.excuse_runs(slept);
        self.excuse_gauges();
        self.sessions.save_all();
        self.adjust_sessions(now, |dossier| {
            dossier.silence.excuse(slept);
            dossier.turn.excuse(slept);
        });
    }

    fn adjust_sessions(&mut self, now: Time, change: impl Fn(&mut Dossier)) {
        for id in self.sessions.keys().copied().collect::<Vec<_>>() {
            if let Some(dossier) = self.sessions.jot(&id) {
                change(dossier);
            }
            self.wind(id, now);
        }
    }

    pub fn read(&mut self, reading: Reading, now: Time) {
        match reading {
            Reading::Disk { path, free_bytes } => self.read_disk(&path, free_bytes, now),
            Reading::Memory { critical } => self.read_memory(critical, now),
            Reading::PullRequest { checkout, pull_request } => {
                self.read_pull_request(checkout, pull_request);
            }
        }
    }

    pub fn next_deadline(&self) -> Option<Time> {
        self.timers.earliest()
    }

    pub fn wake(&mut self, now: Time) {
        while let Some(due) = self.timers.pop_due(now) {
            match due {
                Due::Run(run) => self.check_run(run, now),
                Due::Session(session) => self.check_session(session, now),
            }
        }
    }

    /// In order.
    pub fn take_directives(&mut self) -> Vec<Directive> {
        mem::take(&mut self.directives)
    }

    pub fn raise(&mut self, notice: Notice) {
        self.directives.push(Directive::Raise(notice));
    }

    pub fn end(&mut self, subject: Subject, category: Category) {
        self.directives.push(Directive::End(subject, category));
    }
}
