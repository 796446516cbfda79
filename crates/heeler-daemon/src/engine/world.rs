//! Performing the core's effects.

use std::collections::{HashMap, VecDeque};
use std::path::PathBuf;

use heeler_agents::Awake;
use heeler_core::api::{Environment, Place};
use heeler_core::ask::{AskView, Verdict};
use heeler_core::authority::Principal;
use heeler_core::batch::{Batch, Effect};
use heeler_core::command::Command;
use heeler_core::exec::ExecResult;
use heeler_core::id::{Owner, RunId};
use heeler_core::refusal::{Code, Refusal};
use heeler_core::script::{Key, WorkflowRef};
use heeler_core::{Core, schema};
use heeler_script::Library;
use tokio::runtime;

use super::script::ScriptThread;
use super::worktrees::{Worktrees, empty_bin};
use crate::upkeep::{Reserve, Standby};
use crate::{Daemon, permission_tool};

const REMEMBERED_ENVIRONMENTS: usize = 64;

pub struct World {
    daemon: Daemon,
    runtime: runtime::Handle,
    scripts: HashMap<RunId, ScriptThread>,
    awake: Option<Awake>,
    heeler: PathBuf,
    standby: Option<Standby>,
    pub(super) reserve: Reserve,
    worktrees: Worktrees,
    /// Of the work that ended last, in memory only, for a client that has none to resume it with.
    environments: VecDeque<(Owner, Environment)>,
}

impl World {
    pub fn new(daemon: Daemon, heeler: PathBuf) -> Self {
        let runtime = runtime::Handle::current();
        empty_bin(&daemon.home.worktrees());
        let reserve = Reserve::of(&daemon.home);
        reserve.fill();
        Self {
            daemon,
            runtime,
            scripts: HashMap::new(),
            awake: None,
            heeler,
            standby: None,
            reserve,
            worktrees: Worktrees::default(),
            environments: VecDeque::new(),
        }
    }

    pub(super) fn tell(&self, command: Command) {
        self.daemon.mailbox.tell(command);
    }

    /// Tells clients that any view may have changed.
    pub(super) fn announce(&self) {
        self.daemon.signals.anything.send_replace(());
    }

    pub(super) fn dismiss_workers(&self) {
        self.daemon.signals.claimants.dismiss();
    }

    /// Puts the config in force, if its file has been edited.
    pub(super) fn reconfiguration(&self) -> Option<Command> {
        let Daemon { config, home, .. } = &self.daemon;
        // The fault itself is not logged, as it may quote a credential.
        let warn = |_: &Refusal| tracing::warn!("the config has a fault, so its edit is ignored");
        let config = config.is_edited().then(|| config.load())?.inspect_err(warn).ok()?;
        Some(Command::Configure(Box::new(config.settings(home))))
    }

    /// Gives the commands that answer effects on the spot.
    pub(super) fn perform(&mut self, batch: Batch, core: &Core) -> Vec<Command> {
        let answers = self.perform_all(batch.effects, core);
        if !batch.changed.is_empty() {
            self.awake = core.is_working().then(|| self.awake.take().unwrap_or_else(Awake::hold));
            let begin =
                || Standby::begin(self.daemon.home.clone(), self.heeler.clone(), &self.runtime);
            self.standby = core.waits_alone().then(|| self.standby.take().unwrap_or_else(begin));
        }
        if !batch.changed.is_empty() || !batch.events.is_empty() {
            self.announce();
        }
        for owner in batch.changed {
            self.daemon.signals.changed.send(owner).ok();
        }
        answers
    }

    pub(super) fn perform_all(&mut self, effects: Vec<Effect>, core: &Core) -> Vec<Command> {
        effects.into_iter().filter_map(|effect| self.perform_one(effect, core)).collect()
    }

