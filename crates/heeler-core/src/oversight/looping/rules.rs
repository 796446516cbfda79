//! The ways in which attempts bring nothing. Each rule looks back from the newest attempt.

use schemars::JsonSchema;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};

use super::{Attempt, History, LoopKind};
use crate::oversight::diagnostic::{Outcome, Purpose};

/// The longest cycle that is recognised as one. A longer one is still stale.
const LONGEST_CYCLE: usize = 8;
/// How many attempts make "lately".
const LATELY: usize = 12;
/// The history could not hold enough attempts for a larger one.
const LARGEST_THRESHOLD: usize = 32;

/// How many it takes. Three failures that are alike in every way are a loop; the less alike the
/// attempts are, the more of them are needed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Thresholds {
    /// Runs of one command with the same failure.
    #[serde(deserialize_with = "count::<_, LARGEST_THRESHOLD>")]
    pub same_failures: usize,
    /// Runs with the same errors while lines move or other output changes, or runs of different
    /// commands with the same failure.
    #[serde(deserialize_with = "count::<_, LARGEST_THRESHOLD>")]
    pub like_failures: usize,
    /// Time-outs in a row of one command. Those of different commands take two more.
    #[serde(deserialize_with = "count::<_, LARGEST_THRESHOLD>")]
    pub time_outs: usize,
    /// Edits in a row that failed, or tool calls in a row that were refused.
    #[serde(deserialize_with = "count::<_, LARGEST_THRESHOLD>")]
    pub refusals: usize,
    /// Rounds of one cycle.
    #[serde(deserialize_with = "count::<_, LARGEST_THRESHOLD>")]
    pub rounds: usize,
    /// Times that one edit is made.
    #[serde(deserialize_with = "count::<_, LARGEST_THRESHOLD>")]
    pub same_edits: usize,
    /// Times that a command gives a result which it gave before.
    #[serde(deserialize_with = "count::<_, LARGEST_THRESHOLD>")]
    pub known_results: usize,
    /// Stale attempts among the last twelve.
    #[serde(deserialize_with = "count::<_, LATELY>")]
    pub stale_steps: usize,
    /// Pages in a row of one file or listing.
    #[serde(deserialize_with = "count::<_, LARGEST_THRESHOLD>")]
    pub pages: usize,
}

fn count<'de, D: Deserializer<'de>, const MOST: usize>(from: D) -> Result<usize, D::Error> {
    let given = i64::deserialize(from)?;
    let fitting = usize::try_from(given).ok().filter(|count| (2..=MOST).contains(count));
    fitting.ok_or_else(|| D::Error::custom(format!("this threshold is 2 to {MOST}, not {given}")))
}

impl Default for Thresholds {
    fn default() -> Self {
        Self {
            same_failures: 3,
            like_failures: 6,
            time_outs: 3,
            refusals: 6,
            rounds: 3,
            same_edits: 3,
            known_results: 5,
            stale_steps: 9,
            pages: 12,
        }
    }
}

/// A loop, with the attempts that show it, newest first.
pub struct Stall<'a> {
    pub kind: LoopKind,
    pub attempts: Vec<&'a Attempt>,
}

struct Rules<'a> {
    history: &'a History,
    newest: &'a Attempt,
    needs: &'a Thresholds,
}

pub fn find<'a>(history: &'a History, needs: &'a Thresholds) -> Option<Stall<'a>> {
    let rules = Rules { history, newest: history.all().next()?, needs };
    let of_failures = || {
        (rules.time_outs())
            .or_else(|| rules.same_failure())
            .or_else(|| rules.like_failures())
            .or_else(|| rules.failed_edits())
            .or_else(|| rules.refusals())
    };
    (rules.newest.failed().then(of_failures).flatten())
        .or_else(|| rules.cycle())
        .or_else(|| rules.same_edit())
        .or_else(|| rules.known_results())
        .or_else(|| rules.stale_steps())
        .or_else(|| rules.paging())
}

fn at_least<'a>(
    needed: usize,
    kind: LoopKind,
    attempts: impl Iterator<Item = &'a Attempt> + Clone,
) -> Option<Stall<'a>> {
    (attempts.clone().count() >= needed).then(|| Stall { kind, attempts: attempts.collect() })
}

