//! What the files around a caller say: config, agents, agent files and workflows.

use heeler_core::agent::{AgentTypes, Agents, Profile};
use heeler_core::api::{Environment, Place};
use heeler_core::authority::{Deed, Mode, Policy, Principal};
use heeler_core::command::Command;
use heeler_core::id::Owner;
use heeler_core::refusal::{Code, Refusal};
use heeler_core::usage::Caps;
use heeler_core::work::Charter;

use crate::cluster::no_cluster;
use crate::config::{Ceilings, Config};
use crate::{Daemon, agent_files, nats};

/// For a machine that has no agent and names none.
const USUAL_REMOTE_AGENT: &str = "claude";

pub struct Survey {
    pub place: Place,
    pub config: Config,
    pub ceilings: Ceilings,
    pub agents: Agents,
    pub agent_types: AgentTypes,
}

impl Daemon {
    /// Checks that the caller may do the deed, and then looks around its place.
    pub(super) async fn survey(
        &self,
        by: Principal,
        deed: Deed,
        mut place: Place,
    ) -> Result<Survey, Refusal> {
        self.mailbox.command(by, Command::Intend(deed)).await?;
        place.environment = self.environment_for(by, place.environment).await?;
        self.remember_environment(by, &place.environment);
        let config = self.reconfigure()?;
        let home = self.home.clone();
        blocking(move || {
            place.directory = place.directory.canonicalize().map_err(|error| {
                Code::BadInput
                    .because(format!("cannot work in {}: {error}", place.directory.display()))
            })?;
            Ok(Survey {
                ceilings: Ceilings::load(&place.directory, &home)?,
                agents: config.agents(&place.environment, &home),
                agent_types: agent_files::load(&heeler_script::folders(&place, "agents")),
                config,
                place,
            })
        })
        .await
    }

    /// An agent passes on the environment that it was given. With one of its own choosing, it could
    /// have any program started outside its sandbox.
    pub(super) async fn environment_for(
        &self,
        by: Principal,
        offered: Environment,
    ) -> Result<Environment, Refusal> {
        match by.agent() {
            Some(owner) => self.kept_environment(owner).await,
            None => Ok(offered),
        }
    }

    pub(super) fn remember_environment(&self, by: Principal, environment: &Environment) {
        if by == Principal::User {
            self.signals.environment.send_replace(Some(environment.clone()));
            // Only a later resume would miss it, and says so itself.
            self.home.keep_bare_environment(environment).ok();
        }
    }

    pub(super) fn last_environment(&self) -> Result<Environment, Refusal> {
        self.signals.environment.borrow().clone().ok_or_else(|| {
            Code::WrongState
                .because("the daemon has no environment to give to agents")
                .hint("run `heeler open`; the daemon keeps that terminal's until it stops")
        })
    }

    /// For a caller that gives none. The user's is lent to no agent.
    pub(super) async fn environment_to_resume(
        &self,
        by: Principal,
        owner: Owner,
    ) -> Result<Environment, Refusal> {
        match self.kept_environment(owner).await {
            Err(_) if !by.is_agent() => self
                .last_environment()
                .or_else(|refusal| self.home.bare_environment().or(Err(refusal))),
            kept => kept,
        }
    }

    pub(super) async fn kept_environment(&self, owner: Owner) -> Result<Environment, Refusal> {
        self.mailbox.inspect(move |engine| Ok(engine.world.environment(owner))).await?.ok_or_else(
            || {
                Code::WrongState
                    .because(format!("the environment of {owner} was deleted when it ended"))
                    .hint("resume it from a terminal, with `heeler resume`")
            },
        )
    }

    /// Puts the config file in force as it is now.
    pub(super) fn reconfigure(&self) -> Result<Config, Refusal> {
        let config = self.config.load()?;
        self.mailbox.tell(Command::Configure(Box::new(config.settings(&self.home))));
        Ok(config)
    }
}

impl Survey {
    /// The named agent, else the default one, if it can be used.
    pub fn agent(&self, named: Option<String>) -> Result<String, Refusal> {
        let name = named.map_or_else(|| self.config.default_agent(&self.agents), Ok)?;
        self.agents.get(&name)?;
        Ok(name)
    }

    /// Leaves the agents to runners, if NATS is there. Gives the default one, as this machine has it.
    pub async fn go_remote(&mut self) -> Result<String, Refusal> {
        nats::probe(self.config.cluster.as_ref().ok_or_else(no_cluster)?).await?;
        let usual = self.config.default_agent(&self.agents).unwrap_or(USUAL_REMOTE_AGENT.into());
        self.agents = std::mem::take(&mut self.agents).on_runners();
        Ok(usual)
    }

    pub fn charter(
        &self,
        by: Principal,
        mode: Option<Mode>,
        allow: Vec<String>,
        caps: &Caps,
    ) -> Charter {
        let guest_mode = || self.config.mcp.allowance().policy.mode.min(Mode::default());
        let mode = mode.or_else(|| matches!(by, Principal::Guest(_)).then(guest_mode));
        Charter {
            directory: self.place.directory.clone(),
            agents: self.agents.clone(),
            policy: Policy { mode: self.ceilings.mode(mode), allow },
            caps: caps.within(&self.ceilings.caps()),
            inherited: Profile::default(),
            starter: by,
            unattended: false,
            isolation: Default::default(),
        }
    }
}

/// For work on files, which must not hold up the streams of other clients.
pub async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Refusal> + Send + 'static,
) -> Result<T, Refusal> {
    tokio::task::spawn_blocking(work).await.map_err(|error| Code::Unavailable.because(error))?
}
