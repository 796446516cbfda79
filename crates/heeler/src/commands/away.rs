use clap::{Args, ValueEnum};
use heeler_core::api::SetAway;

use crate::client::Client;
use crate::error::Result;
use crate::ui::Ui;

/// Answer the prompts of a watched Codex through heeler, as you are not at its terminal
///
/// Codex shows no dialog of its own while heeler waits for you. `away off` gives its dialogs back.
#[derive(Args)]
#[command(after_help = "Examples:\n  heeler away\n  heeler away off")]
pub struct AwayArgs {
    /// Whether you are away
    #[arg(value_enum, default_value = "on", ignore_case = true)]
    switch: Switch,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Switch {
    On,
    Off,
}

pub async fn cmd_away(ui: &Ui, client: &Client, args: AwayArgs) -> Result {
    let route = SetAway { away: args.switch == Switch::On };
    client.insist(&route).await?;
    let done = match args.switch {
        Switch::On => "Away: Codex asks through heeler, until `heeler away off`",
        Switch::Off => "Back: Codex asks in its own terminal",
    };
    ui.done(&route, done)
}
