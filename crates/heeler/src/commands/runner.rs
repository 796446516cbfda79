use std::num::NonZeroU32;

use clap::Args;
use heeler_home::Home;

use crate::error::{Result, cannot};

/// Work on the requests of `--remote` runs, with this machine's own agents
///
/// It reaches the daemons through the NATS server under [cluster] in the config, and runs no more
/// than [runner] allows.
///
/// SIGTERM or Ctrl-C drains it: it takes no more requests, and exits once its own are done. A second
/// signal interrupts them, and other runners take them over.
#[derive(Args)]
#[command(after_help = "Example:\n  heeler runner --name build-1 --slots 4")]
pub struct RunnerArgs {
    /// What views call it; no two runners may have the same
    #[arg(long, value_name = "NAME")]
    name: String,
    /// How many requests it works on at once [default: 8, or as many as memory holds]
    #[arg(long, value_name = "N")]
    slots: Option<NonZeroU32>,
}

pub async fn cmd_runner(args: RunnerArgs) -> Result {
    let home = Home::find().map_err(cannot("find heeler's home", "set HOME or HEELER_HOME"))?;
    Ok(heeler_daemon::work_as_runner(&home, args.name, args.slots).await?)
}
