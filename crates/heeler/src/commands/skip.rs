use clap::Args;
use heeler_core::api::{ShowSession, Steer, SteerSession};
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
    let session = client.insist(&ShowSession { id: args.request }).await?;
    if session.run.is_none() {
        let refusal = Code::BadInput.because(format!("{} is not a request of a run", session.id));
        return Err(refusal.hint(format!("end it with `heeler stop {}`", session.id)).into());
    }
    let session =
        client.call(&SteerSession { id: session.id.to_string(), steer: Steer::Stop }).await?;
    ui.done(&session, &format!("Skipped request {}", session.id))
}
