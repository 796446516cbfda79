//! What a runner's own config lets it run, whatever a daemon asks for.

use std::collections::BTreeSet;
use std::num::NonZeroU32;
use std::path::Path;

use heeler_core::agent::{Agents, Permission, Profile, Protocol, Spec};
use heeler_core::api::Environment;
use heeler_core::authority::{Ground, Mode, Policy, Ruling};
use heeler_core::refusal::{Code, Refusal};
use heeler_core::settings::Settings;
use heeler_core::text::Secrets;
use heeler_home::Home;

use crate::config::Config;

/// What stands for a script's `exec()` among the agents.
const EXEC: &str = "exec";
/// Unless memory holds fewer.
const USUAL_SLOTS: u32 = 8;

pub struct Terms {
    pub slots: u32,
    /// The agents that it takes requests for.
    pub offered: BTreeSet<String>,
    pub environment: Environment,
    pub secrets: Secrets,
    agents: Agents,
    widest: Mode,
    settings: Settings,
}

impl Terms {
    pub fn new(
        config: &Config,
        user: &Home,
        own: &Home,
        slots: Option<NonZeroU32>,
    ) -> Result<Self, Refusal> {
        let text = |(name, value): (std::ffi::OsString, std::ffi::OsString)| {
            name.into_string().ok().zip(value.into_string().ok())
        };
        let environment: Environment = std::env::vars_os().filter_map(text).collect();
        let mut agents = config.agents(&environment, user);
        agents.found.retain(|_, agent| agent.protocol != Protocol::External);
        let all = || agents.found.keys().cloned().chain([EXEC.into()]).collect();
        let offered = config.runner.agents.clone().unwrap_or_else(all);
        for name in offered.iter().filter(|name| *name != EXEC) {
            agents.get(name)?;
        }
        let mut settings = config.settings(user);
        settings.private.extend(own.private().canonicalize());
        let slots = slots.or(config.runner.slots).map(NonZeroU32::get).or(settings.slots);
        Ok(Self {
            slots: slots.unwrap_or(settings.free_room.min(USUAL_SLOTS)),
            offered,
            secrets: Secrets::of(&environment),
            environment,
            agents,
            widest: config.runner.permissions.unwrap_or(Mode::Full),
            settings,
        })
    }

    /// No program is the daemon's to choose. The directory is still to be replaced.
    pub fn confine(&self, wanted: &Spec) -> Result<Spec, Refusal> {
        let is_exec = wanted.agent.protocol == Protocol::Shell;
        let name = if is_exec { EXEC } else { &wanted.agent.name };
        if !self.offered.contains(name) {
            return Err(Code::Forbidden.because(format!("this runner does not take `{name}`")));
        }
        let agent = if is_exec { &wanted.agent } else { self.agents.get(name)? }.clone();
        let mode = wanted.mode.min(self.widest);
        Ok(Spec {
            model: wanted.model.as_ref().and_then(|it| agent.model_for(it, &self.settings)),
            agent,
            mode,
            trusted: false,
            shielded: self.settings.shield && mode != Mode::Full,
            ..wanted.clone()
        })
    }

    /// A set-up is any command at all, and nobody is asked about it.
    pub fn allows_setup(&self) -> bool {
        self.widest == Mode::Full && self.offered.contains(EXEC)
    }

    /// Why the runner denies this itself, so that no approval can allow it.
    pub fn denial(&self, permission: &Permission, directory: &Path) -> Option<String> {
        let (private, profile) = (&self.settings.private, &Profile::default());
        let policy = Policy { mode: self.widest, allow: Vec::new() };
        match policy.judge(permission, &Ground { directory, private, profile, rules: &[] }) {
            Ruling::Deny(why) => Some(why),
            Ruling::Allow | Ruling::Ask => None,
        }
    }
}
