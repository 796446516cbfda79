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
    Lease(RequestId),
    TimeCap(RunId),
    SlowReplay(RunId),
    Unwatched(RunId),
    Session(SessionId),
    Gate(RunId, AskId),
    /// The earliest end of a provider's hold.
    Hold,
    Evict(Owner),
    Offers,
    /// When the runner that was heard longest ago has been silent for too long.
    Runners,
    /// The earliest of the rules' and the outbox's own.
    Oversight,
    Heartbeats,
    Sweep,
}

pub(crate) struct Timers<T = Timer> {
    deadlines: BTreeMap<T, Time>,
    in_order: BTreeSet<(Time, T)>,
}

impl<T> Default for Timers<T> {
    fn default() -> Self {
        Self { deadlines: BTreeMap::new(), in_order: BTreeSet::new() }
    }
}

impl<T: Copy + Ord> Timers<T> {
    /// Sets it, unless it is set for sooner.
    pub fn hasten(&mut self, timer: T, deadline: Time) {
        if self.deadlines.get(&timer).is_none_or(|set| deadline < *set) {
            self.set(timer, deadline);
        }
    }

    pub fn set(&mut self, timer: T, deadline: Time) {
        self.clear(timer);
        self.deadlines.insert(timer, deadline);
        self.in_order.insert((deadline, timer));
    }

    pub fn clear(&mut self, timer: T) {
        if let Some(deadline) = self.deadlines.remove(&timer) {
            self.in_order.remove(&(deadline, timer));
        }
    }

    pub fn earliest(&self) -> Option<Time> {
        self.in_order.first().map(|(deadline, _)| *deadline)
    }

    pub fn earliest_but(&self, timer: T) -> Option<Time> {
        self.in_order.iter().find(|(_, it)| *it != timer).map(|(deadline, _)| *deadline)
    }

    pub fn deadline(&self, timer: T) -> Option<Time> {
        self.deadlines.get(&timer).copied()
    }

    pub fn pop_due(&mut self, now: Time) -> Option<T> {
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
                Timer::Lease(request) => self.expire_lease(request),
                Timer::TimeCap(run) => self.watch_time_cap(run),
                Timer::SlowReplay(run) => self.note_slow_replay(run),
                Timer::Unwatched(run) => self.cancel(run, "its client went away".into()),
                Timer::Session(session) => self.check_on(session),
                Timer::Gate(run, ask) => self.expire_gate(run, ask),
                Timer::Hold => self.watch_holds(),
                Timer::Oversight => self.rules.wake(self.now),
                Timer::Heartbeats => self.send_heartbeats(),
                Timer::Sweep => self.begin_sweep(),
                Timer::Offers => self.renew_offers(),
                Timer::Runners => self.forget_silent_runners(),
                Timer::Evict(owner) => self.evict(owner),
            }
        }
    }
}
