//! Finding the agents that config names, on the caller's `PATH`.

use std::collections::{BTreeMap, BTreeSet};

use heeler_core::agent::{Agent, Agents, Protocol, REHEARSAL, Tier};
use heeler_core::api::Environment;
use heeler_core::refusal::{Code, Refusal};
use heeler_home::Home;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Config, advice};

const PREFERRED: [&str; 4] = ["claude", "codex", "opencode", "gemini"];

#[derive(Default, Clone, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct AgentEntry {
    /// How heeler speaks to it. The four known agents need none.
    protocol: Option<Protocol>,
    /// Its program, on the caller's `PATH` or relative to this file, and its arguments.
    command: Vec<String>,
    /// One process of an ACP agent holds several sessions at once.
    shared: bool,
    /// Its model for each tier: `fast`, `standard` and `strong`.
    #[schemars(with = "BTreeMap<String, String>")]
    models: BTreeMap<Tier, String>,
}

/// The agents that a command with this environment gets, and the one for work that names none.
pub fn agents(home: &Home, environment: &Environment) -> Result<(Agents, Option<String>), Refusal> {
    let config = Config::load(home)?;
    let agents = config.agents(environment, home);
    let default = config.default_agent(&agents).ok();
    Ok((agents, default))
}

impl Config {
    /// Adds the built-in agents, and what an entry of the same name leaves out.
    pub(super) fn complete_agents(
        &mut self,
        built_in: &BTreeMap<String, AgentEntry>,
        home: &Home,
    ) -> Result<(), Refusal> {
        for (name, usual) in built_in {
            let entry = self.agents.entry(name.clone()).or_default();
            entry.protocol = entry.protocol.or(usual.protocol);
            if entry.protocol == usual.protocol {
                entry.models =
                    usual.models.clone().into_iter().chain(entry.models.clone()).collect();
            }
            if entry.command.is_empty() {
                entry.command = usual.command.clone();
            }
        }
        for (name, entry) in &self.agents {
            let fault = match entry.protocol {
                _ if name == REHEARSAL => "has the name of a built-in agent; rename it",
                None | Some(Protocol::Rehearsal | Protocol::Shell | Protocol::Remote) => {
                    "needs a `protocol`: acp, claude, codex or external"
                }
                Some(Protocol::External) => continue,
                Some(_) if entry.command.is_empty() => {
                    "needs a `command`, such as [\"my-agent\", \"--acp\"]"
                }
                Some(_) => continue,
            };
            let refusal = Code::BadConfig
                .because(format!("{}: [agents.{name}] {fault}", home.config_file().display()));
            let meant = advice::nearest(name, PREFERRED).filter(|it| it != name);
            let hint = meant.map(|meant| format!("did you mean [agents.{meant}]?"));
            return Err(Refusal { hint, ..refusal });
        }
        Ok(())
    }

    pub fn agents(&self, environment: &Environment, home: &Home) -> Agents {
        let mut agents = Agents::default();
        let rehearsal = AgentEntry { protocol: Some(Protocol::Rehearsal), ..AgentEntry::default() };
        for (name, entry) in self.agents.iter().chain([(&REHEARSAL.into(), &rehearsal)]) {
            match entry.find(name, environment, home) {
                Ok(agent) => _ = agents.found.insert(name.clone(), agent),
                Err(refusal) => _ = agents.missing.insert(name.clone(), refusal),
            }
        }
        agents
    }

    pub(super) fn external_agents(&self) -> BTreeSet<String> {
        let external = self.agents.iter().filter(|(_, it)| it.protocol == Some(Protocol::External));
        external.map(|(name, _)| name.clone()).collect()
    }

    /// The agent for work that names none. It is never the rehearsal agent unless config says so.
    pub fn default_agent(&self, agents: &Agents) -> Result<String, Refusal> {
        let configured =
            self.agents.keys().map(String::as_str).filter(|name| !PREFERRED.contains(name));
        let found =
            PREFERRED.into_iter().chain(configured).find(|name| agents.found.contains_key(*name));
        self.default_agent.clone().or(found.map(Into::into)).ok_or_else(|| {
            Code::BadInput
                .because(
                    "no agent is installed: none of claude, codex, opencode and gemini is on PATH",
                )
                .hint("install one, or try the script at no cost with --agent rehearsal")
        })
    }
}

impl AgentEntry {
    fn find(&self, name: &str, environment: &Environment, home: &Home) -> Result<Agent, Refusal> {
        let protocol = self.protocol.unwrap_or(Protocol::Acp);
        let mut command = self.command.clone();
        if let Some(program) = command.first_mut().filter(|_| protocol != Protocol::External) {
            // A relative path starts at the config, so that no repository can supply the program.
            let found =
                which::which_in(&program, environment.get("PATH"), &home.config).map_err(|_| {
                    Code::BadInput
                        .because(format!(
                            "agent `{name}` is not installed: `{program}` was not found"
                        ))
                        .hint("install it and put it on PATH, or choose another with --agent")
                })?;
            *program = found.to_string_lossy().into();
        }
        Ok(Agent {
            name: name.into(),
            protocol,
            command,
            shared: self.shared,
            models: self.models.clone(),
        })
    }
}
