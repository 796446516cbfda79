//! Thins out what a starting daemon reads from the spools, all of which waits in memory until the
//! engine runs.

use std::collections::BTreeSet;
use std::sync::{Mutex, MutexGuard, PoisonError};

use heeler_core::agent::{Attempt, Report, SessionEvent};

/// The attempts whose last report was only words; `None` once the engine runs.
pub struct Backlog(Mutex<Option<BTreeSet<Attempt>>>);

impl Backlog {
    pub fn new() -> Self {
        Self(Mutex::new(Some(BTreeSet::new())))
    }

    /// To the core, words only show that an agent is at work, and the first of a stretch do that.
    pub fn keeps(&self, report: &Report) -> bool {
        let Some(talking) = &mut *self.talking() else { return true };
        let is_words =
            |event: &_| matches!(event, SessionEvent::Text(_) | SessionEvent::Thought(_));
        if report.events.iter().all(is_words) {
            return talking.insert(report.attempt);
        }
        talking.remove(&report.attempt);
        true
    }

    pub fn end(&self) {
        *self.talking() = None;
    }

    fn talking(&self) -> MutexGuard<'_, Option<BTreeSet<Attempt>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use heeler_core::id::{SessionId, Stem};

    use super::*;

    #[test]
    fn only_the_first_words_of_a_stretch_are_kept_until_the_engine_runs() {
        let backlog = Backlog::new();
        let keeps = |session, event: &SessionEvent| {
            let attempt = Attempt { session: SessionId::Background(Stem::new(session)), number: 1 };
            backlog.keeps(&Report { attempt, position: 0, events: vec![event.clone()] })
        };
        let (words, other) = (&SessionEvent::Text("a".into()), &SessionEvent::Wrote);
        let reports = [(1, words), (1, words), (2, words), (1, other), (1, words), (2, words)];
        let kept = reports.map(|(session, event)| keeps(session, event));
        assert_eq!(kept, [true, false, true, true, true, false]);
        backlog.end();
        assert!(keeps(1, words));
    }
}
