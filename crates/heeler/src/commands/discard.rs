use clap::Args;
use heeler_core::api::DiscardChange;

use crate::client::Client;
use crate::error::Result;
use crate::ui::Ui;

/// Delete the worktrees and commits of a run or session, for good
///
/// What has been applied stays. It cannot be resumed afterwards.
#[derive(Args)]
#[command(after_help = "Example:\n  heeler discard 7k2m")]
pub struct DiscardArgs {
    /// A run or a session, by its id or the start of it
    id: String,
}

pub async fn cmd_discard(ui: &Ui, client: &Client, args: DiscardArgs) -> Result {
    let discard = DiscardChange { id: args.id };
    client.insist(&discard).await?;
    ui.done(&discard, &format!("Discarded the changes of {}", discard.id))
}
