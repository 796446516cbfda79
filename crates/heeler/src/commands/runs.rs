use clap::Args;
use heeler_core::api::ListRuns;
use heeler_core::run::RunView;

use crate::client::Client;
use crate::error::Result;
use crate::ui::{self, Ui};

/// List runs, newest first
#[derive(Args)]
#[command(after_help = "Example:\n  heeler runs --limit 5")]
pub struct RunsArgs {
    /// Only the newest N [default: 30, or all with --json]
    #[arg(long, short = 'n', value_name = "N")]
    limit: Option<u32>,
}

pub async fn cmd_runs(ui: &Ui, client: &Client, args: RunsArgs) -> Result {
    let runs = client.insist(&ListRuns { limit: args.limit.or((!ui.json).then_some(30)) }).await?;
    let empty = "No runs yet. Try `heeler demo`, or `heeler run SCRIPT`.";
    ui.list(&runs, empty, ["ID", "STATE", "ANSWERED", "AGENT", "STARTED", "BY", "NAME"], row)
}

fn row(run: &RunView) -> [String; 7] {
    [
        run.id.to_string(),
        ui::word(&run.state),
        ui::answered(run),
        ui::agent_of(run),
        ui::ago(run.started_at),
        run.conversation.as_ref().map_or_else(|| run.started_by(), |it| it.agent.clone()),
        run.name.clone(),
    ]
}
