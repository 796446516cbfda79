use clap::Args;
use heeler_core::api::ListSessions;

use crate::client::Client;
use crate::error::Result;
use crate::ui::{self, Ui};

/// List sessions, those that need you first
#[derive(Args)]
#[command(after_help = "Example:\n  heeler ls --all")]
pub struct LsArgs {
    /// With the ones that have ended
    #[arg(long, short)]
    all: bool,
}

pub async fn cmd_ls(ui: &Ui, client: &Client, args: LsArgs) -> Result {
    let sessions = client.insist(&ListSessions { all: args.all }).await?;
    let empty = "No sessions. Start one with `heeler start PROMPT`.";
    ui.list(&sessions, empty, ["ID", "GROUP", "AGENT", "ACTIVE", "NAME"], |session| {
        [
            session.id.to_string(),
            ui::word(&session.group),
            session.agent_and_runner(),
            ui::ago(session.active_at),
            session.name.clone(),
        ]
    })
}
