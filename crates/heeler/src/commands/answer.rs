use clap::Args;
use heeler_core::api::DecideAsk;
use heeler_core::ask::Verdict;

use crate::client::Client;
use crate::error::Result;
use crate::ui::{self, Ui};

/// Answer a question, or make a choice
#[derive(Args)]
#[command(after_help = "Example:\n  heeler answer 3fd1 \"Keep the old name\"")]
pub struct AnswerArgs {
    /// The ask, by its id or the start of it
    ask: String,
    /// The answer; for a choice, its text or its number
    #[arg(allow_hyphen_values = true)]
    text: String,
}

pub async fn cmd_answer(ui: &Ui, client: &Client, args: AnswerArgs) -> Result {
    let decision = DecideAsk { id: args.ask, verdict: Verdict::Answer(args.text), binding: None };
    let ask = client.call(&decision).await?;
    ui.done(&ask, &ui::decided_text(&decision.verdict, &ask))
}
