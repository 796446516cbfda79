use std::io;

use clap::{Args, Subcommand};
use heeler_core::run::worker::{
    Account, AnswerClaim, ClaimRequest, ClaimView, ExtendClaim, FailClaim,
};
use heeler_core::time::Millis;
use heeler_core::usage::Usd;

use crate::client::Client;
use crate::error::{Exit, Result, cannot};
use crate::flags::{dollars, duration};
use crate::ui::Ui;

/// Work on the requests of an external agent
#[derive(Args)]
#[command(after_help = "Examples:\n  heeler work claim --agent farm --lease 60s --json\n  \
    heeler work answer 7k2m0c4hd8-3.1 \"No bugs\"")]
pub struct WorkArgs {
    #[command(subcommand)]
    command: WorkCommand,
}

#[derive(Subcommand)]
enum WorkCommand {
    /// Claim a request and print it; exits with 1 if none waits
    #[command(after_help = "Example:\n  heeler work claim --agent farm --wait 10m --json")]
    Claim {
        /// The external agent whose requests to take
        #[arg(long, value_name = "NAME")]
        agent: String,
        /// How long the claim stands unless it is extended [default: 60s]
        #[arg(long, value_name = "TIME", value_parser = duration)]
        lease: Option<Millis>,
        /// Wait this long for a request
        #[arg(long, value_name = "TIME", value_parser = duration)]
        wait: Option<Millis>,
        /// What views show as the request's runner [default: worker]
        #[arg(long)]
        name: Option<String>,
    },
    /// Start a claim's lease again from now
    #[command(after_help = "Example:\n  heeler work extend 7k2m0c4hd8-3.1")]
    Extend {
        /// The claim that came with the request
        claim: String,
        /// The lease's new length [default: as before]
        #[arg(long, value_name = "TIME", value_parser = duration)]
        lease: Option<Millis>,
    },
    /// Answer a claimed request
    #[command(after_help = "Example:\n  heeler work answer 7k2m0c4hd8-3.1 '{\"found\": []}'")]
    Answer {
        /// The claim that came with the request
        claim: String,
        /// The answer, which is JSON if the request has a schema; `-` reads standard input
        #[arg(allow_hyphen_values = true)]
        text: String,
        #[command(flatten)]
        account: AccountFlags,
    },
    /// Fail a claimed request
    #[command(after_help = "Example:\n  heeler work fail 7k2m0c4hd8-3.1 \"no such file\"")]
    Fail {
        /// The claim that came with the request
        claim: String,
        /// The cause
        #[arg(allow_hyphen_values = true)]
        why: String,
        /// Let it be claimed again, if it has attempts left
        #[arg(long)]
        retry: bool,
        #[command(flatten)]
        account: AccountFlags,
    },
}

#[derive(Args)]
struct AccountFlags {
    /// Tokens spent under this claim: input plus output, without cache reads
    #[arg(long, value_name = "N")]
    tokens: Option<u64>,
    /// Dollars spent under this claim
    #[arg(long, value_name = "USD", value_parser = dollars)]
    cost: Option<Usd>,
    /// Say that the work changed files
    #[arg(long)]
    wrote: bool,
}

impl From<AccountFlags> for Account {
    fn from(AccountFlags { tokens, cost, wrote }: AccountFlags) -> Self {
        Self { tokens: tokens.unwrap_or(0), cost_usd: cost, wrote }
    }
}

pub async fn cmd_work(ui: &Ui, client: &Client, args: WorkArgs) -> Result {
    match args.command {
        WorkCommand::Claim { agent, lease, wait, name } => {
            let wait_ms = wait.unwrap_or_default();
            claim(ui, client, ClaimRequest { agent, name, lease_ms: lease, wait_ms }).await
        }
        WorkCommand::Extend { claim, lease } => {
            ui.done(&client.insist(&ExtendClaim { claim, lease_ms: lease }).await?, "Extended")
        }
        WorkCommand::Answer { claim, text, account } => {
            let answer = AnswerClaim { claim, text: or_input(text)?, account: account.into() };
            ui.done(&client.call(&answer).await?, "Answered")
        }
        WorkCommand::Fail { claim, why, retry, account } => {
            let failure = FailClaim { claim, why, retry, account: account.into() };
            ui.done(&client.call(&failure).await?, "The failure is recorded")
        }
    }
}

async fn claim(ui: &Ui, client: &Client, wish: ClaimRequest) -> Result {
    // A claim whose reply a crash has lost runs out by itself.
    let claim = client.insist(&wish).await?;
    ui.output(&claim, || claim.as_ref().map(claim_text).unwrap_or_default())?;
    if claim.is_none() {
        ui.note(&format!("No request of {} waits", wish.agent))?;
        return Err(Exit::Failed.into());
    }
    Ok(())
}

fn claim_text(view: &ClaimView) -> String {
    let schema = view.schema.as_ref().map(|schema| format!("\n\nSchema: {}", schema.text()));
    format!("{}\n\n{}{}", view.claim, view.prompt, schema.unwrap_or_default())
}

fn or_input(text: String) -> Result<String> {
    if text != "-" {
        return Ok(text);
    }
    Ok(io::read_to_string(io::stdin()).map_err(cannot("read the answer", "send UTF-8 text"))?)
}
