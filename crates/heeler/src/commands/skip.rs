use clap::Args;
use heeler_core::api::{Steer, SteerSession};
use heeler_core::refusal::Code;

use crate::client::Client;
use crate::error::Result;
use crate::ui::Ui;

/// Stop one request of a run, and give its script `null`
#[derive(Args)]
#[command(after_help = "Example:\n  heeler skip 7k2m0c4hd8-3")]
pub struct SkipArgs {
    /// The request, as `heeler show RUN` lists it
    request: String,
}

pub async fn cmd_skip(ui: &Ui, client: &Client, args: SkipArgs) -> Result {
    if !args.request.contains('-') {
        let refusal = Code::BadInput.because(format!("`{}` is not a request's id", args.request));
        return Err(refusal.hint("give RUN-NUMBER; `heeler stop` ends any other session").into());
    }
    let session = client.call(&SteerSession { id: args.request, steer: Steer::Stop }).await?;
    ui.done(&session, &format!("Skipped request {}", session.id))
}
