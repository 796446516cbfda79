//! The ways in which steps bring nothing. Each rule looks back from the newest step.

use schemars::JsonSchema;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};

use super::{Gist, History, LoopKind};
use crate::oversight::diagnostic::{Outcome, Purpose};

/// The longest cycle that is recognised as one. A longer one is still stale.
const LONGEST_CYCLE: usize = 8;
/// How many steps make "lately".
const LATELY: usize = 12;
/// The history could not hold enough steps for a larger one.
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

/// A loop, with the steps that show it, newest first.
pub struct Proof<'a> {
    pub kind: LoopKind,
    pub gists: Vec<&'a Gist>,
}

struct Lookback<'a> {
    history: &'a History,
    newest: &'a Gist,
    needs: &'a Thresholds,
}

pub fn find<'a>(history: &'a History, needs: &'a Thresholds) -> Option<Proof<'a>> {
    let lookback = Lookback { history, newest: history.all().next()?, needs };
    let of_failures = || {
        (lookback.time_outs())
            .or_else(|| lookback.same_failure())
            .or_else(|| lookback.like_failures())
            .or_else(|| lookback.failed_edits())
            .or_else(|| lookback.refusals())
    };
    (lookback.newest.failed().then(of_failures).flatten())
        .or_else(|| lookback.cycle())
        .or_else(|| lookback.same_edit())
        .or_else(|| lookback.known_results())
        .or_else(|| lookback.stale_steps())
        .or_else(|| lookback.paging())
}

fn at_least<'a>(
    needed: usize,
    kind: LoopKind,
    gists: impl Iterator<Item = &'a Gist> + Clone,
) -> Option<Proof<'a>> {
    (gists.clone().count() >= needed).then(|| Proof { kind, gists: gists.collect() })
}

