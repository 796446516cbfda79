use std::path::{Path, PathBuf};

use clap::Args;
use heeler_agents::trace::{self, Event};
use heeler_core::oversight::{Fact, Replay, Replayed, Tuning};
use heeler_core::text::Secrets;
use heeler_core::time::Millis;
use heeler_home::Home;
use serde::Serialize;

use crate::client::environment;
use crate::error::Result;
use crate::flags::duration;
use crate::ui::Ui;

/// Run the oversight rules over recorded sessions, on a simulated clock
#[derive(Args)]
#[command(after_help = "Example:\n  heeler replay session.jsonl --then-idle 2h")]
pub struct ReplayArgs {
    /// A trace or an agent's own transcript, plain or gzipped
    #[arg(required = true, value_name = "TRACE")]
    traces: Vec<PathBuf>,
    /// Then leave each session in mid-turn for this long, such as 30m or 2h
    #[arg(long, value_name = "TIME", value_parser = duration)]
    then_idle: Option<Millis>,
}

#[derive(Serialize)]
struct Outcome {
    trace: String,
    notices: Vec<Replayed>,
    /// Records that were cut, too long or unknown.
    skipped: u64,
}

pub fn cmd_replay(ui: &Ui, args: ReplayArgs) -> Result {
    let tuning = Home::find().ok().map(|home| heeler_daemon::tuning(&home)).transpose()?;
    let tuning = tuning.unwrap_or_default();
    let outcomes = args.traces.iter().map(|path| replay(path, &tuning, args.then_idle));
    let outcomes = outcomes.collect::<Result<Vec<_>>>()?;
    for Outcome { trace, skipped, .. } in outcomes.iter().filter(|it| it.skipped > 0) {
        ui.warn(&format!("{trace}: cut or unknown records skipped: {skipped}"))?;
    }
    ui.output(&outcomes, || outcomes.iter().map(describe).collect())
}

fn replay(path: &Path, tuning: &Tuning, then_idle: Option<Millis>) -> Result<Outcome> {
    let mut trace = trace::read(path)?;
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let mut replay = Replay::new(&name, tuning, Secrets::of(&environment()));
    for entry in &mut trace {
        let fact = match entry.event {
            Event::Prompt(_) => Fact::Prompted,
            Event::Step(step) => Fact::Step(step),
            Event::TurnEnded(message) => Fact::TurnEnded(Some(message)),
        };
        replay.observe(entry.index, entry.time, fact);
    }
    then_idle.into_iter().for_each(|length| replay.idle(length.into()));
    let (notices, skipped) = (replay.into_notices(), trace.skipped());
    Ok(Outcome { trace: path.to_string_lossy().into(), notices, skipped })
}

fn describe(outcome: &Outcome) -> String {
    let notices = outcome.notices.iter().map(|Replayed { category, step, title, body }| {
        format!("  step {step}, {category}: {title}\n    {}\n", body.replace('\n', "\n    "))
    });
    format!("{}\n{}", outcome.trace, notices.collect::<String>())
}
