//! Finding, starting, replacing and stopping a home's one daemon.

use std::process::Stdio;
use std::time::Duration;

use heeler_core::api::{DaemonStatus, DaemonView, StopDaemon};
use heeler_core::refusal::Refusal;
use semver::Version;
use tokio::io::AsyncReadExt;
use tokio::time::{sleep, timeout};

use super::{Client, Miss};
use crate::error::cannot;

/// Long enough for a daemon to take up large runs on a busy machine.
const START_WITHIN: Duration = Duration::from_secs(60);
const EXIT_WITHIN: Duration = Duration::from_secs(2);
const FIRST_PAUSE: Duration = Duration::from_millis(5);
const LONGEST_PAUSE: Duration = Duration::from_millis(250);

impl Client {
    /// The daemon that runs now. Starts nothing.
    pub async fn status(&self) -> Result<Option<DaemonView>, Refusal> {
        let reply = timeout(START_WITHIN, self.call_if_there(&DaemonStatus {})).await;
        reply.map_err(|_| self.silent())?
    }

    /// Returns once a daemon answers that is not older than this client.
    pub async fn connect(&self) -> Result<(), Refusal> {
        if !self.connected.get() {
            timeout(START_WITHIN, self.bring_up()).await.map_err(|_| self.silent())??;
            self.connected.set(true);
        }
        Ok(())
    }

    /// Returns once the daemon has let go of its home. Starts nothing.
    pub async fn stop(&self, stop: StopDaemon) -> Result<(), Refusal> {
        if let Err(Miss::Refused(refusal)) = self.exchange(&stop).await {
            return Err(refusal);
        }
        self.connected.set(false);
        let home = self.home.clone();
        // The time runs out only if the next daemon has the lock already.
        timeout(EXIT_WITHIN, tokio::task::spawn_blocking(move || home.wait_for_exit())).await.ok();
        Ok(())
    }

    /// Any number of clients may race here: the home's lock lets one of their daemons live.
    async fn bring_up(&self) -> Result<(), Refusal> {
        let mut pause = Duration::ZERO;
        loop {
            match self.status().await? {
                Some(daemon) if is_older(&daemon.version) => {
                    self.stop(StopDaemon { handover: true }).await?;
                }
                Some(_) => return Ok(()),
                None => {
                    self.launch().await?;
                    sleep(pause).await;
                    pause = (pause * 2).clamp(FIRST_PAUSE, LONGEST_PAUSE);
                }
            }
        }
    }

    /// Returns once the new daemon serves or has exited, either of which closes its standard error.
    async fn launch(&self) -> Result<(), Refusal> {
        // The daemon outlives this command, so it must hold none of the caller's pipes or locks.
        close_fds::set_fds_cloexec_threadsafe(3, &[]);
        let mut command = tokio::process::Command::from(self.home.daemon_command(&self.program));
        let mut daemon = (command.arg("--json").stderr(Stdio::piped()).spawn())
            .map_err(cannot("start the daemon", "check that heeler is still installed"))?;
        let mut stderr = daemon.stderr.take().expect("standard error is piped");
        tokio::spawn(async move { daemon.wait().await });
        let mut said = String::new();
        stderr.read_to_string(&mut said).await.ok();
        match said.lines().last() {
            Some(last) if self.status().await?.is_none() => Err(serde_json::from_str(last)
                .unwrap_or_else(|_| self.unavailable(format!("the daemon cannot start: {said}")))),
            _ => Ok(()),
        }
    }

    fn silent(&self) -> Refusal {
        let pid = self.home.last_daemon().map(|pid| format!(" (pid {pid})")).unwrap_or_default();
        self.unavailable(format!("the daemon{pid} does not answer"))
    }
}

fn is_older(version: &str) -> bool {
    Version::parse(version).ok() < Version::parse(heeler_daemon::VERSION).ok()
}
