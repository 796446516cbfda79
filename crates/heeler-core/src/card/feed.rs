//! When a run's cards are due.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use super::{Card, Look, Problem};
use crate::api::RunUpdate;
use crate::id::RequestId;
use crate::run::{FailureLine, LineKind, RunView};
use crate::time::{Millis, Time};

const TIME_STEP_MS: u64 = 30_000;
const HEARTBEAT_EVERY: Duration = Duration::from_secs(75);
const GATHER_FOR: Duration = Duration::from_secs(30);

/// Follows one run for one display.
#[derive(Default)]
pub struct Feed {
    /// The last heartbeat, with its times in steps, and when it was due.
    heartbeat: Option<(Card, Time)>,
    /// Each phase that has had a failure, with the later ones that are not yet shown.
    failures: BTreeMap<Option<String>, Option<Gathered>>,
    stalled: bool,
}

struct Gathered {
    since: Time,
    requests: BTreeSet<RequestId>,
    newest: FailureLine,
    cause: String,
}

impl Feed {
    /// A `true` counts as that heartbeat shown.
    pub fn heartbeat_due(&mut self, run: &RunView, now: Time, look: &Look) -> bool {
        let card = Card::heartbeat(&in_steps(run), look);
        let due = (self.heartbeat.as_ref())
            .is_none_or(|(shown, at)| *shown != card || now.since(*at) >= HEARTBEAT_EVERY);
        if due {
            self.heartbeat = Some((card, now));
        }
        due
    }

    /// The problems to show now. Takes every update, in order.
    pub fn problems(&mut self, update: &RunUpdate, now: Time) -> Vec<Problem> {
        let mut problems = Vec::new();
        for line in &update.lines {
            match &line.kind {
                LineKind::Failure(failure) => {
                    problems.extend(self.gather(failure, &line.text, now))
                }
                LineKind::Budget(share) => problems.push(Problem::Budget(*share)),
                LineKind::TimeCap => problems.push(Problem::TimeCap),
                _ => {}
            }
        }
        let ended = update.run.state.is_at_rest();
        let ripe = |gathered: &mut Gathered| ended || now.since(gathered.since) >= GATHER_FOR;
        let gathered = self.failures.values_mut().filter_map(|waiting| waiting.take_if(ripe));
        problems.extend(gathered.map(|Gathered { requests, newest, cause, .. }| Problem::Failed {
            requests: requests.len(),
            newest,
            cause,
        }));
        problems.extend(update.run.stalled_ms.filter(|_| !self.stalled).map(Problem::Stalled));
        self.stalled = update.run.stalled_ms.is_some();
        problems
    }

    /// Gives back only the first failure of a phase.
    fn gather(&mut self, failure: &FailureLine, cause: &str, now: Time) -> Option<Problem> {
        let (newest, cause) = (failure.clone(), cause.to_owned());
        let Some(waiting) = self.failures.get_mut(&failure.phase) else {
            self.failures.insert(failure.phase.clone(), None);
            return Some(Problem::Failed { requests: 1, newest, cause });
        };
        let (since, mut requests) =
            waiting.take().map_or((now, BTreeSet::new()), |it| (it.since, it.requests));
        requests.insert(failure.request);
        *waiting = Some(Gathered { since, requests, newest, cause });
        None
    }
}

fn in_steps(run: &RunView) -> RunView {
    let round = |time: &mut Millis| time.0 -= time.0 % TIME_STEP_MS;
    let mut run = run.clone();
    round(&mut run.elapsed_ms);
    run.working.iter_mut().for_each(|request| round(&mut request.elapsed_ms));
    run
}
