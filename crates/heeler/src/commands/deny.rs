use clap::Args;
use heeler_core::api::DecideAsk;
use heeler_core::ask::Verdict;

use crate::client::Client;
use crate::error::Result;
use crate::ui::{self, Ui};

/// Deny an ask
#[derive(Args)]
#[command(after_help = "Example:\n  heeler deny 3fd1 \"Use the staging database\"")]
pub struct DenyArgs {
    /// The ask, by its id or the start of it
    ask: String,
    /// Why, for the agent to read
    reason: Option<String>,
}

pub async fn cmd_deny(ui: &Ui, client: &Client, args: DenyArgs) -> Result {
    let decision = DecideAsk { id: args.ask, verdict: Verdict::Deny(args.reason), binding: None };
    let ask = client.call(&decision).await?;
    ui.done(&ask, &ui::decided_text(&decision.verdict, &ask))
}
