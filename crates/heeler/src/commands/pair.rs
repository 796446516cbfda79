use clap::Args;
use heeler_core::api::CreateLink;
use heeler_core::authority::{LinkKind, TokenScope};

use crate::client::Client;
use crate::error::Result;
use crate::flags::token_scope;
use crate::ui::{self, Ui};

/// Pair a phone or another device, by a one-time QR code
#[derive(Args)]
#[command(after_help = "Examples:\n  heeler pair\n  heeler pair --scope observe --name kitchen")]
pub struct PairArgs {
    /// What the device may do; each scope includes the ones before it
    #[arg(long, value_parser = token_scope(), default_value = "approve")]
    scope: TokenScope,
    /// The name that `heeler devices` shows [default: its browser's]
    #[arg(long)]
    name: Option<String>,
}

pub async fn cmd_pair(ui: &Ui, client: &Client, PairArgs { scope, name }: PairArgs) -> Result {
    let create = CreateLink { kind: LinkKind::Pair, scope, name, environment: None };
    let link = client.insist(&create).await?;
    if !ui.json {
        ui.qr_code(&link.url)?;
        ui.note(&format!("This link grants {} scope. {}", ui::word(&scope), ui::link_terms()))?;
    }
    if !link.public {
        ui.hint("a phone needs an HTTPS address: set `public_url` under [server] in the config")?;
    }
    ui.output(&link, || link.url.clone())
}
