use clap::Args;
use heeler_core::api::StartSession;

use crate::client::{Client, new_id};
use crate::error::Result;
use crate::flags::{CapFlags, PolicyFlags};
use crate::ui::Ui;

/// Start a session in the background, and print its id
#[derive(Args)]
#[command(
    after_help = "Example:\n  heeler start \"Fix the flaky login test\" --agent codex --allow 'npm test *'"
)]
pub struct StartArgs {
    /// What the agent is to do
    prompt: String,
    /// The name that listings show [default: the start of the prompt]
    #[arg(long)]
    name: Option<String>,
    /// The agent to start
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// The model, by the agent's name for it
    #[arg(long)]
    model: Option<String>,
    /// An agent file from .heeler/agents or .claude/agents
    #[arg(long, value_name = "NAME")]
    agent_type: Option<String>,
    #[command(flatten)]
    caps: CapFlags,
    #[command(flatten)]
    policy: PolicyFlags,
}

pub async fn cmd_start(ui: &Ui, client: &Client, args: StartArgs) -> Result {
    let start = StartSession {
        id: new_id(),
        prompt: args.prompt,
        name: args.name,
        agent: args.agent,
        agent_type: args.agent_type,
        model: args.model,
        mode: args.policy.permissions,
        allow: args.policy.allow,
        caps: args.caps.into(),
        isolate: args.policy.isolate,
        place: client.place()?,
    };
    let session = client.insist(&start).await?;
    ui.note(&format!(
        "Started on agent {}; step in with `heeler attach {}`",
        session.agent, session.id
    ))?;
    ui.output(&session, || session.id.to_string())
}
