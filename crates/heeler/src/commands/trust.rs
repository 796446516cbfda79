use std::path::PathBuf;

use clap::Args;
use heeler_core::api::Trust;

use crate::client::Client;
use crate::error::Result;
use crate::ui::Ui;

/// Let a repository's own agent settings load
///
/// Its permissions, hooks and MCP servers can run commands, so agents get them only once you trust it.
#[derive(Args)]
#[command(after_help = "Examples:\n  heeler trust\n  heeler trust ~/src/shop --revoke")]
pub struct TrustArgs {
    /// The repository
    #[arg(default_value = ".")]
    directory: PathBuf,
    /// Stop trusting it
    #[arg(long)]
    revoke: bool,
}

pub async fn cmd_trust(ui: &Ui, client: &Client, args: TrustArgs) -> Result {
    let directory = client.place()?.directory.join(args.directory);
    let directory = client.insist(&Trust { directory, trusted: !args.revoke }).await?;
    let done = if args.revoke { "No longer trusted" } else { "Trusted" };
    ui.done(&directory, &format!("{done}: {}", directory.display()))
}
