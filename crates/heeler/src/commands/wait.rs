use clap::Args;
use heeler_core::api::WatchRun;
use tokio::signal::unix::SignalKind;

use crate::client::Client;
use crate::error::Result;
use crate::follow::{self, Follow, OnCtrlC};
use crate::ui::Ui;

/// Follow a run until it ends or pauses, and print its result
///
/// Ctrl-C only stops the waiting. Exits as `heeler run` does.
#[derive(Args)]
#[command(after_help = "Example:\n  heeler wait 7k2m")]
pub struct WaitArgs {
    /// The run, by its id or the start of it
    run: String,
}

pub async fn cmd_wait(ui: &Ui, client: &Client, args: WaitArgs) -> Result {
    let watch = WatchRun { id: args.run, since: None };
    let ctrl_c = follow::catch(SignalKind::interrupt());
    Follow::new(ui, client).until_rest(watch, ctrl_c, OnCtrlC::Leave).await
}
