//! What a silence means: a session is stuck or has finished, or a run has stalled.

use std::collections::BTreeSet;
use std::mem;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::dossier::Stage;
use super::{Dossier, Due, Rules, wording};
use crate::id::{RunId, SessionId};
use crate::notice::{Audience, Category, Notice, Subject};
use crate::oversight::diagnostic::Verdict;
use crate::oversight::{Remedy, Tie};
use crate::time::{Stopwatch, Time};

const QUIET: Duration = Duration::from_mins(5);
/// Whoever prompted a shorter turn has probably watched it.
const SHORT_TURN: Duration = Duration::from_mins(1);
/// A tool that reports need never say that it has ended.
const FORGET_REPORTED: Duration = Duration::from_hours(24);

/// How a run gets on. Its sessions are not stored with it, but join it again.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Pace {
    stalled: bool,
    #[serde(skip)]
    sessions: BTreeSet<SessionId>,
    #[serde(skip)]
    at_work: BTreeSet<SessionId>,
    /// Its requests wait for a runner or a worker, and none comes.
    #[serde(skip)]
    unclaimed: bool,
    /// It runs only while progress is due, so a wait on a person, a `sleep()` or a quota does not
    /// count.
    silence: Stopwatch,
    /// As for a session.
    silence_is_stored: bool,
}

impl Pace {
    fn expects_progress(&self) -> bool {
        self.unclaimed || !self.at_work.is_empty()
    }
}

/// Ten minutes to a session's fifteen: sooner, so that one notice covers all of its sessions.
fn for_run(stuck: Duration) -> Duration {
    stuck * 2 / 3
}

impl Rules {
    /// The notice comes as early as any recipient wants it, unless heeler is to act on it.
    fn stuck_after(&self) -> Duration {
        let usual = self.tuning.stuck_minutes;
        let sooner = self.fewest_minutes.filter(|_| self.tuning.on_stuck == Remedy::Notify);
        sooner.map_or(usual, |sooner| sooner.min(usual)).into()
    }

    /// How long a silence has yet to last. One that has lasted a tenth of its limit is first stored,
    /// so that a restart does not put its notice off.
    fn left_of(&self, limit: Duration, silence: Duration, is_stored: bool, now: Time) -> Duration {
        if is_stored {
            limit.saturating_sub(silence).max(self.caught_up_at.since(now))
        } else {
            (limit / 10).saturating_sub(silence)
        }
    }

    /// Brings a session's clocks and its timer into line with its state.
    pub(super) fn wind(&mut self, id: SessionId, now: Time) {
        let Some(dossier) = self.sessions.jot(&id) else { return };
        let (at_work, run) = (dossier.is_at_work(), dossier.run());
        dossier.silence.set_running(at_work || dossier.is_settling(), now);
        dossier.turn.set_running(dossier.is_mid_work(), now);
        let dossier = &self.sessions[&id];
        let overdue = self.silence_left(dossier, now).map(|left| now + left);
        if let Some(deadline) = overdue.into_iter().chain(expiry(dossier)).min() {
            self.timers.hasten(Due::Session(id), deadline);
        }
        if let Some(run) = run {
            self.note_member(run, id, Some(at_work), now);
        }
    }

    fn silence_left(&self, dossier: &Dossier, now: Time) -> Option<Duration> {
        let is_covered =
            || dossier.run().and_then(|it| self.runs.get(&it)).is_some_and(|it| it.stalled);
        let silence = dossier.silence.read(now);
        if dossier.is_settling() {
            Some(if dossier.wound_up {
                Duration::ZERO
            } else {
                self.left_of(QUIET, silence, true, now)
            })
        } else {
            (dossier.is_at_work() && !dossier.stuck && !is_covered())
                .then(|| self.left_of(self.stuck_after(), silence, dossier.silence_is_stored, now))
        }
    }

    pub(super) fn check_session(&mut self, id: SessionId, now: Time) {
        let Some(dossier) = self.sessions.get(&id) else { return };
        match self.silence_left(dossier, now) {
            Some(Duration::ZERO) if dossier.is_settling() => self.tell_ending(id, now),
            Some(Duration::ZERO) if dossier.silence_is_stored => self.tell_stuck(id, now),
            Some(Duration::ZERO) => {
                self.sessions.save(&id);
                if let Some(it) = self.sessions.jot(&id) {
                    it.silence_is_stored = true;
                }
            }
            _ if expiry(dossier).is_some_and(|expiry| expiry <= now) => self.forget(id, now),
            _ => {}
        }
        self.wind(id, now);
    }

    fn tell_stuck(&mut self, id: SessionId, now: Time) {
        let dossier = &self.sessions[&id];
        let silence = dossier.silence.read(now);
        let audience = patient(silence, self.tuning.stuck_minutes.into(), now);
        let notice = Notice { audience, ..dossier.stuck(id, silence) };
        let done = self.remedy(id, self.tuning.on_stuck, notice);
        self.sessions.save(&id);
        match self.sessions.jot(&id) {
            Some(dossier) if done == Remedy::Nudge => dossier.silence = Stopwatch::default(),
            Some(dossier) => dossier.stuck = true,
            None => {}
        }
    }

