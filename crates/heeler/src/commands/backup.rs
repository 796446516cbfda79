use std::path::PathBuf;

use clap::Args;
use heeler_core::upkeep::BackUp;
use serde_json::json;

use crate::client::Client;
use crate::error::Result;
use crate::ui::{self, Ui};

/// Copy the store to a new file, while work goes on
///
/// It holds every prompt and answer unmasked, so keep it private.
#[derive(Args)]
#[command(after_help = "Example:\n  heeler backup ~/heeler-backup.db")]
pub struct BackupArgs {
    /// The file to make
    file: PathBuf,
}

pub async fn cmd_backup(ui: &Ui, client: &Client, args: BackupArgs) -> Result {
    let file = client.place()?.directory.join(args.file);
    let bytes = client.call(&BackUp { file: file.clone() }).await?;
    let word = format!("Backed up {} to {}", ui::size(bytes), file.display());
    ui.done(&json!({ "file": file, "bytes": bytes }), &word)
}
