//! The routes of the daemon itself.

use std::time::Duration;

use heeler_core::Core;
use heeler_core::api::{DaemonStatus, DaemonView, StopDaemon};
use heeler_core::authority::{Deed, Principal};
use heeler_core::command::Command;
use heeler_core::refusal::{Code, Refusal};

use super::Handle;
use crate::{Daemon, VERSION};

/// For interrupted turns to end by themselves. With the pool's own limit, a stop takes under 5 s.
const GRACE: Duration = Duration::from_millis(1500);

impl Handle for DaemonStatus {
    async fn handle(self, daemon: &Daemon, _: Principal) -> Result<DaemonView, Refusal> {
        let store_error = daemon.mailbox.inspect(|engine| Ok(engine.write_error()));
        Ok(DaemonView {
            pid: std::process::id(),
            url: format!("http://{}", daemon.address),
            version: VERSION.into(),
            store_error: store_error.await?,
        })
    }
}

impl Handle for StopDaemon {
    async fn handle(self, daemon: &Daemon, by: Principal) -> Result<(), Refusal> {
        let command = if self.handover { Command::Intend(Deed::Start) } else { Command::Stop };
        daemon.command_even_if_full(by, command).await?;
        let daemon = daemon.clone();
        // On a task of its own, so that a client that hangs up does not leave it half done.
        let stop = tokio::spawn(async move {
            if !self.handover {
                daemon.home.hush_hooks(None).ok();
                tokio::time::timeout(GRACE, daemon.until_quiet()).await.ok();
                daemon.pool.end_all().await;
            }
            daemon.signals.exit.cancel();
        });
        stop.await.map_err(|error| Code::Unavailable.because(error))
    }
}

impl Daemon {
    async fn until_quiet(&self) {
        let mut changes = self.signals.changed.subscribe();
        while self.mailbox.read(Core::is_quiet).await == Ok(false) {
            changes.recv().await.ok();
        }
    }
}
