use std::{fs, io};

use clap::{Args, Subcommand};
use heeler_agents::hook::Vendor;
use heeler_agents::hook::install::{Installer, Standing, State};
use heeler_core::api::ListTokens;
use heeler_core::authority::TokenScope;

use crate::client::Client;
use crate::error::{Exit, Result, cannot};
use crate::ui::{self, Ui};

/// Watch the agents that you start by hand
#[derive(Args)]
#[command(after_help = "Example:\n  heeler watch install")]
pub struct WatchArgs {
    #[command(subcommand)]
    command: WatchCommand,
}

#[derive(Clone, Copy, PartialEq, Subcommand)]
enum WatchCommand {
    /// Add heeler's hooks to the settings of each installed agent
    #[command(after_help = "Example:\n  heeler watch install")]
    Install,
    /// Take the hooks out again
    #[command(after_help = "Example:\n  heeler watch remove")]
    Remove,
    /// Show which agents have the hooks
    #[command(after_help = "Example:\n  heeler watch status")]
    Status,
}

pub async fn cmd_watch(ui: &Ui, client: &Client, WatchArgs { command }: WatchArgs) -> Result {
    let environment = client.environment();
    let installer =
        Installer { heeler: client.program(), home: client.home(), environment: &environment };
    let mut standings = Vec::new();
    for vendor in Vendor::ALL {
        standings.push(match command {
            WatchCommand::Install => installer.install(vendor).await,
            WatchCommand::Remove => installer.remove(vendor).await,
            WatchCommand::Status => installer.status(vendor),
        });
    }
    show(ui, &standings)?;
    let any = |state| standings.iter().any(|it| it.state == state);
    if command == WatchCommand::Install && any(State::Watched) {
        // Hooks start no daemon after `daemon stop`, and the user now wants one.
        client.connect().await?;
        ui.note("Agents that you start from now on appear in `heeler ls`.")?;
        offer_device_approvals(ui, client).await?;
    } else if command == WatchCommand::Status && any(State::Outdated) {
        ui.hint("`heeler watch install` brings outdated hooks up to date")?;
    }
    if any(State::Failed) { Err(Exit::Failed.into()) } else { Ok(()) }
}

fn show(ui: &Ui, standings: &[Standing]) -> Result {
    ui.list(standings, "", ["AGENT", "STATE", "FILE"], |it| {
        [it.agent.into(), ui::word(&it.state), it.file.display().to_string()]
    })?;
    standings.iter().filter_map(|it| it.note.as_ref()).try_for_each(|note| ui.warn(note))
}

async fn offer_device_approvals(ui: &Ui, client: &Client) -> Result {
    let file = client.home().config_file();
    let config = match fs::read_to_string(&file) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => String::new(),
        read => read.map_err(cannot(format!("read {}", file.display()), "save it as UTF-8"))?,
    };
    let config = config.trim_start_matches('\u{feff}');
    if config.lines().any(|line| line.trim_start().starts_with("approvals")) {
        return Ok(());
    }
    ui.note(
        "An agent that you start by hand can detach a process, which heeler then takes for you.\n\
         With `approvals = \"device\"` in the config, only a paired device or a token can approve.",
    )?;
    if !ui.is_interactive() || !agrees(ui, "Set that now? [y/N]")? {
        return Ok(());
    }
    let tokens = client.insist(&ListTokens {}).await?;
    if !tokens.iter().any(|it| matches!(it.scope, TokenScope::Approve | TokenScope::Manage)) {
        return ui.warn("Not set, as nothing could approve: first pair a device or create a token");
    }
    // A key that belongs to no table must come first.
    let written = client.home().write_config(&format!("approvals = \"device\"\n{config}"));
    written.map_err(cannot(format!("write {}", file.display()), "add the line by hand"))?;
    ui.note(&format!("Set in {}", file.display()))
}

fn agrees(ui: &Ui, question: &str) -> Result<bool> {
    ui.note(question)?;
    let answer = io::stdin().lines().next().and_then(io::Result::ok).unwrap_or_default();
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}
