use clap::Args;
use heeler_core::api::{Steer, SteerSession};

use crate::client::Client;
use crate::error::Result;
use crate::ui::Ui;

/// Stop a session, and end every process that it started
#[derive(Args)]
#[command(after_help = "Example:\n  heeler stop 9xq4")]
pub struct StopArgs {
    /// The session, by its id or the start of it
    session: String,
}

pub async fn cmd_stop(ui: &Ui, client: &Client, args: StopArgs) -> Result {
    let session = client.call(&SteerSession { id: args.session, steer: Steer::Stop }).await?;
    ui.done(&session, &format!("Stopped session {}", session.id))
}
