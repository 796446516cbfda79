//! The card of a run that is under way.

use super::{Card, Look, Tone, budget, if_any, last_log, progress, rehearsal_mark};
use crate::run::{RunView, WorkingView};
use crate::script::Items;

const WORKING_SHOWN: usize = 4;

impl Card {
    pub fn heartbeat(run: &RunView, look: &Look) -> Self {
        let mut body = Vec::new();
        body.extend(run.phase.as_ref().map(|phase| look.line("└ ", phase, &phase_number(run))));
        let shown = shown(&run.working);
        for (index, request) in shown.iter().enumerate() {
            let branch = if index + 1 == shown.len() { "  └ ⟳ " } else { "  ├ ⟳ " };
            let runner = request.runner.as_ref().map(|runner| format!("{runner}: "));
            let label = runner.unwrap_or_default() + &request.label;
            body.push(look.line(branch, &label, &activity(request)));
        }
        let unseen = run.counts.working.saturating_sub(shown.len() as u32);
        body.extend(look.facts(progress(&run.counts).chain(if_any("also working", unseen))));
        body.extend(look.facts(outlook(run)));
        body.extend(run.reason.as_ref().map(|reason| look.line("⚠ ", reason, "")));
        body.extend(last_log(run, look));
        Self { title: look.line("▶ ", &run.name, &clock(run)), body, tone: Tone::Info }
    }
}

/// A heartbeat as one uncut line, for a log.
pub fn progress_line(run: &RunView, look: &Look) -> String {
    let phase = run.phase.as_ref().map(|phase| look.free(phase) + &phase_number(run));
    let idle = run.working.iter().filter(|request| request.idle).count() as u32;
    let facts: Vec<_> = std::iter::once(format!("▶ {}{}", look.free(&run.name), clock(run)))
        .chain(phase)
        .chain([format!("working {}", run.counts.working)])
        .chain(if_any("⚠idle", idle))
        .chain(progress(&run.counts))
        .chain(outlook(run))
        .chain(run.reason.as_ref().map(|reason| look.free(reason)))
        .collect();
    look.spell(&facts.join(" · "))
}

fn clock(run: &RunView) -> String {
    format!("{} · {}", rehearsal_mark(run), run.elapsed_ms)
}

fn phase_number(run: &RunView) -> String {
    let index = run.phases.iter().position(|phase| Some(&phase.title) == run.phase.as_ref());
    index.map(|index| format!(" ({}/{})", index + 1, run.phases.len())).unwrap_or_default()
}

/// Oldest first, where an idle request displaces an active one.
fn shown(working: &[WorkingView]) -> Vec<&WorkingView> {
    let mut shown: Vec<_> = working.iter().enumerate().collect();
    shown.sort_by_key(|(_, request)| !request.idle);
    shown.truncate(WORKING_SHOWN);
    shown.sort_by_key(|&(age, _)| age);
    shown.into_iter().map(|(_, request)| request).collect()
}

fn activity(request: &WorkingView) -> String {
    let mark = match request {
        WorkingView { idle: true, .. } => " · ⚠idle",
        WorkingView { asking: true, .. } => " · asks",
        _ => "",
    };
    format!(" {}{mark}", request.elapsed_ms)
}

fn outlook(run: &RunView) -> impl Iterator<Item = String> {
    let Items { total, done, failed, stage } = run.items;
    let failed = if failed > 0 { format!(" ({failed} failed)") } else { String::new() };
    let items = (total > 0).then(|| format!("items {done}/{total}{failed}"));
    let stage = stage.filter(|&(_, stages)| stages > 1);
    let stage = stage.map(|(stage, stages)| format!("stage {stage}/{stages}"));
    [items, stage, budget(run), if_any("asks", run.open_asks)].into_iter().flatten()
}
