use std::io::{self, IsTerminal};

use clap::Args;
use heeler_core::refusal::Code;

use crate::client::Client;
use crate::error::Result;
use crate::top;
use crate::ui::Ui;

/// Show what needs you, and every run and session, on one live screen
///
/// Tab or 1 to 3 picks a list, and the arrows or j and k pick a row. The last line shows the keys
/// that act on that row. q leaves, and all work goes on.
#[derive(Args)]
#[command(after_help = "Example:\n  heeler top")]
pub struct TopArgs {}

pub async fn cmd_top(ui: &Ui, client: &Client, _: TopArgs) -> Result {
    if ui.json || !ui.is_interactive() || !io::stdout().is_terminal() {
        let refusal = Code::BadInput.because("`top` needs a terminal, and has no JSON form");
        return Err(refusal.hint("use `heeler asks`, `heeler runs` and `heeler ls`").into());
    }
    client.connect().await?;
    top::show(ui, client).await
}
