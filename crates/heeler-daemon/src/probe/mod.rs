//! Readings that no agent reports: free disk, memory pressure and pull requests.
//!
//! They can only be had by looking, so each probe looks at intervals while there is work, and then
//! sleeps until something changes.

mod branch;
mod github;
mod machine;
mod pull_request;
#[cfg(test)]
mod tests;

use std::path::Path;
use std::time::{Duration, Instant};

use heeler_core::Core;
use heeler_core::command::Command;
use heeler_core::oversight::Reading;
use heeler_core::refusal::Refusal;
use tokio::time::sleep;

use crate::Daemon;
use github::GitHub;
use pull_request::PullRequests;

/// The least time between two looks. Also a busy daemon's probes wake no more often.
const PAUSE: Duration = Duration::from_secs(10);

/// Returns once the engine has stopped.
pub async fn watch(daemon: Daemon) {
    _ = tokio::join!(watch_machine(&daemon), watch_pull_requests(&daemon));
}

async fn watch_machine(daemon: &Daemon) -> Result<(), Refusal> {
    let mut changes = daemon.signals.anything.subscribe();
    // Pressure is followed to its end, or the rules would count the gap as part of it.
    let mut is_pressed = false;
    loop {
        if !is_pressed && !daemon.mailbox.read(Core::is_working).await? {
            changes.changed().await.ok();
        }
        let mut folders = daemon.mailbox.read(Core::busy_directories).await?;
        folders.insert(daemon.home.state.clone());
        let look = move || machine::read(folders.iter().map(Path::new));
        let readings = tokio::task::spawn_blocking(look).await.unwrap_or_default();
        is_pressed = readings.contains(&Reading::Memory { critical: true });
        tell(daemon, readings);
        sleep(PAUSE).await;
    }
}

async fn watch_pull_requests(daemon: &Daemon) -> Result<(), Refusal> {
    let mut changes = daemon.signals.anything.subscribe();
    let (github, mut pull_requests) = (GitHub::default(), PullRequests::default());
    loop {
        changes.mark_unchanged();
        let wanted = |core: &Core| (core.checkouts_to_check(), core.recipients().len());
        let (checkouts, recipients) = daemon.mailbox.read(wanted).await?;
        let defaults = usize::from(daemon.config.channels().has_default);
        // Nothing leaves the machine for the sake of a channel that the user did not add.
        let github = (recipients > defaults).then_some(&github);
        tell(daemon, pull_requests.look(&checkouts, github, Instant::now()).await);
        sleep(PAUSE).await;
        tokio::select! {
            _ = changes.changed() => {}
            () = pull_requests.until_due() => {}
        }
    }
}

fn tell(daemon: &Daemon, readings: Vec<Reading>) {
    readings.into_iter().for_each(|reading| daemon.mailbox.tell(Command::Probed(reading)));
}