    pub(super) fn tell_ending(&mut self, id: SessionId, now: Time) {
        self.sessions.save(&id);
        let Some(dossier) = self.sessions.jot(&id) else { return };
        let Stage::Over(message) = mem::replace(&mut dossier.stage, Stage::Idle) else { return };
        let notice = if dossier.check.as_ref().is_some_and(|check| check.verdict == Verdict::Red) {
            Some(dossier.ended_red(id, message))
        } else {
            (dossier.turn.read(now) > SHORT_TURN).then(|| dossier.finished(id, message))
        };
        if dossier.gone {
            self.forget(id, now);
        }
        self.leave(&Subject::Session(id));
        if let Some(notice) = notice {
            self.raise(notice);
        }
    }

    pub fn begin_run(&mut self, run: RunId) {
        self.runs.insert(run, Pace::default());
        for category in [Category::Finished, Category::Failed, Category::Budget] {
            self.end(Subject::Run(run), category);
        }
    }

    pub fn end_run(&mut self, run: RunId, now: Time) {
        let Some(pace) = self.runs.remove(&run) else { return };
        pace.sessions.into_iter().for_each(|session| self.forget(session, now));
        self.timers.clear(Due::Run(run));
        self.end(Subject::Run(run), Category::Stuck);
        self.leave(&Subject::Run(run));
    }

    /// `at_work` is `None` once the session is forgotten.
    pub(super) fn note_member(
        &mut self,
        run: RunId,
        session: SessionId,
        at_work: Option<bool>,
        now: Time,
    ) {
        let Some(pace) = self.runs.jot(&run) else { return };
        for (set, belongs) in
            [(&mut pace.sessions, at_work.is_some()), (&mut pace.at_work, at_work == Some(true))]
        {
            if belongs {
                set.insert(session)
            } else {
                set.remove(&session)
            };
        }
        self.wind_run(run, now);
    }

    pub fn note_unclaimed(&mut self, run: RunId, unclaimed: bool, now: Time) {
        let Some(pace) = self.runs.jot(&run) else { return };
        if mem::replace(&mut pace.unclaimed, unclaimed) != unclaimed {
            self.wind_run(run, now);
        }
    }

    pub fn note_progress(&mut self, run: RunId, now: Time) {
        let Some(pace) = self.runs.jot(&run) else { return };
        pace.silence = Stopwatch::default();
        let was_stored = mem::take(&mut pace.silence_is_stored);
        if mem::take(&mut pace.stalled) {
            let no_longer_covered = pace.sessions.clone();
            no_longer_covered.into_iter().for_each(|session| self.wind(session, now));
            self.end(Subject::Run(run), Category::Stuck);
        }
        if was_stored {
            self.runs.save(&run);
        }
        self.wind_run(run, now);
    }

    fn wind_run(&mut self, run: RunId, now: Time) {
        let Some(pace) = self.runs.jot(&run) else { return };
        pace.silence.set_running(pace.expects_progress(), now);
        if pace.silence_is_stored {
            self.runs.save(&run);
        }
        if let Some(left) = self.stall_left(run, now) {
            self.timers.hasten(Due::Run(run), now + left);
        }
    }

    fn stall_left(&self, run: RunId, now: Time) -> Option<Duration> {
        let pace = self.runs.get(&run).filter(|it| !it.stalled && it.expects_progress())?;
        let limit = for_run(self.stuck_after());
        Some(self.left_of(limit, pace.silence.read(now), pace.silence_is_stored, now))
    }

    pub(super) fn check_run(&mut self, run: RunId, now: Time) {
        if self.stall_left(run, now) == Some(Duration::ZERO) {
            let pace = self.runs.edit(run);
            // With all that they have reported, none of which is progress when it comes again.
            pace.sessions.iter().for_each(|session| self.sessions.save(session));
            if mem::replace(&mut pace.silence_is_stored, true) {
                self.tell_stall(run, now);
            }
        }
        self.wind_run(run, now);
    }

    fn tell_stall(&mut self, run: RunId, now: Time) {
        let pace = &self.runs[&run];
        let silence = pace.silence.read(now);
        let audience = patient(silence, for_run(self.tuning.stuck_minutes.into()), now);
        let notice = Notice { audience, ..wording::stalled(run, silence) };
        let untold: Vec<_> =
            pace.at_work.iter().copied().filter(|id| !self.sessions[id].stuck).collect();
        let wanted = self.tuning.on_stuck;
        let done: Vec<_> = untold.iter().map(|id| self.act(*id, wanted, &notice)).collect();
        if done.contains(&Remedy::Nudge) {
            for id in untold {
                if let Some(it) = self.sessions.jot(&id) {
                    it.silence = Stopwatch::default();
                }
                self.wind(id, now);
            }
            return self.note_progress(run, now);
        }
        self.runs.edit(run).stalled = true;
        if !untold.is_empty() || self.runs[&run].unclaimed {
            self.raise(notice);
        }
    }

    pub(super) fn resume_runs(&mut self) {
        for run in self.runs.keys().copied().collect::<Vec<_>>() {
            if let Some(pace) = self.runs.jot(&run).filter(|pace| !pace.silence_is_stored) {
                pace.silence = Stopwatch::default();
            }
        }
    }

    pub(super) fn excuse_runs(&mut self, slept: Duration) {
        for run in self.runs.keys().copied().collect::<Vec<_>>() {
            self.runs.edit(run).silence.excuse(slept);
        }
    }
}

fn patient(silence: Duration, usual: Duration, now: Time) -> Audience {
    Audience::Patient { since: now - silence, usual: usual.into() }
}

fn expiry(dossier: &Dossier) -> Option<Time> {
    (dossier.identity.tie == Tie::Reported).then(|| dossier.active_at + FORGET_REPORTED)
}
