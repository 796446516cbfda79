use clap::Args;
use heeler_core::text::counted;
use heeler_core::time::Millis;
use heeler_core::upkeep::{Sweep, SweepView};

use crate::client::Client;
use crate::error::{Exit, Result};
use crate::flags::duration;
use crate::ui::{self, Ui};

const MOST_NAMED: usize = 10;

/// Free space: delete what ended work has left, once it is past its retention
///
/// Unfinished and unapplied work is never touched. The daemon does the same by itself, daily.
#[derive(Args)]
#[command(after_help = "Examples:\n  heeler gc --dry-run\n  heeler gc --older-than 7d")]
pub struct GcArgs {
    /// Only say what would go
    #[arg(long)]
    dry_run: bool,
    /// Delete transcripts, commits and notices of this age, such as 7d, whatever the config says
    #[arg(long, value_name = "TIME", value_parser = duration)]
    older_than: Option<Millis>,
    /// Also delete the runs and sessions of that age themselves, with their results
    #[arg(long, requires = "older_than")]
    forget: bool,
}

pub async fn cmd_gc(ui: &Ui, client: &Client, args: GcArgs) -> Result {
    let GcArgs { dry_run, older_than, forget } = args;
    let swept = client.insist(&Sweep { dry_run, older_than, forget }).await?;
    ui.output(&swept, || describe(&swept))?;
    swept.problems.iter().try_for_each(|problem| ui.warn(problem))?;
    if swept.problems.is_empty() { Ok(()) } else { Err(Exit::Failed.into()) }
}

fn describe(swept: &SweepView) -> String {
    let kinds = [
        (swept.transcripts, "transcript", "transcripts"),
        (swept.commits, "set of commits and worktrees", "sets of commits and worktrees"),
        (swept.strays, "stray file or folder", "stray files or folders"),
        (swept.notices, "notice", "notices"),
        (swept.forgotten, "whole run or session", "whole runs or sessions"),
    ];
    let some = kinds.into_iter().filter(|(count, ..)| *count > 0);
    let gone: Vec<_> = some.map(|(count, one, many)| counted(count, one, many)).collect();
    let verb = if swept.dry_run { "Would free" } else { "Freed" };
    let mut lines = vec![match gone.is_empty() {
        true => "Nothing is past its retention".into(),
        false => format!("{verb} {}: {}", ui::size(swept.freed_bytes), gone.join(", ")),
    }];
    let named = swept.kept.iter().take(MOST_NAMED);
    lines.extend(named.map(|(id, why)| format!("Kept {id}: {}", ui::word(why))));
    if swept.kept.len() > MOST_NAMED {
        lines.push(format!("Kept {} more, which --json lists", swept.kept.len() - MOST_NAMED));
    }
    lines.join("\n")
}
