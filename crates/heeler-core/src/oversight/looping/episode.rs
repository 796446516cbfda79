//! A loop that has been told, and what it takes to be over.

use serde::{Deserialize, Serialize};

use super::rules::Stall;
use super::{Attempt, History, LoopKind};
use crate::oversight::diagnostic::{Outcome, Purpose};

/// How many steps in a row must bring something new to end a loop that is not about one command.
const FRESH_STEPS: usize = 4;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Episode {
    /// One command keeps its result. Reading and editing do not change that.
    Command(Attempt),
    /// With the number of fresh steps in a row.
    Steps(usize),
}

impl Episode {
    pub fn of(stall: &Stall) -> Self {
        let newest = stall.attempts[0];
        let is_about_one = stall.attempts.iter().all(|it| it.action == newest.action);
        if newest.purpose.is_run() && (is_about_one || stall.kind == LoopKind::TimeOuts) {
            Self::Command(newest.clone())
        } else {
            Self::Steps(0)
        }
    }

    /// Takes in the newest attempt.
    pub fn ends_with(&mut self, history: &History) -> bool {
        let Some(newest) = history.all().next() else { return false };
        let mut earlier = history.all().skip(1);
        let is_first = !earlier.clone().any(|it| it.action == newest.action);
        match self {
            Self::Command(stuck) if newest.action == stuck.action => {
                let same_errors = newest.errors.is_some() && newest.errors == stuck.errors;
                let mut unsolved = earlier.filter(|it| it.outcome != Outcome::Passed);
                let fixed = stuck.failed() && !newest.failed();
                fixed
                    || !(same_errors
                        || newest.repeats(stuck)
                        || unsolved.any(|it| it.repeats(newest)))
            }
            Self::Command(stuck) => is_first && moves_on(stuck, newest),
            Self::Steps(fresh) => {
                let turns_page = newest.source.is_some()
                    && earlier.next().is_some_and(|it| it.source == newest.source);
                let is_refused = newest.failed() && !newest.purpose.is_run();
                *fresh = if newest.stale || turns_page || is_refused { 0 } else { *fresh + 1 };
                *fresh >= FRESH_STEPS || newest.outcome == Outcome::Passed && !newest.stale
            }
        }
    }
}

/// Whether another command has a success or a different failure. Next to a check or a diagnostic,
/// only another check has that weight.
fn moves_on(stuck: &Attempt, other: &Attempt) -> bool {
    let is_same_failure = other.failed()
        && (other.result == stuck.result || other.errors.is_some() && other.errors == stuck.errors);
    let is_firm = stuck.purpose > Purpose::Run
        || stuck.errors.is_some()
        || !stuck.failed() && stuck.outcome != Outcome::Unknown;
    let weighs = match other.purpose {
        Purpose::Check => true,
        Purpose::Trial | Purpose::Run | Purpose::Chore => !is_firm,
        _ => false,
    };
    weighs && !is_same_failure
}
