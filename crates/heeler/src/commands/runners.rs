use clap::Args;
use heeler_core::api::ShowMachine;

use crate::client::Client;
use crate::error::Result;
use crate::ui::Ui;

/// List the runners that can take `--remote` runs
#[derive(Args)]
#[command(after_help = "Example:\n  heeler runners")]
pub struct RunnersArgs {}

pub async fn cmd_runners(ui: &Ui, client: &Client, _: RunnersArgs) -> Result {
    let machine = client.insist(&ShowMachine {}).await?;
    if let Some(outage) = &machine.outage {
        ui.warn(outage)?;
    }
    let empty = "No runners. Start one with `heeler runner --name NAME`.";
    ui.list(&machine.runners, empty, ["NAME", "CLAIMS", "SLOTS", "AGENTS", "NOTE"], |runner| {
        [
            runner.name.clone(),
            runner.claims.to_string(),
            runner.slots.to_string(),
            runner.agents.join(", "),
            runner.note().unwrap_or_default(),
        ]
    })
}
