use clap::Args;
use heeler_core::api::{Steer, SteerSession};

use crate::client::Client;
use crate::error::Result;
use crate::ui::Ui;

/// Start a request again from its prompt
#[derive(Args)]
#[command(after_help = "Example:\n  heeler retry 7k2m0c4hd8-3")]
pub struct RetryArgs {
    /// The request, as `heeler show RUN` lists it
    request: String,
}

pub async fn cmd_retry(ui: &Ui, client: &Client, args: RetryArgs) -> Result {
    let session = client.call(&SteerSession { id: args.request, steer: Steer::Retry }).await?;
    ui.done(&session, &format!("Retrying request {}", session.id))
}
