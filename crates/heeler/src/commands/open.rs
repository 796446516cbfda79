use std::process::{Command, Stdio};

use clap::Args;
use heeler_core::api::CreateLink;
use heeler_core::authority::{LinkKind, TokenScope};

use crate::client::Client;
use crate::error::Result;
use crate::ui::{self, Ui};

const OPENER: &str = if cfg!(target_os = "macos") { "open" } else { "xdg-open" };

/// Open the panel in a browser, by a one-time link
#[derive(Args)]
#[command(after_help = "Examples:\n  heeler open\n  heeler open --print")]
pub struct OpenArgs {
    /// Only print the link
    #[arg(long)]
    print: bool,
}

pub fn panel_link(client: &Client) -> CreateLink {
    let environment = Some(client.environment());
    CreateLink { kind: LinkKind::Open, scope: TokenScope::Manage, name: None, environment }
}

pub async fn cmd_open(ui: &Ui, client: &Client, args: OpenArgs) -> Result {
    let create = panel_link(client);
    let link = client.insist(&create).await?;
    if link.scope != create.scope {
        let scope = ui::word(&link.scope);
        ui.note(&format!(
            "The config leaves approvals to devices, so the panel has {scope} scope"
        ))?;
    }
    if !args.print && !ui.json {
        let mut opener = Command::new(OPENER);
        opener.arg(&link.url).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        // It may last as long as the browser, so it is not waited for.
        let opened = if opener.spawn().is_ok() { "If no browser opens, use" } else { "Open" };
        ui.note(&format!("{opened} this link. {}", ui::link_terms()))?;
    }
    ui.output(&link, || link.url.clone())
}
