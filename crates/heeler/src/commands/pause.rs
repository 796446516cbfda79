use clap::Args;
use heeler_core::api::PauseRun;

use crate::client::Client;
use crate::error::Result;
use crate::ui::Ui;

/// Pause a run, keeping its answers and its conversations
#[derive(Args)]
#[command(after_help = "Example:\n  heeler pause 7k2m")]
pub struct PauseArgs {
    /// The run, by its id or the start of it
    run: String,
}

pub async fn cmd_pause(ui: &Ui, client: &Client, args: PauseArgs) -> Result {
    let run = client.call(&PauseRun { id: args.run }).await?;
    ui.done(&run, &format!("Paused; go on with `heeler resume {}`", run.id))
}
