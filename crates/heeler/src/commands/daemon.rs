use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Subcommand};
use heeler_core::api::StopDaemon;
use heeler_core::refusal::Code;
use heeler_home::Home;

use super::as_client;
use crate::client::Client;
use crate::error::Result;
use crate::ui::Ui;

const LOCK_TRIES: u32 = 500;
const LOCK_PAUSE: Duration = Duration::from_millis(20);

/// Look at or stop the daemon, which other commands start when they need it
#[derive(Args)]
#[command(after_help = "Example:\n  heeler daemon status")]
pub struct DaemonArgs {
    #[command(subcommand)]
    command: DaemonCommand,
}

#[derive(Subcommand)]
enum DaemonCommand {
    /// Show the daemon, or exit with 1 if none runs
    #[command(after_help = "Example:\n  heeler daemon status --json")]
    Status,
    /// Pause unfinished runs, end their agents, and stop the daemon
    #[command(after_help = "Example:\n  heeler daemon stop")]
    Stop,
    #[command(hide = true)]
    Serve {
        #[arg(long, value_name = "DIR")]
        config: PathBuf,
        #[arg(long, value_name = "DIR")]
        state: PathBuf,
        /// A daemon that has just died
        #[arg(long, value_name = "PID")]
        after: Option<u32>,
    },
}

pub fn cmd_daemon(ui: &Ui, args: DaemonArgs) -> Result {
    match args.command {
        DaemonCommand::Status => as_client(ui, (), status),
        DaemonCommand::Stop => as_client(ui, (), stop),
        DaemonCommand::Serve { config, state, after } => serve(&Home { config, state }, after),
    }
}

/// A dying daemon may close its pipes a while before it lets go of its lock.
fn serve(home: &Home, after: Option<u32>) -> Result {
    for _ in 0..LOCK_TRIES {
        heeler_daemon::serve(home.clone())?;
        if after.is_none_or(|dead| home.last_daemon() != Some(dead)) {
            break;
        }
        std::thread::sleep(LOCK_PAUSE);
    }
    Ok(())
}

async fn status(ui: &Ui, client: &Client, (): ()) -> Result {
    let none = Code::Unavailable.because("no daemon runs");
    let daemon = client.status().await?.ok_or(none.hint("any other command starts one"))?;
    if let Some(error) = &daemon.store_error {
        ui.warn(&format!("Nothing can be stored: {error}"))?;
    }
    ui.output(&daemon, || {
        format!("heeler {}, pid {}, at {}", daemon.version, daemon.pid, daemon.url)
    })
}

async fn stop(ui: &Ui, client: &Client, (): ()) -> Result {
    if client.status().await?.is_none() {
        // After a crash agents work on, and it takes a daemon to pause their runs and end them.
        if !client.home().keepers().read_dir().is_ok_and(|mut keepers| keepers.next().is_some()) {
            client.home().hush_hooks(None).ok();
            return ui.done(&(), "No daemon runs");
        }
        client.connect().await?;
    }
    client.stop(StopDaemon { handover: false }).await?;
    ui.done(&(), "Stopped the daemon")
}