impl<'a> Lookback<'a> {
    fn runs(&self) -> impl Iterator<Item = &'a Gist> + Clone {
        let is_run = self.newest.purpose.is_run();
        self.history.all().take_while(move |_| is_run).filter(|it| it.purpose.is_run())
    }

    /// The steps with the newest one's action. Only for a run do the old ones count.
    fn tries(&self) -> impl Iterator<Item = &'a Gist> + Clone {
        let reach = if self.newest.purpose.is_run() { usize::MAX } else { LATELY };
        self.history.all().take(reach).filter(|it| it.action == self.newest.action)
    }

    fn time_outs(&self) -> Option<Proof<'a>> {
        let timed_out = |it: &&Gist| it.outcome == Outcome::TimedOut;
        let (needed, kind) = (self.needs.time_outs, LoopKind::TimeOuts);
        at_least(needed, kind, self.tries().take_while(timed_out))
            .or_else(|| at_least(needed + 2, kind, self.runs().take_while(timed_out)))
    }

    fn same_failure(&self) -> Option<Proof<'a>> {
        let same = |it: &&Gist| it.repeats(self.newest);
        let (needed, kind) = (self.needs.same_failures, LoopKind::SameError);
        // A search that finds nothing or a process that is not there is often the hoped-for answer.
        if self.newest.silent && !self.newest.purpose.is_run() {
            return at_least(needed, kind, self.history.recent().take_while(same));
        }
        at_least(needed, kind, self.tries().take_while(same))
    }

    fn like_failures(&self) -> Option<Proof<'a>> {
        let (needed, kind) = (self.needs.like_failures, LoopKind::SameError);
        let alike = |it: &&Gist| it.errors.is_some() && it.errors == self.newest.errors;
        let same = |it: &&Gist| it.failed() && !it.silent && it.result == self.newest.result;
        at_least(needed, kind, self.tries().take_while(alike))
            .or_else(|| at_least(needed, kind, self.runs().take_while(same)))
    }

    fn failed_edits(&self) -> Option<Proof<'a>> {
        let since_change = self.history.recent().take_while(|it| !it.edits);
        let edits = since_change.filter(|it| it.purpose == Purpose::Edit && self.is_retry(it));
        at_least(self.needs.refusals, LoopKind::FailedEdits, edits)
            .filter(|_| self.newest.purpose == Purpose::Edit)
    }

    fn refusals(&self) -> Option<Proof<'a>> {
        let refused = |it: &&Gist| it.failed() && !it.in_shell && !it.purpose.is_run();
        let calls = self.history.recent().take_while(refused).filter(|it| self.is_retry(it));
        at_least(self.needs.refusals, LoopKind::Refusals, calls)
    }

    /// Calls on different files are often sent together, before any of them has failed.
    fn is_retry(&self, gist: &Gist) -> bool {
        gist.file.zip(self.newest.file).is_none_or(|(file, newest)| file == newest)
    }

    fn cycle(&self) -> Option<Proof<'a>> {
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
            is_loop.then(|| Proof { kind, gists: recent.clone().take(span).collect() })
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
    fn same_edit(&self) -> Option<Proof<'a>> {
        if self.newest.purpose != Purpose::Edit || self.newest.failed() {
            return None;
        }
        let edits = self.history.recent().filter(|it| it.action == self.newest.action && it.edits);
        let proof = at_least(self.needs.same_edits, LoopKind::BackAndForth, edits)?;
        let (stale, fresh) = self.tally_since(proof.gists.last()?, |_| true);
        // Amid much new work it is a routine, such as taking debug output out again.
        (stale * proof.gists.len() > fresh).then_some(proof)
    }

    fn known_results(&self) -> Option<Proof<'a>> {
        let observes = self.newest.purpose.is_run() || self.newest.purpose == Purpose::Look;
        if !observes || self.newest.silent {
            return None;
        }
        let tries = self.tries().take_while(|it| !it.passed()).take(LATELY);
        let is_known = |(age, it): (usize, &Gist)| {
            tries.clone().skip(age + 1).any(|earlier| earlier.repeats(it))
        };
        let mut known = tries.clone().enumerate().map(is_known);
        if !known.next()? || 1 + known.filter(|&it| it).count() < self.needs.known_results {
            return None;
        }
        let gists: Vec<_> = tries.collect();
        // A step that prepares for another is the same each time, while that other one moves on.
        let is_other_run = |it: &Gist| it.purpose.is_run() && it.action != self.newest.action;
        let (_, news) = self.tally_since(gists.last()?, is_other_run);
        let alternates = gists.windows(2).take(3).all(|pair| !pair[0].repeats(pair[1]));
        let kind = if alternates { LoopKind::BackAndForth } else { LoopKind::NoEffect };
        (news + 1 < self.needs.known_results).then_some(Proof { kind, gists })
    }

    fn stale_steps(&self) -> Option<Proof<'a>> {
        let stale = self.history.recent().take(LATELY).filter(|it| it.stale);
        let last_word = self.history.all().find(|it| it.purpose.is_run() || it.edits);
        let kind = match last_word {
            Some(run) if run.passed() => LoopKind::NotFinishing,
            _ => LoopKind::NothingNew,
        };
        at_least(self.needs.stale_steps, kind, stale).filter(|_| self.newest.stale)
    }

    /// To ask for chosen ranges is more likely to have an aim than to scroll on blindly.
    fn paging(&self) -> Option<Proof<'a>> {
        let source = self.newest.source?;
        let pages = self.history.recent().take_while(move |it| it.source == Some(source));
        let scrolls = pages.clone().take_while(|it| it.action == self.newest.action);
        at_least(self.needs.pages, LoopKind::Paging, scrolls)
            .or_else(|| at_least(self.needs.pages * 2, LoopKind::Paging, pages))
    }

    /// How many of the chosen steps after `start` were stale, and how many were not.
    fn tally_since(&self, start: &Gist, chosen: impl Fn(&Gist) -> bool) -> (usize, usize) {
        let since = self.history.all().take_while(|it| !std::ptr::eq(*it, start));
        since.filter(|it| chosen(it)).fold((0, 0), |(stale, fresh), it| {
            (stale + usize::from(it.stale), fresh + usize::from(!it.stale))
        })
    }
}
