use clap::Args;
use heeler_core::api::{ApplyChange, ResolveChange, Selection};
use heeler_core::card::Card;

use super::diff::SelectionFlags;
use crate::client::{Client, new_id};
use crate::error::Result;
use crate::ui::Ui;

/// Apply exactly the change that `heeler diff` showed, all of it or none
///
/// Your index and your other edits stay as they are.
#[derive(Args)]
#[command(
    after_help = "Examples:\n  heeler apply 7k2m --hash 3f9a1c07be52\n  heeler apply 7k2m --hash 3f9a1c07be52 --branch tidy\n  heeler apply 7k2m --resolve"
)]
pub struct ApplyArgs {
    #[command(flatten)]
    selection: SelectionFlags,
    /// The hash of the change that you reviewed; its first 12 characters suffice
    #[arg(long, value_name = "H", required_unless_present = "resolve")]
    hash: Option<String>,
    /// Land on a new branch, and leave the checkout alone [default: heeler/ID]
    #[arg(long, value_name = "NAME")]
    branch: Option<Option<String>>,
    /// Apply nothing yet: have an agent resolve the conflicts, in a session of its own
    #[arg(long, conflicts_with_all = ["hash", "branch"])]
    resolve: bool,
    /// The agent that resolves them
    #[arg(long, value_name = "NAME", conflicts_with = "hash")]
    agent: Option<String>,
}

pub async fn cmd_apply(ui: &Ui, client: &Client, args: ApplyArgs) -> Result {
    let selection = Selection::from(args.selection);
    let Some(hash) = args.hash else { return resolve(ui, client, selection, args.agent).await };
    let apply = ApplyChange { selection, hash, branch: args.branch.map(Option::unwrap_or_default) };
    // If the daemon dies, this starts the next, which finishes what was begun.
    let applied = client.insist(&apply).await?;
    ui.card(&Card::apply(&applied, &apply.selection.id, &ui.look()))?;
    ui.output(&applied, String::new)
}

async fn resolve(ui: &Ui, client: &Client, selection: Selection, agent: Option<String>) -> Result {
    let (session, environment) = (new_id(), client.environment());
    let session = client.insist(&ResolveChange { selection, session, agent, environment }).await?;
    ui.hint(&format!(
        "once {} is idle, review its result: heeler diff {}",
        session.agent, session.id
    ))?;
    ui.output(&session, || session.id.to_string())
}
