use clap::{Args, Subcommand};
use heeler_core::api::{ListTokens, RevokeToken};

use crate::client::Client;
use crate::error::Result;
use crate::ui::{self, Ui};

/// List and revoke the browsers that `open` and `pair` have let in
#[derive(Args)]
#[command(after_help = "Examples:\n  heeler devices\n  heeler devices revoke 5tb0")]
pub struct DevicesArgs {
    #[command(subcommand)]
    command: Option<DevicesCommand>,
}

#[derive(Subcommand)]
enum DevicesCommand {
    /// List devices
    #[command(after_help = "Example:\n  heeler devices list")]
    List,
    /// Shut a device out at once, and send it no more pushes
    #[command(after_help = "Example:\n  heeler devices revoke 5tb0")]
    Revoke {
        /// The device's id, or the start of it
        id: String,
    },
}

pub async fn cmd_devices(ui: &Ui, client: &Client, args: DevicesArgs) -> Result {
    if let Some(DevicesCommand::Revoke { id }) = args.command {
        return ui.done(&client.call(&RevokeToken { id }).await?, "Revoked");
    }
    let mut devices = client.insist(&ListTokens {}).await?;
    devices.retain(|token| token.link.is_some());
    devices.sort_by_key(|device| device.created_at);
    let empty = "No devices. Let one in with `heeler open` or `heeler pair`.";
    ui.list(&devices, empty, ["ID", "SCOPE", "BY", "SINCE", "NAME"], |device| {
        [
            device.id.to_string(),
            ui::word(&device.scope),
            ui::word(&device.link),
            ui::ago(device.created_at),
            device.name.clone(),
        ]
    })
}
