//! Each session's one deadline: to start, to speak, to finish, to obey or to be retired.

use std::time::Duration;

use super::{Ending, Event, Session, Stay};
use crate::Core;
use crate::agent::FailureClass;
use crate::id::SessionId;
use crate::time::{Millis, Time};
use crate::timer::Timer;

/// An agent reports its cost just before its answer, which an interrupt would throw away.
const LAST_WORDS: Duration = Duration::from_millis(200);
/// For a suspended turn to obey its interrupt, and report its usage.
const SUSPEND_GRACE: Duration = Duration::from_millis(1400);
const INTERRUPT_GRACE: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Overdue {
    LastWords,
    Suspension,
    Interrupt,
    Start(Duration),
    Silence(Duration),
    Total(Duration),
    /// Not yet: most of its time cap is used up.
    Warning,
    Idle,
}

impl Core {
    pub(crate) fn watch_session(&mut self, id: SessionId) {
        match self.deadline(&self[id]) {
            Some((deadline, _)) => self.timers.set(Timer::Session(id), deadline),
            None => self.timers.clear(Timer::Session(id)),
        }
    }

    fn deadline(&self, session: &Session) -> Option<(Time, Overdue)> {
        let stay = session.stay.as_ref().filter(|_| session.ending.is_none())?;
        if self.is_out_of_reach(session.id) {
            return None;
        }
        if let Some(suspended_at) = stay.suspended_at {
            return Some(match &stay.turn {
                Some(turn) if turn.interrupted_at.is_none() => {
                    (suspended_at + LAST_WORDS, Overdue::LastWords)
                }
                _ => (suspended_at + SUSPEND_GRACE, Overdue::Suspension),
            });
        }
        let Some(turn) = &stay.turn else {
            return Some((session.active_at + self.settings.idle, Overdue::Idle));
        };
        if let Some(interrupted_at) = turn.interrupted_at {
            Some((interrupted_at + INTERRUPT_GRACE, Overdue::Interrupt))
        } else if self[session.id.owner()].worktrees.holds_up(session.id) {
            None
        } else if session.runner.is_some() && !stay.is_placed {
            // It may be fetching files, or running their set-up.
            None
        } else if session.runner.is_none() && !stay.opened {
            let limit = self.settings.start_timeout;
            Some((session.active_at + limit, Overdue::Start(limit)))
        } else if session.waits_for_person() {
            None
        } else {
            self.working_deadline(session, stay)
        }
    }

    /// A background session is a person's own to stop, so only its caps limit it.
    fn working_deadline(&self, session: &Session, stay: &Stay) -> Option<(Time, Overdue)> {
        let call = self.claimed_request(session.id).map(|request| &self[request].call);
        // A command is timed beside its own process, where a crash of the daemon changes nothing.
        if self.is_exec(session.id) {
            return None;
        }
        let or_default = |given: Option<Millis>, default| given.map_or(default, Duration::from);
        let silence = call
            .filter(|_| stay.running_tools.is_empty() && !stay.is_unobserved)
            .map(|call| or_default(call.stall, self.settings.stall))
            .map(|limit| (session.active_at + limit, Overdue::Silence(limit)));
        let caps = [
            call.map(|call| or_default(call.timeout, self.settings.timeout)),
            session.spec.as_ref().and_then(|spec| spec.profile.budget.time).map(Into::into),
            self[session.id.owner()]
                .charter
                .caps
                .time
                .filter(|_| session.id.request().is_none())
                .map(Into::into),
        ];
        let after = |limit: Duration| self.now + limit.saturating_sub(stay.clock.read(self.now));
        let total = caps.into_iter().flatten().min().map(|it| (after(it), Overdue::Total(it)));
        let warning =
            self.time_warning(session.id.owner()).filter(|_| session.id.request().is_none());
        silence
            .into_iter()
            .chain(total)
            .chain(warning.map(|it| (after(it), Overdue::Warning)))
            .min()
    }

    pub(crate) fn check_on(&mut self, id: SessionId) {
        let Some(session) = self.session(id) else { return };
        let Some((_, overdue)) =
            self.deadline(session).filter(|(deadline, _)| *deadline <= self.now)
        else {
            return self.watch_session(id);
        };
        let (class, what, limit) = match overdue {
            Overdue::LastWords => return self.interrupt(id),
            Overdue::Warning => {
                self.warn_of_time(id.owner());
                return self.watch_session(id);
            }
            Overdue::Suspension => return self.put_aside(id),
            Overdue::Interrupt | Overdue::Idle => return self.close(id, Ending::Retired),
            // An agent that has started before may only be short of CPU now.
            Overdue::Start(limit) if self.has_started_before(session) => {
                (FailureClass::Crashed, "did not start within", limit)
            }
            Overdue::Start(limit) => {
                (FailureClass::Permanent, "did not start: timed out after", limit)
            }
            Overdue::Silence(limit) => (FailureClass::Stalled, "stalled: it was silent for", limit),
            Overdue::Total(limit) => (FailureClass::TimedOut, "timed out after", limit),
        };
        let failure = class.because(format!("{} {what} {limit:?}", session.agent));
        self.fail_attempt(id, failure);
    }

    fn has_started_before(&self, session: &Session) -> bool {
        let mut siblings = self[session.id.owner()].sessions.values();
        siblings.any(|other| other.agent == session.agent && other.vendor_id.is_some())
    }

    /// Time that the machine slept is nobody's silence.
    pub(crate) fn excuse_silence(&mut self, slept: Duration) {
        self.excuse_oversight(slept);
        self.renew_all();
        let now = self.now;
        for run in self.works.values_mut().filter_map(|work| work.run.as_mut()) {
            run.progress_at = now;
        }
        let open: Vec<_> = self.open_sessions().map(|session| session.id).collect();
        open.into_iter().for_each(|id| self.record_session(id, Event::Slept(slept.into())));
    }
}
