use clap::Args;

use crate::client::Client;
use crate::doctor::{self, Check, State};
use crate::error::{Exit, Result};
use crate::ui::Ui;

/// Check agents, git, hooks, channels, store, disk and service, and say how to fix each
///
/// No model is called, and nothing is sent to a channel. Exits with 1 if a check fails.
#[derive(Args)]
#[command(after_help = "Examples:\n  heeler doctor\n  heeler doctor --json")]
pub struct DoctorArgs {}

pub async fn cmd_doctor(ui: &Ui, client: &Client, _: DoctorArgs) -> Result {
    ui.draw(None, &["Checking...".into()])?;
    let mut checks = doctor::examine(client).await;
    ui.erase()?;
    checks.iter_mut().for_each(|check| check.detail = ui.mask(&check.detail));
    ui.output(&checks, || checks.iter().map(|check| lines(ui, check)).collect())?;
    let fails = checks.iter().any(|check| check.state == State::Failed);
    if fails { Err(Exit::Failed.into()) } else { Ok(()) }
}

fn lines(ui: &Ui, Check { name, state, detail, fix }: &Check) -> String {
    let look = ui.look_out();
    let mark = look.spell(match state {
        State::Ok => "✓",
        State::Off => "○",
        State::Warning => "⚠",
        State::Failed => "✗",
    });
    let fix = fix.as_ref().map(|fix| format!("    {} {fix}\n", look.spell("»")));
    format!("{mark} {name}: {}\n{}", look.free(detail), fix.unwrap_or_default())
}
