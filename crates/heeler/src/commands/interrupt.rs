use clap::Args;
use heeler_core::api::{Steer, SteerSession};

use crate::client::Client;
use crate::error::Result;
use crate::ui::Ui;

/// End a session's turn, and keep its conversation
#[derive(Args)]
#[command(after_help = "Example:\n  heeler interrupt 9xq4")]
pub struct InterruptArgs {
    /// The session, by its id or the start of it
    session: String,
}

pub async fn cmd_interrupt(ui: &Ui, client: &Client, args: InterruptArgs) -> Result {
    let session = client.call(&SteerSession { id: args.session, steer: Steer::Interrupt }).await?;
    ui.done(&session, &format!("Interrupted session {}", session.id))
}
