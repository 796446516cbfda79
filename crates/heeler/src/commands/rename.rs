use clap::Args;
use heeler_core::api::{Steer, SteerSession};

use crate::client::Client;
use crate::error::Result;
use crate::ui::Ui;

/// Give a session another name
#[derive(Args)]
#[command(after_help = "Example:\n  heeler rename 9xq4 \"login test\"")]
pub struct RenameArgs {
    /// The session, by its id or the start of it
    session: String,
    /// The new name
    name: String,
}

pub async fn cmd_rename(ui: &Ui, client: &Client, args: RenameArgs) -> Result {
    let session =
        client.call(&SteerSession { id: args.session, steer: Steer::Rename(args.name) }).await?;
    ui.done(&session, &format!("Renamed session {}", session.id))
}
