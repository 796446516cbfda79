use clap::Args;
use heeler_core::api::ListAsks;

use crate::client::Client;
use crate::error::Result;
use crate::ui::{self, Ui};

/// List the asks that wait for you, each with all that it covers
#[derive(Args)]
#[command(after_help = "Example:\n  heeler asks")]
pub struct AsksArgs {}

pub async fn cmd_asks(ui: &Ui, client: &Client, _args: AsksArgs) -> Result {
    let asks = client.insist(&ListAsks {}).await?;
    if asks.is_empty() && !ui.json {
        return ui.note("Nothing waits for you.");
    }
    let text = |ask| format!("{}\n{}\n", ui::describe_ask(ask), ui::deciding_commands(ask));
    ui.output(&asks, || asks.iter().map(text).collect::<Vec<_>>().join("\n"))
}
