use std::fs::File;
use std::io;

use clap::Args;
use heeler_core::api::{StartRun, WatchRun};
use heeler_core::id::RunId;
use heeler_core::json::Json;
use tokio::signal::unix::SignalKind;

use crate::client::{Client, new_id};
use crate::error::Result;
use crate::flags::{LimitFlags, PolicyFlags, PresenceFlags};
use crate::follow::{self, Follow, OnCtrlC};
use crate::ui::Ui;

/// Leaves room for the rest of the API's call.
const MOST_ARGS_MIB: u64 = 15;

/// Run a workflow and print its result
///
/// Ctrl-C pauses the run; closing the terminal leaves it running.
///
/// Exits with 0 if the run finished; 1 if it failed or was cancelled; 2 for bad usage, script or
/// config; 3 if it finished but some requests failed; 4 if it paused.
#[derive(Args)]
#[command(
    after_help = "Examples:\n  heeler run review.js --agent rehearsal\n  heeler run fix 'npm test'\n  heeler run review --args @files.json --max-cost 5"
)]
pub struct RunArgs {
    /// A script's path, or the name of a saved workflow
    #[arg(value_name = "SCRIPT|NAME")]
    workflow: String,
    /// The script's `args` as plain text; several make a list
    #[arg(conflicts_with = "args")]
    text: Vec<String>,
    /// The script's `args`: JSON, or @FILE to read it from a file
    #[arg(long, value_name = "JSON", value_parser = script_args, allow_negative_numbers = true)]
    args: Option<Json>,
    /// The agent for requests that name none; `rehearsal` tries the script at no cost
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// Leave the requests to runners on other machines
    #[arg(long)]
    remote: bool,
    #[command(flatten)]
    presence: PresenceFlags,
    #[command(flatten)]
    limits: LimitFlags,
    #[command(flatten)]
    policy: PolicyFlags,
}

pub async fn cmd_run(ui: &Ui, client: &Client, args: RunArgs) -> Result {
    let start = StartRun {
        id: RunId(new_id()),
        workflow: args.workflow,
        source: None,
        conversation: None,
        args: match &args.text[..] {
            [] => args.args,
            [text] => Some(Json::of(text)),
            list => Some(Json::of(list)),
        },
        agent: args.agent,
        limits: args.limits.into(),
        mode: args.policy.permissions,
        allow: args.policy.allow,
        isolate: args.policy.isolate,
        remote: args.remote,
        unattended: args.presence.unattended,
        tied: args.presence.tied(),
        place: client.place()?,
    };
    client.connect().await?;
    // Caught before the run exists, so that no Ctrl-C leaves it working unseen.
    let ctrl_c = follow::catch(SignalKind::interrupt());
    let run = client.insist(&start).await?;
    follow::announce(ui, &run)?;
    if args.presence.detach {
        return follow::detach(ui, &run);
    }
    let watch = WatchRun { id: run.id.to_string(), since: Some(0) };
    Follow::new(ui, client).until_rest(watch, ctrl_c, OnCtrlC::Pause).await
}

fn script_args(value: &str) -> std::result::Result<Json, String> {
    let json = match value.strip_prefix('@') {
        Some(path) => read(path).map_err(|error| format!("cannot read {path}: {error}"))?,
        None => value.into(),
    };
    let parsed = json.trim_start_matches('\u{feff}').parse();
    parsed.map_err(|error| {
        format!("{error}; give JSON, such as '{{\"n\": 3}}' or '\"text\"', or @FILE")
    })
}

/// It may be a pipe, such as `/dev/stdin`.
fn read(path: &str) -> io::Result<String> {
    String::from_utf8(heeler_home::read_all(File::open(path)?, MOST_ARGS_MIB)?)
        .map_err(io::Error::other)
}
