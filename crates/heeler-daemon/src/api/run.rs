//! The routes of runs.

use heeler_core::api::{
    CancelRun, ListRuns, PauseRun, ResumeRun, RunLog, RunUpdate, SearchRuns, ShowRun, StartRun,
};
use heeler_core::authority::{Deed, Principal};
use heeler_core::command::Command;
use heeler_core::id::{Owner, RunId};
use heeler_core::refusal::Refusal;
use heeler_core::run::{Line, NewRun, Resumption, RunView};
use heeler_core::script::Workflow;
use heeler_core::work::Charter;
use heeler_script::Library;

use super::Handle;
use super::find::not_found;
use super::isolation::Need;
use super::place::{Survey, blocking};
use crate::Daemon;
use crate::engine::{Engine, now};

impl Handle for StartRun {
    async fn handle(self, daemon: &Daemon, by: Principal) -> Result<RunView, Refusal> {
        let mut survey = daemon.survey(by, Deed::Start, self.place).await?;
        let usual = if self.remote { Some(survey.go_remote().await?) } else { None };
        let workflow = survey.workflow(self.workflow, self.source).await?;
        let agent = survey.agent(self.agent.or(usual))?;
        let all = self.isolate || self.remote && survey.is_in_repository();
        let need = survey.need(&workflow, self.args.as_ref(), &agent, all);
        let mut isolation = survey.isolation(daemon, Owner::Run(self.id), need).await?;
        // Runners need the base, but only `--isolate` asks it of external workers too.
        isolation.all &= self.isolate;
        let charter = survey.charter(by, self.mode, self.allow, &self.limits.caps);
        let new = NewRun {
            id: self.id,
            limits: self.limits,
            charter: Charter { unattended: self.unattended, isolation, ..charter },
            workflow,
            args: self.args,
            agent,
            agent_types: survey.agent_types,
            tied: self.tied,
            conversation: self.conversation,
        };
        daemon
            .mailbox
            .command_in(Some(survey.place.environment), by, Command::StartRun(Box::new(new)))
            .await?;
        Ok(daemon.run_update(self.id, None).await?.run)
    }
}

impl Handle for ResumeRun {
    async fn handle(self, daemon: &Daemon, by: Principal) -> Result<RunUpdate, Refusal> {
        let run = daemon.find_run(&self.id).await?;
        let mut survey = daemon.survey(by, Deed::Control(Owner::Run(run)), self.place).await?;
        let is_remote = daemon.until(Owner::Run(run), move |core| {
            Some(core.work(Owner::Run(run))?.charter().agents.remote)
        });
        if is_remote.await? {
            survey.go_remote().await?;
        }
        let workflow = match self.script {
            Some(path) => Some(survey.workflow(path.to_string_lossy().into(), None).await?),
            None => None,
        };
        let before = daemon.run_update(run, None).await?;
        let has_base = daemon.until(Owner::Run(run), move |core| {
            Some(core.work(Owner::Run(run))?.charter().isolation.base().is_ok())
        });
        let edited = if has_base.await? { None } else { workflow.as_ref() };
        let need = edited.map_or(Need::None, |it| survey.need(it, None, &before.run.agent, false));
        let resumption = Resumption {
            run,
            isolation: survey.isolation(daemon, Owner::Run(run), need).await?,
            workflow,
            directory: survey.place.directory,
            agents: survey.agents,
            agent_types: survey.agent_types,
            limits: self.limits,
            ceiling: survey.ceilings.caps(),
            unattended: self.unattended,
            tied: self.tied,
        };
        let environment = before.run.state.is_at_rest().then_some(survey.place.environment);
        daemon
            .mailbox
            .command_in(environment, by, Command::ResumeRun(Box::new(resumption)))
            .await?;
        daemon.run_update(run, Some(before.next)).await
    }
}

impl Handle for ListRuns {
    async fn handle(self, daemon: &Daemon, by: Principal) -> Result<Vec<RunView>, Refusal> {
        let limit = self.limit.unwrap_or(u32::MAX);
        daemon.call(by, SearchRuns { limit, ..SearchRuns::default() }).await
    }
}

impl Handle for SearchRuns {
    async fn handle(self, daemon: &Daemon, _: Principal) -> Result<Vec<RunView>, Refusal> {
        let list = move |engine: &mut Engine| {
            let stored = engine.store.search_runs(&self)?;
            Ok(stored
                .into_iter()
                .map(|run| engine.core.listed_run(run.id, now()).unwrap_or(run))
                .map(|run| engine.with_hold_up(run))
                .collect())
        };
        daemon.mailbox.inspect(list).await
    }
}

impl Handle for ShowRun {
    async fn handle(self, daemon: &Daemon, _: Principal) -> Result<RunView, Refusal> {
        let id = daemon.find_run(&self.id).await?;
        let read = move |engine: &mut Engine| {
            engine.load(Owner::Run(id))?;
            let run = engine.core.run_view(id, self.requests, now());
            Ok(engine.with_hold_up(run.ok_or_else(|| not_found("run", id, "heeler runs"))?))
        };
        daemon.mailbox.inspect(read).await
    }
}

impl Handle for RunLog {
    async fn handle(self, daemon: &Daemon, _: Principal) -> Result<Vec<Line>, Refusal> {
        let id = daemon.find_run(&self.id).await?;
        Ok(daemon.run_update(id, Some(0)).await?.lines)
    }
}

impl Handle for PauseRun {
    async fn handle(self, daemon: &Daemon, by: Principal) -> Result<RunView, Refusal> {
        daemon.bring_to_rest(&self.id, by, Command::PauseRun).await
    }
}

impl Handle for CancelRun {
    async fn handle(self, daemon: &Daemon, by: Principal) -> Result<RunView, Refusal> {
        daemon.bring_to_rest(&self.id, by, Command::CancelRun).await
    }
}

impl Daemon {
    pub(super) async fn run_update(
        &self,
        id: RunId,
        since: Option<usize>,
    ) -> Result<RunUpdate, Refusal> {
        let read = move |engine: &mut Engine| {
            engine.load(Owner::Run(id))?;
            let update = engine
                .core
                .run_update(id, since, now())
                .ok_or_else(|| not_found("run", id, "heeler runs"))?;
            Ok(RunUpdate { run: engine.with_hold_up(update.run), ..update })
        };
        self.mailbox.inspect(read).await
    }

    async fn bring_to_rest(
        &self,
        id: &str,
        by: Principal,
        command: fn(RunId) -> Command,
    ) -> Result<RunView, Refusal> {
        let id = self.find_run(id).await?;
        self.mailbox.command(by, command(id)).await?;
        let over = |update: &RunUpdate| update.last || !update.run.state.is_at_rest();
        let ended =
            self.until(Owner::Run(id), move |core| core.run_update(id, None, now()).filter(over));
        tokio::select! {
            update = ended => Ok(update?.run),
            // It is at rest, and only the end of its agents waits to be recorded.
            () = self.until_unwritable() => Ok(self.run_update(id, None).await?.run),
        }
    }
}

impl Survey {
    /// Reads a workflow by its path or name, unless its source is given, and checks the agents that it names.
    async fn workflow(&self, named: String, source: Option<String>) -> Result<Workflow, Refusal> {
        let (place, agents) = (self.place.clone(), self.agents.clone());
        blocking(move || {
            let workflow = Library::new(&place).take(&named, source.as_deref())?;
            for (name, position) in heeler_script::named_agents(&workflow) {
                agents
                    .get(&name)
                    .map_err(|it| Refusal { message: format!("{position}: {it}"), ..it })?;
            }
            Ok(workflow)
        })
        .await
    }
}