impl<'a> Rules<'a> {
    fn runs(&self) -> impl Iterator<Item = &'a Attempt> + Clone {
        let is_run = self.newest.purpose.is_run();
        self.history.all().take_while(move |_| is_run).filter(|it| it.purpose.is_run())
    }

    /// The attempts with the newest one's action. Only for a run do the old ones count.
    fn tries(&self) -> impl Iterator<Item = &'a Attempt> + Clone {
        let reach = if self.newest.purpose.is_run() { usize::MAX } else { LATELY };
        self.history.all().take(reach).filter(|it| it.action == self.newest.action)
    }

    fn time_outs(&self) -> Option<Stall<'a>> {
        let timed_out = |it: &&Attempt| it.outcome == Outcome::TimedOut;
        let (needed, kind) = (self.needs.time_outs, LoopKind::TimeOuts);
        at_least(needed, kind, self.tries().take_while(timed_out))
            .or_else(|| at_least(needed + 2, kind, self.runs().take_while(timed_out)))
    }

    fn same_failure(&self) -> Option<Stall<'a>> {
        let same = |it: &&Attempt| it.repeats(self.newest);
        let (needed, kind) = (self.needs.same_failures, LoopKind::SameError);
        // A search that finds nothing or a process that is not there is often the hoped-for answer.
        if self.newest.silent && !self.newest.purpose.is_run() {
            return at_least(needed, kind, self.history.recent().take_while(same));
        }
        at_least(needed, kind, self.tries().take_while(same))
    }

    fn like_failures(&self) -> Option<Stall<'a>> {
        let (needed, kind) = (self.needs.like_failures, LoopKind::SameError);
        let alike = |it: &&Attempt| it.errors.is_some() && it.errors == self.newest.errors;
        let same = |it: &&Attempt| it.failed() && !it.silent && it.result == self.newest.result;
        at_least(needed, kind, self.tries().take_while(alike))
            .or_else(|| at_least(needed, kind, self.runs().take_while(same)))
    }

    fn failed_edits(&self) -> Option<Stall<'a>> {
        let since_change = self.history.recent().take_while(|it| !it.edits);
        let edits = since_change.filter(|it| it.purpose == Purpose::Edit && self.is_retry(it));
        at_least(self.needs.refusals, LoopKind::FailedEdits, edits)
            .filter(|_| self.newest.purpose == Purpose::Edit)
    }

    fn refusals(&self) -> Option<Stall<'a>> {
        let refused = |it: &&Attempt| it.failed() && !it.in_shell && !it.purpose.is_run();
        let calls = self.history.recent().take_while(refused).filter(|it| self.is_retry(it));
        at_least(self.needs.refusals, LoopKind::Refusals, calls)
    }

    /// Calls on different files are often sent together, before any of them has failed.
    fn is_retry(&self, attempt: &Attempt) -> bool {
        attempt.file.zip(self.newest.file).is_none_or(|(file, newest)| file == newest)
    }

    fn cycle(&self) -> Option<Stall<'a>> {
        let recent = self.history.recent();
        (1..=LONGEST_CYCLE).find_map(|length| {
            let pairs = recent.clone().zip(recent.clone().skip(length));
            let span = length + pairs.take_while(|(it, earlier)| it.repeats(earlier)).count();
            let (kind, rounds) = match length {
                1 => (LoopKind::Repeat, self.repeats_needed()),
                _ => (LoopKind::Cycle, self.needs.rounds),
            };
            // Runs that repeat may each have come with a new edit.
            let is_loop = span >= rounds * length && recent.clone().take(length).all(|it| it.stale);
            is_loop.then(|| Stall { kind, attempts: recent.clone().take(span).collect() })
        })
    }

    /// With no status it may be a failure, and a pass may be repeated to see whether it is flaky.
    fn repeats_needed(&self) -> usize {
        match self.newest.outcome {
            Outcome::Unknown if self.newest.purpose.is_run() => self.needs.same_failures,
            Outcome::Passed => self.needs.rounds * 2,
            _ => self.needs.rounds + 1,
        }
    }

    /// An edit can only be made again if it was undone, or never took.
    fn same_edit(&self) -> Option<Stall<'a>> {
        if self.newest.purpose != Purpose::Edit || self.newest.failed() {
            return None;
        }
        let edits = self.history.recent().filter(|it| it.action == self.newest.action && it.edits);
        let stall = at_least(self.needs.same_edits, LoopKind::BackAndForth, edits)?;
        let (stale, fresh) = self.tally_since(stall.attempts.last()?, |_| true);
        // Amid much new work it is a routine, such as taking debug output out again.
        (stale * stall.attempts.len() > fresh).then_some(stall)
    }

    fn known_results(&self) -> Option<Stall<'a>> {
        let observes = self.newest.purpose.is_run() || self.newest.purpose == Purpose::Look;
        if !observes || self.newest.silent {
            return None;
        }
        let tries = self.tries().take_while(|it| !it.passed()).take(LATELY);
        let is_known = |(age, it): (usize, &Attempt)| {
            tries.clone().skip(age + 1).any(|earlier| earlier.repeats(it))
        };
        let mut known = tries.clone().enumerate().map(is_known);
        if !known.next()? || 1 + known.filter(|&it| it).count() < self.needs.known_results {
            return None;
        }
        let attempts: Vec<_> = tries.collect();
        // A step that prepares for another is the same each time, while that other one moves on.
        let is_other_run = |it: &Attempt| it.purpose.is_run() && it.action != self.newest.action;
        let (_, news) = self.tally_since(attempts.last()?, is_other_run);
        let alternates = attempts.windows(2).take(3).all(|pair| !pair[0].repeats(pair[1]));
        let kind = if alternates { LoopKind::BackAndForth } else { LoopKind::NoEffect };
        (news + 1 < self.needs.known_results).then_some(Stall { kind, attempts })
    }

    fn stale_steps(&self) -> Option<Stall<'a>> {
        let stale = self.history.recent().take(LATELY).filter(|it| it.stale);
        let last_word = self.history.all().find(|it| it.purpose.is_run() || it.edits);
        let kind = match last_word {
            Some(run) if run.passed() => LoopKind::NotFinishing,
            _ => LoopKind::NothingNew,
        };
        at_least(self.needs.stale_steps, kind, stale).filter(|_| self.newest.stale)
    }

    /// To ask for chosen ranges is more likely to have an aim than to scroll on blindly.
    fn paging(&self) -> Option<Stall<'a>> {
        let source = self.newest.source?;
        let pages = self.history.recent().take_while(move |it| it.source == Some(source));
        let scrolls = pages.clone().take_while(|it| it.action == self.newest.action);
        at_least(self.needs.pages, LoopKind::Paging, scrolls)
            .or_else(|| at_least(self.needs.pages * 2, LoopKind::Paging, pages))
    }

    /// How many of the chosen attempts after `start` were stale, and how many were not.
    fn tally_since(&self, start: &Attempt, chosen: impl Fn(&Attempt) -> bool) -> (usize, usize) {
        let since = self.history.all().take_while(|it| !std::ptr::eq(*it, start));
        since.filter(|it| chosen(it)).fold((0, 0), |(stale, fresh), it| {
            (stale + usize::from(it.stale), fresh + usize::from(!it.stale))
        })
    }
}