    fn perform_one(&mut self, effect: Effect, core: &Core) -> Option<Command> {
        match effect {
            Effect::StartScript { script, program, journal } => {
                let (mailbox, runtime) = (&self.daemon.mailbox, &self.runtime);
                let thread = ScriptThread::spawn(script, *program, journal, mailbox, runtime);
                self.scripts.insert(script.run, thread);
            }
            Effect::Settle(run, settlement) => self.scripts.get(&run)?.settle(settlement),
            Effect::StopScript(run) => _ = self.scripts.remove(&run),
            Effect::Load { run, key, workflow } => self.load(run, key, workflow, core),
            Effect::Rehearse { claim, schema } => {
                return Some(Command::Answer(claim, schema::rehearse(schema.as_ref())));
            }
            Effect::RehearseExec(claim) => {
                return Some(Command::Answer(claim, ExecResult::rehearsed()));
            }
            Effect::Hand(ticket, claim) => {
                return self.daemon.signals.claimants.hand(ticket, *claim);
            }
            Effect::Git(base, task) => {
                return self.worktrees.perform(base, task, &self.daemon, &self.runtime);
            }
            Effect::Order(attempt, order) => self.daemon.pool.order(attempt, order),
            Effect::Cluster(dispatch) => self.daemon.dispatch(*dispatch, &self.runtime),
            Effect::Note(session, note) => self.daemon.transcripts.note(session, note),
            Effect::Consult { owner, ask, or_deny } => self.consult(owner, *ask, or_deny, core),
            Effect::Retire(owner) => self.retire(owner),
            Effect::Deliver(push) => _ = self.runtime.spawn(self.daemon.clone().deliver(*push)),
            Effect::Sweep => _ = self.runtime.spawn(self.daemon.clone().sweep_unasked()),
            Effect::Disconnect(token) => _ = self.daemon.signals.revoked.send(token),
        }
        None
    }

    fn load(&self, run: RunId, key: Key, workflow: WorkflowRef, core: &Core) {
        let Some(work) = core.work(Owner::Run(run)) else { return };
        let place = Place {
            directory: work.charter().directory.clone(),
            environment: self.environment(Owner::Run(run)).unwrap_or_default(),
        };
        let mailbox = self.daemon.mailbox.clone();
        self.runtime.spawn_blocking(move || {
            mailbox.tell(Command::Loaded {
                run,
                key,
                workflow: Library::new(&place).find(&workflow),
            });
        });
    }

    fn consult(&self, owner: Owner, ask: AskView, or_deny: bool, core: &Core) {
        let command = core.settings().permission_tool.clone().unwrap_or_default();
        let (mailbox, log) = (self.daemon.mailbox.clone(), self.daemon.home.log());
        self.runtime.spawn(async move {
            let undecided = || Verdict::Deny(Some("the permission tool did not allow this".into()));
            if let Some(verdict) =
                permission_tool::consult(&command, &ask, &log).await.or(or_deny.then(undecided))
            {
                let decide = Command::Decide {
                    owner,
                    ask: ask.id,
                    verdict,
                    binding: Some(ask.binding.to_string()),
                };
                // A person may have been quicker.
                mailbox.command(Principal::PermissionTool, decide).await.ok();
            }
        });
    }

    fn retire(&mut self, owner: Owner) {
        if let Some(environment) = self.environment(owner) {
            self.environments.push_front((owner, environment));
            self.environments.truncate(REMEMBERED_ENVIRONMENTS);
        }
        self.daemon.home.forget_environment(owner);
        let (retired, daemon) = (self.daemon.pool.retire(owner), self.daemon.clone());
        self.runtime.spawn(async move {
            retired.await;
            daemon.mailbox.tell(Command::Retired(owner));
            daemon.signals.retired.notify_waiters();
        });
    }

    pub fn environment(&self, owner: Owner) -> Option<Environment> {
        let remembered =
            || self.environments.iter().find(|(of, _)| *of == owner).map(|(_, it)| it.clone());
        self.daemon.home.environment(owner).ok().or_else(remembered)
    }

    pub(super) fn save_environment(
        &self,
        owner: Owner,
        environment: &Environment,
    ) -> Result<(), Refusal> {
        self.daemon.home.save_environment(owner, environment).map_err(|error| {
            Code::Store
                .because(format!(
                    "cannot write in {}: {error}",
                    self.daemon.home.private().display()
                ))
                .hint("free some disk space, or check its permissions")
        })
    }

    pub(super) fn spool_error(&self) -> Option<Refusal> {
        self.daemon.pool.lacks_room().then(|| {
            let folder = self.daemon.home.keepers();
            Code::Store
                .because(format!("cannot write agents' output in {}", folder.display()))
                .hint("free some disk space; work goes on once it can be written")
        })
    }

    pub(super) fn drop_stray_environments(&self, live: &[Owner]) {
        self.daemon.home.keep_only_environments(live).ok();
    }
}
