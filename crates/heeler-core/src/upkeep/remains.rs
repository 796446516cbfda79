//! All that a sweep must know of some work, so that it need not read its events.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Event, Retention, Unfinished};
use crate::agent::FailureClass;
use crate::id::Owner;
use crate::session::{Ending, Session};
use crate::time::Time;
use crate::work::Work;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Remains {
    pub owner: Owner,
    pub changed_at: Time,
    pub unfinished: Option<Unfinished>,
    pub commits: Commits,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Commits {
    None,
    Held,
    /// Discarded or expired, and not yet known to be deleted.
    GivenUp,
}

/// What may go now.
#[derive(Debug, Default, Clone, Copy, PartialEq)]
pub struct Due {
    pub transcripts: bool,
    pub commits: bool,
    pub history: bool,
}

impl Remains {
    /// The error says why nothing goes of work that is old enough.
    pub fn due(&self, retention: &Retention, now: Time) -> Result<Due, Unfinished> {
        let is_past =
            |age: Option<Duration>| age.is_some_and(|it| now.since(self.changed_at) >= it);
        let history = is_past(retention.history);
        let commits = match self.commits {
            Commits::None => false,
            Commits::Held => history || is_past(retention.commits),
            Commits::GivenUp => true,
        };
        let due = Due { transcripts: history || is_past(retention.transcripts), commits, history };
        match self.unfinished {
            Some(Unfinished::Failed) if is_past(retention.failures) => Ok(due),
            Some(why) if due != Due::default() => Err(why),
            _ => Ok(due),
        }
    }
}

impl Work {
    pub(crate) fn remains(&self, is_live: bool) -> Remains {
        let commits = match self.upkeep {
            _ if self.charter.isolation.base().is_err() => Commits::None,
            Some(Event::Cleared) => Commits::None,
            _ if self.check_has_commits().is_err() => Commits::GivenUp,
            _ => Commits::Held,
        };
        let goes_on = is_live || self.open_asks().next().is_some();
        let unfinished = if goes_on { Some(Unfinished::Live) } else { self.unfinished() };
        Remains { owner: self.owner, changed_at: self.changed_at, unfinished, commits }
    }

    fn unfinished(&self) -> Option<Unfinished> {
        // What has given up its commits cannot go on.
        self.check_has_commits().ok()?;
        let own = match &self.run {
            Some(run) => run.unfinished(),
            None => self.sessions.values().find_map(Session::unfinished),
        };
        if own != Some(Unfinished::Paused) && self.has_unapplied_changes() {
            return Some(Unfinished::Unapplied);
        }
        own
    }

    /// What an apply left out counts, and so does a directory that no commit could hold.
    fn has_unapplied_changes(&self) -> bool {
        self.patches().len() > self.worktrees.apply.applied_patches()
            || self.worktrees.keeps_a_directory()
    }
}

impl Session {
    fn unfinished(&self) -> Option<Unfinished> {
        match self.ending.as_ref()? {
            // A watched agent that is gone has only had its terminal closed.
            Ending::Failed(it) if it.class == FailureClass::Lost && self.watch.is_some() => None,
            Ending::Failed(_) => Some(Unfinished::Failed),
            Ending::Suspended => Some(Unfinished::Paused),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::DAY;
    use super::*;
    use crate::id::Stem;

    fn due(
        days: u32,
        unfinished: Option<Unfinished>,
        retention: Retention,
    ) -> Result<[bool; 3], Unfinished> {
        let (owner, changed_at) = (Owner::Session(Stem::new(1)), Time(1 << 40));
        let remains = Remains { owner, changed_at, unfinished, commits: Commits::Held };
        let due = remains.due(&retention, changed_at + days * DAY)?;
        Ok([due.transcripts, due.commits, due.history])
    }

    #[test]
    fn each_thing_goes_at_its_own_age_and_history_never_does_unasked() {
        let usual = Retention::default();
        assert_eq!(due(29, None, usual), Ok([false, false, false]));
        assert_eq!(due(30, None, usual), Ok([true, false, false]));
        assert_eq!(due(9000, None, usual), Ok([true, true, false]));
        assert_eq!(due(1, None, Retention { history: Some(DAY), ..usual }), Ok([true; 3]));
    }

    #[test]
    fn of_unfinished_work_only_a_failure_can_be_given_an_end() {
        let eager = Retention { history: Some(DAY), failures: Some(9 * DAY), ..Default::default() };
        for why in [Unfinished::Live, Unfinished::Paused, Unfinished::Unapplied] {
            assert_eq!(due(9000, Some(why), eager), Err(why));
        }
        let failed = Some(Unfinished::Failed);
        assert_eq!(due(9000, failed, Retention::default()), Err(Unfinished::Failed));
        assert_eq!(due(8, failed, eager), Err(Unfinished::Failed));
        assert_eq!(due(9, failed, eager), Ok([true; 3]));
    }
}
