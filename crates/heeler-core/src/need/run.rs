//! Which runs at rest need a person.

use std::time::Duration;

use super::{Action, Happening, Need};
use crate::api::Limits;
use crate::card::Tone;
use crate::notice::{Category, Subject};
use crate::run::{RunState, RunView};
use crate::text;
use crate::time::{Millis, Time};
use crate::usage::{Caps, Usd};

/// A failure that nobody has dealt with by then is history.
const FAILURE_LASTS: Duration = Duration::from_hours(24);

pub(super) fn need(run: &RunView, others: &[RunView], now: Time) -> Option<Need> {
    let since = run.rested_at?;
    let is_redone = || {
        (others.iter()).any(|it| {
            it.started_at > since && (&it.name, &it.directory) == (&run.name, &run.directory)
        })
    };
    let (category, tone, actions) = match run.state {
        RunState::Paused if run.paused_by.is_none() => match raised(run) {
            Some(limits) => {
                (Category::Budget, Tone::Error, vec![Action::RaiseCap(limits), Action::Cancel])
            }
            None => (Category::Stuck, Tone::Warning, vec![Action::Resume, Action::Cancel]),
        },
        RunState::Failed if now.since(since) < FAILURE_LASTS && !is_redone() => {
            (Category::Failed, Tone::Error, vec![Action::Resume])
        }
        _ => return None,
    };
    Some(Need {
        subject: Subject::Run(run.id),
        category,
        tone,
        title: happening(run)?.title,
        evidence: text::plain(run.reason.as_deref().unwrap_or_default()),
        since,
        ask: None,
        run: Some(run.id),
        session: None,
        actions,
    })
}

pub(super) fn happening(run: &RunView) -> Option<Happening> {
    let (tone, outcome) = match run.state {
        RunState::Finished if run.counts.failed == 0 => (Tone::Success, "finished"),
        RunState::Finished => (Tone::Warning, "finished with failures"),
        RunState::Failed => (Tone::Error, "failed"),
        RunState::Cancelled => (Tone::Warning, "was cancelled"),
        _ => (Tone::Warning, "is paused"),
    };
    let (name, counts) = (text::flatten(&run.name), run.counts);
    let title = format!("{name} {outcome}: {} of {} answered", counts.answered, counts.total);
    Some(Happening { subject: Subject::Run(run.id), tone, title, at: run.rested_at? })
}

/// Twice what has been used of each limit that is spent, if any is.
fn raised(run: &RunView) -> Option<Limits> {
    let twice = |cap: Option<u64>, used: u64| {
        cap.filter(|cap| used >= *cap).map(|_| used.saturating_mul(2))
    };
    let cost = run.usage.cost_usd.unwrap_or_default();
    let caps = Caps {
        cost: twice(run.caps.cost.map(|cap| cap.0), cost.0).map(Usd),
        tokens: twice(run.caps.tokens, run.usage.tokens),
        time: twice(run.caps.time.map(|cap| cap.0), run.elapsed_ms.0).map(Millis),
    };
    let max_agents = (run.counts.total >= run.max_agents).then(|| run.counts.total * 2);
    Some(Limits { caps, max_agents, concurrency: None }).filter(|it| *it != Limits::default())
}
