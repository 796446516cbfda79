//! The routes that free space, export a run and back the store up.

use heeler_core::authority::{Deed, Principal};
use heeler_core::command::Command;
use heeler_core::id::Owner;
use heeler_core::refusal::{Code, Refusal};
use heeler_core::text::Secrets;
use heeler_core::upkeep::{BackUp, ExportRun, RunExport, Sweep, SweepView};
use heeler_store::Store;

use super::{Handle, blocking};
use crate::Daemon;
use crate::engine::now;

impl Handle for Sweep {
    async fn handle(self, daemon: &Daemon, by: Principal) -> Result<SweepView, Refusal> {
        daemon.command_even_if_full(by, Command::Intend(Deed::Sweep)).await?;
        daemon.reconfigure()?;
        if !self.dry_run {
            // Deleting from the store takes room too. The sweep ends by setting it aside again.
            daemon.mailbox.draw_on_reserve().await?;
        }
        daemon.sweep(self).await
    }
}

impl Handle for ExportRun {
    async fn handle(self, daemon: &Daemon, by: Principal) -> Result<RunExport, Refusal> {
        let id = daemon.find_run(&self.id).await?;
        let owner = Owner::Run(id);
        daemon.command_even_if_full(by, Command::Intend(Deed::Export(owner))).await?;
        let mut export = daemon.until(owner, move |core| core.export_run(id, now())).await?;
        let own = daemon.kept_environment(owner).await.unwrap_or_default();
        let transcripts = daemon.transcripts.clone();
        blocking(move || {
            export.transcripts.retain(|session, text| {
                *text = transcripts.log(*session, None);
                !text.is_empty()
            });
            let mut secrets = Secrets::of(&own);
            secrets.learn(&Secrets::of(&self.environment));
            export.masked(&secrets).map_err(|error| {
                Code::Unsupported.because(format!("the secrets in {id} cannot be masked: {error}"))
            })
        })
        .await
    }
}

impl Handle for BackUp {
    async fn handle(self, daemon: &Daemon, by: Principal) -> Result<u64, Refusal> {
        daemon.command_even_if_full(by, Command::Intend(Deed::BackUp)).await?;
        if self.file.is_relative() {
            let refusal = Code::BadInput.because("the backup's path is relative");
            return Err(refusal.hint("give an absolute one"));
        }
        let store = daemon.home.store();
        blocking(move || Store::copy(&store, &self.file)).await
    }
}

impl Daemon {
    /// For what the user may do even while nothing can be stored.
    pub(super) async fn command_even_if_full(
        &self,
        by: Principal,
        command: Command,
    ) -> Result<(), Refusal> {
        match self.mailbox.command(by, command).await {
            Err(refusal) if refusal.code == Code::Store && by == Principal::User => Ok(()),
            result => result,
        }
    }
}
