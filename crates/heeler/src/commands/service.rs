use std::path::PathBuf;

use clap::{Args, Subcommand};
use heeler_home::Home;

use super::as_client;
use crate::client::Client;
use crate::error::Result;
use crate::service::{self, Service};
use crate::ui::Ui;

/// Have systemd or launchd keep the daemon up, so that runs go on after a reboot
#[derive(Args)]
#[command(after_help = "Example:\n  heeler service install")]
pub struct ServiceArgs {
    #[command(subcommand)]
    command: ServiceCommand,
}

#[derive(Subcommand)]
enum ServiceCommand {
    /// Install the user service and start it; no run is disturbed
    #[command(after_help = "Example:\n  heeler service install")]
    Install,
    /// Remove the user service; the daemon and its runs go on
    #[command(after_help = "Example:\n  heeler service remove")]
    Remove,
    #[command(hide = true)]
    Run {
        #[arg(long, value_name = "DIR")]
        config: PathBuf,
        #[arg(long, value_name = "DIR")]
        state: PathBuf,
    },
}

pub fn cmd_service(ui: &Ui, args: ServiceArgs) -> Result {
    match args.command {
        ServiceCommand::Install => as_client(ui, (), install),
        ServiceCommand::Remove => as_client(ui, (), remove),
        ServiceCommand::Run { config, state } => {
            let client = Client::new(Home { config, state })?;
            service::keep_daemon(client.home(), client.program())
        }
    }
}

async fn install(ui: &Ui, client: &Client, (): ()) -> Result {
    let service = Service::of(client)?;
    // A fault in the config is told here, and not in the manager's log.
    client.connect().await?;
    service.install()?;
    ui.done(&service, &format!("Installed {}", service.file.display()))?;
    service.manager.advice().map_or(Ok(()), |advice| ui.hint(advice))
}

async fn remove(ui: &Ui, client: &Client, (): ()) -> Result {
    let service = Service::of(client)?;
    if !service.file.exists() {
        return ui.done(&service, "No service is installed");
    }
    service.remove()?;
    ui.done(&service, &format!("Removed {}", service.file.display()))
}
