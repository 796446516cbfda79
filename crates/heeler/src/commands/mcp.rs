use clap::{Args, Subcommand};
use heeler_agents::adapter::mcp::{self, Registrar};
use heeler_core::refusal::{Code, Refusal};
use serde::Serialize;

use crate::client::Client;
use crate::error::{Exit, Result};
use crate::ui::Ui;

/// Some agents give a server almost none of their environment, and it must find the same daemon.
const HOME_VARIABLES: [&str; 3] = ["HEELER_HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME"];

/// Let agents start and follow workflows, through MCP
///
/// By itself it serves one agent on standard input and output. That agent cannot decide asks, and a
/// run that goes beyond the limits under [mcp] in config waits for your approval.
#[derive(Args)]
#[command(after_help = "Example:\n  heeler mcp install")]
pub struct McpArgs {
    #[command(subcommand)]
    command: Option<McpCommand>,
}

#[derive(Subcommand)]
enum McpCommand {
    /// Register the server with each installed agent
    #[command(after_help = "Example:\n  heeler mcp install")]
    Install,
    /// Take the server out of each installed agent's settings
    #[command(after_help = "Example:\n  heeler mcp remove")]
    Remove,
}

#[derive(Serialize)]
struct Outcome {
    agent: &'static str,
    error: Option<String>,
}

pub async fn cmd_mcp(ui: &Ui, client: &Client, args: McpArgs) -> Result {
    match args.command {
        None => Ok(crate::mcp::serve(client.clone()).await?),
        Some(McpCommand::Install) => {
            let server = server_command(client);
            for_each_agent(ui, client, "installed", |agent| agent.add(&server))
        }
        Some(McpCommand::Remove) => for_each_agent(ui, client, "removed", Registrar::remove),
    }
}

fn server_command(client: &Client) -> Vec<String> {
    let environment = client.environment();
    let setting = |name: &&str| Some(format!("{name}={}", environment.get(*name)?));
    let mut command: Vec<_> = HOME_VARIABLES.iter().filter_map(setting).collect();
    if !command.is_empty() {
        command.insert(0, "env".into());
    }
    command.extend([client.program().to_string_lossy().into(), "mcp".into()]);
    command
}

/// One agent's failure does not keep the change from the others.
fn for_each_agent(
    ui: &Ui,
    client: &Client,
    done: &str,
    change: impl Fn(&Registrar) -> std::result::Result<(), Refusal>,
) -> Result {
    let outcome = |agent: &Registrar| Outcome {
        agent: agent.name(),
        error: change(agent).err().map(|refusal| refusal.in_full()),
    };
    let outcomes: Vec<_> = mcp::installed(&client.environment()).iter().map(outcome).collect();
    if outcomes.is_empty() {
        let refusal =
            Code::NotFound.because("none of claude, codex, opencode and gemini is on PATH");
        return Err(refusal.hint("give any other agent the command `heeler mcp`").into());
    }
    let line = |it: &Outcome| format!("{}: {}\n", it.agent, it.error.as_deref().unwrap_or(done));
    ui.output(&outcomes, || outcomes.iter().map(line).collect())?;
    if outcomes.iter().any(|it| it.error.is_some()) { Err(Exit::Failed.into()) } else { Ok(()) }
}
