use clap::Args;
use heeler_core::api::ListAudit;

use crate::client::Client;
use crate::error::Result;
use crate::ui::{self, Ui};

/// List decisions and refusals, with who made or met each
#[derive(Args)]
#[command(after_help = "Example:\n  heeler audit --limit 20")]
pub struct AuditArgs {
    /// Only the newest N
    #[arg(long, short = 'n', value_name = "N")]
    limit: Option<u32>,
}

pub async fn cmd_audit(ui: &Ui, client: &Client, args: AuditArgs) -> Result {
    let entries = client.insist(&ListAudit { limit: args.limit }).await?;
    let empty = "Nothing has been decided or refused yet.";
    ui.list(&entries, empty, ["TIME", "WHO", "ACTION", "SUBJECT", "DETAIL"], |entry| {
        let refused = if entry.refused { " (refused)" } else { "" };
        [
            ui::clock(entry.at),
            entry.principal.clone(),
            format!("{}{refused}", entry.action),
            entry.correlation.clone(),
            entry.detail.clone(),
        ]
    })
}
