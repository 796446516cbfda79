use clap::Args;
use heeler_core::upkeep::ExportRun;

use crate::client::Client;
use crate::error::Result;
use crate::ui::{self, Ui};

/// Print a run as one JSON value: its script, requests, result, log, asks and transcripts
///
/// Its environment is never included, and secrets are masked.
#[derive(Args)]
#[command(after_help = "Example:\n  heeler export 7k2m > review.json")]
pub struct ExportArgs {
    /// The run's id, or the start of it
    run: String,
}

pub async fn cmd_export(ui: &Ui, client: &Client, args: ExportArgs) -> Result {
    let export = ExportRun { id: args.run, environment: client.environment() };
    ui.print(&ui::json_text(&client.insist(&export).await?))
}
