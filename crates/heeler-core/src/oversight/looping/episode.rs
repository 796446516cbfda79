//! A loop that has been told, and what it takes to be over.

use serde::{Deserialize, Serialize};

use super::rules::Proof;
use super::{Gist, History, LoopKind};
use crate::oversight::diagnostic::{Outcome, Purpose};

/// How many steps in a row must bring something new to end a loop that is not about one command.
const FRESH_STEPS: usize = 4;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Episode {
    /// One command keeps its result, or `wanders` among a few. To read or edit does not end that.
    Command {
        stuck: Gist,
        wanders: bool,
    },
    Steps {
        fresh_in_a_row: usize,
    },
}

impl Episode {
    pub fn of(proof: &Proof) -> Self {
        let newest = proof.gists[0];
        let is_about_one = matches!(proof.kind, LoopKind::SameError | LoopKind::TimeOuts)
            || proof.gists.iter().all(|it| it.action == newest.action);
        if newest.purpose.is_run() && is_about_one {
            let wanders = matches!(proof.kind, LoopKind::BackAndForth | LoopKind::NoEffect);
            Self::Command { stuck: newest.clone(), wanders }
        } else {
            Self::Steps { fresh_in_a_row: 0 }
        }
    }

    /// Takes in the newest step.
    pub fn ends_with(&mut self, history: &History) -> bool {
        let mut earlier = history.all();
        let Some(newest) = earlier.next() else { return false };
        match self {
            Self::Command { stuck, wanders } if newest.action == stuck.action => {
                let is_known = *wanders && !newest.passed() && earlier.any(|it| it.repeats(newest));
                !(newest.repeats(stuck) || newest.fails_like(stuck) || is_known)
            }
            Self::Command { stuck, .. } => {
                let is_first = !earlier.any(|it| it.action == newest.action);
                is_first && weighs_against(stuck, newest) && !newest.fails_like(stuck)
            }
            Self::Steps { fresh_in_a_row } => {
                let turns_page = newest.source.is_some()
                    && earlier.next().is_some_and(|it| it.source == newest.source);
                let is_refused = newest.failed() && !newest.purpose.is_run();
                let is_fresh = !(newest.stale || turns_page || is_refused);
                *fresh_in_a_row = if is_fresh { *fresh_in_a_row + 1 } else { 0 };
                *fresh_in_a_row >= FRESH_STEPS || is_fresh && newest.passed()
            }
        }
    }
}

/// Whether the result of another command says that the agent has moved on. Beside a check or a
/// script that it is debugging, any command but a check is a probe.
fn weighs_against(stuck: &Gist, other: &Gist) -> bool {
    let is_debugged =
        stuck.purpose != Purpose::Run || stuck.errors.is_some() || stuck.outcome == Outcome::Done;
    match other.purpose {
        Purpose::Check => true,
        Purpose::Trial | Purpose::Run | Purpose::Chore => !is_debugged,
        _ => false,
    }
}
