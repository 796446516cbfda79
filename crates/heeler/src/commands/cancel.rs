use clap::Args;
use heeler_core::api::CancelRun;

use crate::client::Client;
use crate::error::Result;
use crate::ui::Ui;

/// Cancel a run, and end every process that its agents started
#[derive(Args)]
#[command(after_help = "Example:\n  heeler cancel 7k2m")]
pub struct CancelArgs {
    /// The run, by its id or the start of it
    run: String,
}

pub async fn cmd_cancel(ui: &Ui, client: &Client, args: CancelArgs) -> Result {
    let run = client.call(&CancelRun { id: args.run }).await?;
    ui.done(&run, &format!("Cancelled run {}", run.id))
}
