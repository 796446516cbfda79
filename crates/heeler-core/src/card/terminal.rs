//! The card of a run that has ended or paused.

use super::{Card, Look, Tone, budget, if_any, inspect_command, last_log, rehearsal_mark};
use crate::run::{Counts, PhaseView, RunState, RunView};
use crate::usage::UsageView;

impl Card {
    pub fn terminal(run: &RunView, look: &Look) -> Self {
        let (glyph, outcome, tone) = outcome(run);
        let after = format!(" {outcome}{} · {}", rehearsal_mark(run), run.elapsed_ms);
        let mut body = Vec::new();
        body.extend(run.reason.as_ref().map(|reason| look.line("  ", reason, "")));
        body.extend(run.phases.iter().map(|phase| phase_line(phase, run, look)));
        body.extend(look.facts(requests(&run.counts)));
        body.extend(look.facts(spending(&run.usage).chain(budget(run))));
        body.extend(run.models.iter().map(|model| look.line("  on ", model, "")));
        body.extend(run.apply.iter().map(|it| look.line("  ", super::apply::standing(it), "")));
        body.extend(last_log(run, look));
        body.push(inspect_command(run));
        Self { title: look.line(glyph, &run.name, &after), body, tone }
    }
}

fn outcome(run: &RunView) -> (&'static str, String, Tone) {
    let Counts { failed, dropped, denied, .. } = run.counts;
    match run.state {
        RunState::Finished if failed > 0 => {
            ("⚠ ", format!("finished, {failed} failed"), Tone::Warning)
        }
        RunState::Finished if dropped > 0 || denied > 0 => ("⚠ ", "finished".into(), Tone::Warning),
        RunState::Finished => ("✓ ", "finished".into(), Tone::Success),
        RunState::Failed => ("✗ ", "failed".into(), Tone::Error),
        RunState::Cancelled => ("■ ", "cancelled".into(), Tone::Warning),
        RunState::Paused => ("‖ ", "paused".into(), Tone::Warning),
        RunState::Working | RunState::Waiting | RunState::Running => {
            ("▶ ", "goes on".into(), Tone::Info)
        }
    }
}

fn phase_line(phase: &PhaseView, run: &RunView, look: &Look) -> String {
    if !phase.reached {
        return look.line("  ○ ", &phase.title, " · not reached");
    }
    let Counts { total, answered, failed, .. } = phase.counts;
    let stopped_here = run.state != RunState::Finished && run.phase.as_ref() == Some(&phase.title);
    let glyph = if failed > 0 || (stopped_here && run.state == RunState::Failed) {
        "  ✗ "
    } else if stopped_here || answered < total {
        "  ‖ "
    } else {
        "  ✓ "
    };
    let count = if total > 0 { format!(" {answered}/{total}") } else { String::new() };
    look.line(glyph, &phase.title, &count)
}

fn requests(counts: &Counts) -> impl Iterator<Item = String> {
    let others = [
        ("failed", counts.failed),
        ("recovered", counts.recovered),
        ("replayed", counts.replayed),
        ("dropped", counts.dropped),
        ("denied", counts.denied),
    ];
    std::iter::once(format!("answered {}/{}", counts.answered, counts.total))
        .chain(others.into_iter().filter_map(|(word, count)| if_any(word, count)))
}

/// The tokens, then the cost if there is one; an estimate starts with `~`.
pub fn spending(usage: &UsageView) -> impl Iterator<Item = String> + use<> {
    let tokens = match usage.tokens {
        0..10_000 => format!("{} tokens", usage.tokens),
        10_000..1_000_000 => format!("{}k tokens", usage.tokens / 1000),
        _ => format!("{:.1}M tokens", usage.tokens as f64 / 1e6),
    };
    let about = if usage.estimated { "~" } else { "" };
    std::iter::once(tokens).chain(usage.cost_usd.map(|cost| format!("{about}{cost}")))
}
