use std::path::PathBuf;

use clap::Args;
use serde_json::json;

use crate::client::Client;
use crate::error::Result;
use crate::ui::Ui;

/// Put a backup in the place of the store, which is moved aside
///
/// No daemon may run. Runs that were under way in the backup come back paused.
#[derive(Args)]
#[command(after_help = "Example:\n  heeler daemon stop\n  heeler restore ~/heeler-backup.db")]
pub struct RestoreArgs {
    /// A file that `heeler backup` made
    file: PathBuf,
}

pub async fn cmd_restore(ui: &Ui, client: &Client, args: RestoreArgs) -> Result {
    let file = client.place()?.directory.join(args.file);
    let aside = heeler_daemon::restore(client.home(), &file)?.display().to_string();
    ui.done(&json!({ "replaced": aside }), &format!("Restored. What it replaced is in {aside}"))
}
