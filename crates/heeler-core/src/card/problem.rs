//! The card of something that went wrong while a run goes on.

use super::{Card, Look, Tone, inspect_command, progress, rehearsal_mark, spending};
use crate::run::{FailureLine, RunView};
use crate::time::{Millis, Time};

#[derive(Debug, Clone, PartialEq)]
pub enum Problem {
    /// This many requests of one phase failed; the rest is about the newest.
    Failed {
        requests: usize,
        newest: FailureLine,
        cause: String,
    },
    Stalled(Millis),
    /// This percentage of a cap is spent.
    Budget(u32),
    /// Most of the time cap is used up.
    TimeCap,
}

impl Card {
    pub fn problem(problem: &Problem, run: &RunView, now: Time, look: &Look) -> Self {
        let mark = rehearsal_mark(run);
        let (mut card, phase) = match problem {
            Problem::Failed { requests, newest, cause } => {
                (failed(*requests, newest, cause, now, &mark, look), &newest.phase)
            }
            Problem::Stalled(length) => {
                let idle = run.working.iter().filter(|request| request.idle).count();
                let title = look.line("⚠ ", &run.name, &format!(" stalled{mark}"));
                let mut body =
                    look.facts([format!("no progress for {length}"), format!("idle {idle}")]);
                body.extend(run.reason.as_ref().map(|reason| look.line("  ", reason, "")));
                (Self { title, body, tone: Tone::Warning }, &run.phase)
            }
            Problem::TimeCap => {
                let title = look.line("⚠ ", &run.name, &format!(" · time at 80%{mark}"));
                let used = run.caps.time.map(|cap| format!("{} of {cap}", run.elapsed_ms));
                (Self { title, body: look.facts(used), tone: Tone::Warning }, &run.phase)
            }
            Problem::Budget(share) => {
                let (glyph, told, tone) = match share {
                    100.. => ("✗ ", "spent".into(), Tone::Error),
                    _ => ("⚠ ", format!("at {share}%"), Tone::Warning),
                };
                let title = look.line(glyph, &run.name, &format!(" · budget {told}{mark}"));
                (Self { title, body: look.facts(spending(&run.usage)), tone }, &run.phase)
            }
        };
        let phase = run.phases.iter().find(|it| Some(&it.title) == phase.as_ref());
        card.body.extend(look.facts(progress(phase.map_or(&run.counts, |phase| &phase.counts))));
        card.body.push(inspect_command(run));
        card
    }
}

fn failed(
    requests: usize,
    newest: &FailureLine,
    cause: &str,
    now: Time,
    mark: &str,
    look: &Look,
) -> Card {
    let (glyph, tone) = match newest.retry_at {
        Some(_) => ("⚠ ", Tone::Warning),
        None => ("✗ ", Tone::Error),
    };
    let title = match (requests, &newest.phase) {
        (1, _) => look.line(glyph, &newest.label, &format!(" failed{mark}")),
        (_, Some(phase)) => look.line(&format!("{glyph}{requests} failed in "), phase, mark),
        (_, None) => look.spell(&format!("{glyph}{requests} failed{mark}")),
    };
    let attempt = format!("attempt {}/{}", newest.attempt, newest.attempts_allowed);
    let retry = match newest.retry_at {
        Some(at) if at > now => format!("retry in {}", Millis(at.0 - now.0 + 999)),
        Some(_) => "retried".into(),
        None => "no retry".into(),
    };
    let mut body = vec![look.line("  ", cause, "")];
    body.extend(look.facts([attempt, retry]));
    Card { title, body, tone }
}
