use clap::Args;
use heeler_script::Library;

use crate::client::Client;
use crate::error::Result;
use crate::ui::Ui;

/// Find errors in a workflow without running it
///
/// Exits with 2 and FILE:LINE:COLUMN if there is one. What goes wrong only as the script runs shows
/// in `heeler run --agent rehearsal`.
#[derive(Args)]
#[command(after_help = "Example:\n  heeler check review.js")]
pub struct CheckArgs {
    /// A script's path, or the name of a saved workflow
    #[arg(value_name = "SCRIPT|NAME")]
    workflow: String,
}

pub async fn cmd_check(ui: &Ui, client: &Client, args: CheckArgs) -> Result {
    let workflow = Library::new(&client.place()?).resolve(&args.workflow)?;
    ui.done(&workflow.meta, &format!("{} has no errors", workflow.path.display()))
}
