//! Every deadline, in one table.

use std::collections::{BTreeMap, BTreeSet};

use crate::Core;
use crate::id::{AskId, Owner, RequestId, RunId, SessionId};
use crate::script::Key;
use crate::time::Time;

/// None is stored: recovery sets each again from state. A timer that fires late, or after its
/// reason has passed, finds that out from state too.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Timer {
    Sleep(RunId, Key),
    Retry(RequestId),
    TimeCap(RunId),
    SlowReplay(RunId),
    Unwatched(RunId),
    Session(SessionId),
    Gate(RunId, AskId),
    /// The earliest end of a provider's hold.
    Hold,
    Evict(Owner),
}

#[derive(Default)]
pub(crate) struct Timers {
    deadlines: BTreeMap<Timer, Time>,
    in_order: BTreeSet<(Time, Timer)>,
}

impl Timers {
    pub fn set(&mut self, timer: Timer, deadline: Time) {
        self.clear(timer);
        self.deadlines.insert(timer, deadline);
        self.in_order.insert((deadline, timer));
    }

    pub fn clear(&mut self, timer: Timer) {
        if let Some(deadline) = self.deadlines.remove(&timer) {
            self.in_order.remove(&(deadline, timer));
        }
    }

    pub fn earliest(&self) -> Option<Time> {
        self.in_order.first().map(|(deadline, _)| *deadline)
    }

    fn pop_due(&mut self, now: Time) -> Option<Timer> {
        let &(_, timer) = self.in_order.first().filter(|(deadline, _)| *deadline <= now)?;
        self.clear(timer);
        Some(timer)
    }
}

impl Core {
    pub(crate) fn fire_timers(&mut self) {
        while let Some(timer) = self.timers.pop_due(self.now) {
            match timer {
                Timer::Sleep(run, key) => self.end_sleep(run, key),
                Timer::Retry(request) => self.end_backoff(request),
                Timer::TimeCap(run) => self.watch_time_cap(run),
                Timer::SlowReplay(run) => self.note_slow_replay(run),
                Timer::Unwatched(run) => self.cancel(run, "its client went away".into()),
                Timer::Session(session) => self.check_on(session),
                Timer::Gate(run, ask) => self.expire_gate(run, ask),
                Timer::Hold => self.watch_holds(),
                Timer::Evict(owner) => self.evict(owner),
            }
        }
    }
}
