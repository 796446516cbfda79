use clap::Args;
use heeler_core::api::ShowSession;
use heeler_core::refusal::Code;

use crate::client::Client;
use crate::error::Result;
use crate::follow::{self, Role};
use crate::ui::Ui;

/// Step into a session: read along, steer it, and decide its asks
///
/// Type a line and Enter to send it. Esc interrupts the turn. Ctrl-D or Ctrl-C detaches and leaves
/// the session running. Attaching takes control from any other client; Ctrl-T takes it back.
#[derive(Args)]
#[command(after_help = "Examples:\n  heeler attach 9xq4\n  heeler attach 7k2m0c4hd8-3 --watch")]
pub struct AttachArgs {
    /// The session or request, by its id or the start of it
    session: String,
    /// Only look, as is the case without a terminal
    #[arg(long)]
    watch: bool,
    /// Start with the last N lines [default: 100]
    #[arg(long, short = 'n', value_name = "N")]
    lines: Option<usize>,
}

pub async fn cmd_attach(ui: &Ui, client: &Client, args: AttachArgs) -> Result {
    if ui.json {
        let refusal = Code::BadInput.because("`attach` has no JSON form");
        return Err(refusal.hint("use `heeler logs ID --json`, or the WebSocket at /ws").into());
    }
    let session = client.insist(&ShowSession { id: args.session }).await?;
    let drives = !args.watch && session.interactive && ui.is_interactive();
    ui.note(&format!("Session {} on agent {}: {}", session.id, session.agent, session.name))?;
    let role = if drives { Role::Driver } else { Role::Watcher };
    follow::attach(ui, client, session.id, args.lines, role).await
}
