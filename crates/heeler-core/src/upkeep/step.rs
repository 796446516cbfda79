//! The steps of a sweep that change state. Each checks again that it is due, as the work may have
//! been resumed since the sweep looked.

use std::time::Duration;

use super::{Commits, Event, Retention};
use crate::batch::{self, Effect};
use crate::id::Owner;
use crate::refusal::{Code, Refusal};
use crate::time::Time;
use crate::timer::Timer;
use crate::{Core, work};

/// A daemon's start is for the work that it takes up.
const FIRST_SWEEP: Duration = Duration::from_mins(10);

#[derive(Debug, Clone, Copy)]
pub enum Step {
    /// Gives up the commits. Only then may they be deleted.
    Expire(Retention),
    /// They have been.
    Clear,
    Forget(Retention),
}

impl Core {
    pub(crate) fn take_step(&mut self, owner: Owner, step: Step) -> Result<(), Refusal> {
        let not_due = || Code::WrongState.because(format!("{owner} has gone on meanwhile"));
        let remains = self.work(owner).ok_or_else(not_due)?.remains(self.is_live(owner));
        let due = |retention| remains.due(&retention, self.now).unwrap_or_default();
        match (step, remains.commits) {
            (Step::Expire(retention), Commits::Held) if due(retention).commits => {
                self.record(owner, work::Event::Upkeep(Event::Expired));
            }
            (Step::Expire(retention), Commits::GivenUp) if due(retention).commits => {}
            (Step::Clear, Commits::GivenUp) => {
                self.record(owner, work::Event::Upkeep(Event::Cleared));
            }
            (Step::Forget(retention), Commits::None)
                if due(retention).history && !self.is_in_batch(owner) =>
            {
                let asks = self[owner].asks.keys().copied().collect();
                self.works.remove(&owner);
                self.forgotten.insert(owner);
                self.commit(batch::Event::Forgotten(owner, asks));
            }
            _ => return Err(not_due()),
        }
        Ok(())
    }

    /// It can wait, so unlike [`Core::next_deadline`] it is no reason to stay alert.
    pub fn next_sweep(&self) -> Option<Time> {
        self.timers.deadline(Timer::Sweep)
    }

    pub(crate) fn schedule_sweep(&mut self) {
        let Some(every) = self.settings.retention.every else {
            return self.timers.clear(Timer::Sweep);
        };
        let wait = if self.next_sweep().is_some() { every } else { every.min(FIRST_SWEEP) };
        self.timers.hasten(Timer::Sweep, self.now + wait);
    }

    pub(crate) fn begin_sweep(&mut self) {
        if let Some(every) = self.settings.retention.every {
            self.effect(Effect::Sweep);
            self.timers.set(Timer::Sweep, self.now + every);
        }
    }
}
