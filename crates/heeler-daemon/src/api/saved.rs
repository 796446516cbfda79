//! Starting and resuming runs for a caller that has no directory or environment of its own.

use std::path::PathBuf;

use heeler_core::api::{
    ContinueRun, ListRuns, ListSaved, Place, ResumeRun, SavedView, StartRun, StartSaved,
};
use heeler_core::authority::{Deed, Principal};
use heeler_core::command::Command;
use heeler_core::id::{Owner, RunId};
use heeler_core::refusal::{Code, Refusal};
use heeler_core::run::RunView;
use heeler_script::Library;

use super::Handle;
use super::place::blocking;
use crate::{Daemon, new_id};

/// How many runs back a directory is offered.
const RECENT_RUNS: u32 = 100;

impl Handle for ListSaved {
    async fn handle(self, daemon: &Daemon, by: Principal) -> Result<Vec<SavedView>, Refusal> {
        daemon.intend_without_place(by, Deed::Start).await?;
        let environment = daemon.last_environment()?;
        let directories = daemon.recent_directories(by).await?;
        let saved = move |directory: PathBuf| {
            let place = Place { directory, environment: environment.clone() };
            let entries = Library::new(&place).list().into_iter();
            let readable = entries.filter_map(|it| Some((it.name, it.description?)));
            SavedView { workflows: readable.collect(), directory: place.directory }
        };
        blocking(move || Ok(directories.into_iter().map(saved).collect())).await
    }
}

impl Handle for StartSaved {
    async fn handle(self, daemon: &Daemon, by: Principal) -> Result<RunView, Refusal> {
        daemon.intend_without_place(by, Deed::Start).await?;
        if !daemon.recent_directories(by).await?.contains(&self.directory) {
            let message = format!("no recent run worked in {}", self.directory.display());
            return Err(Code::BadInput.because(message).hint("start it there, from a terminal"));
        }
        let start = StartRun {
            id: RunId(new_id()),
            workflow: self.name,
            source: None,
            conversation: None,
            args: self.args,
            agent: self.agent,
            limits: self.limits,
            mode: None,
            allow: Vec::new(),
            isolate: false,
            remote: false,
            unattended: false,
            tied: false,
            place: Place { directory: self.directory, environment: daemon.last_environment()? },
        };
        daemon.call(by, start).await
    }
}

impl Handle for ContinueRun {
    async fn handle(self, daemon: &Daemon, by: Principal) -> Result<RunView, Refusal> {
        let id = daemon.find_run(&self.id).await?;
        daemon.intend_without_place(by, Deed::Control(Owner::Run(id))).await?;
        let place = Place {
            directory: daemon.run_update(id, None).await?.run.directory,
            environment: daemon.environment_to_resume(by, Owner::Run(id)).await?,
        };
        let Self { id, limits } = self;
        let resume = ResumeRun { id, script: None, limits, unattended: false, tied: false, place };
        Ok(daemon.call(by, resume).await?.run)
    }
}

impl Daemon {
    /// The user's environment is lent to no agent.
    async fn intend_without_place(&self, by: Principal, deed: Deed) -> Result<(), Refusal> {
        if by.is_agent() {
            let refusal = Code::Forbidden.because("an agent must give its own place");
            return Err(refusal.hint("call run.start or run.resume"));
        }
        self.mailbox.command(by, Command::Intend(deed)).await
    }

    /// Newest first.
    async fn recent_directories(&self, by: Principal) -> Result<Vec<PathBuf>, Refusal> {
        let mut directories = Vec::new();
        for run in self.call(by, ListRuns { limit: Some(RECENT_RUNS) }).await? {
            if !directories.contains(&run.directory) {
                directories.push(run.directory);
            }
        }
        Ok(directories)
    }
}
