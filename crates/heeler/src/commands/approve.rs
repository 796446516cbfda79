use clap::Args;
use heeler_core::api::DecideAsk;
use heeler_core::ask::Verdict;

use crate::client::Client;
use crate::error::Result;
use crate::ui::{self, Ui};

/// Approve an ask
#[derive(Args)]
#[command(
    after_help = "Examples:\n  heeler approve 3fd1\n  heeler approve 3fd1 --like 'cargo test *'"
)]
pub struct ApproveArgs {
    /// The ask, by its id or the start of it
    ask: String,
    /// Approve only if the ask has this binding, the digest of all that it covers
    #[arg(long, value_name = "B")]
    binding: Option<String>,
    /// Also allow the like for the rest of its run or session [default: the ask's own pattern]
    #[arg(long, value_name = "PATTERN")]
    like: Option<Option<String>>,
}

pub async fn cmd_approve(ui: &Ui, client: &Client, args: ApproveArgs) -> Result {
    let verdict = args.like.map_or(Verdict::Approve, Verdict::ApproveLike);
    let decision = DecideAsk { id: args.ask, verdict, binding: args.binding };
    let ask = client.call(&decision).await?;
    if ui.is_live() {
        ui.ask(&ask)?;
    }
    ui.done(&ask, &ui::decided_text(&decision.verdict, &ask))
}
