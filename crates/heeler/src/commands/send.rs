use clap::Args;
use heeler_core::api::{Steer, SteerSession};

use crate::client::Client;
use crate::error::Result;
use crate::ui::Ui;

/// Send a session its next prompt, which waits for the present turn to end
#[derive(Args)]
#[command(after_help = "Example:\n  heeler send 9xq4 \"Leave the public API as it is\"")]
pub struct SendArgs {
    /// The session, by its id or the start of it
    session: String,
    /// The prompt
    #[arg(allow_hyphen_values = true)]
    text: String,
}

pub async fn cmd_send(ui: &Ui, client: &Client, args: SendArgs) -> Result {
    let send = SteerSession { id: args.session, steer: Steer::Send(args.text) };
    let session = client.call(&send).await?;
    ui.done(&session, &format!("Sent to session {}", session.id))
}
