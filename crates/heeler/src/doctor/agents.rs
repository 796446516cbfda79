//! Each agent, and its hooks.

use futures_util::future::join_all;
use heeler_agents::adapter::checkup::{self, Checkup, Login};
use heeler_agents::hook::Vendor;
use heeler_agents::hook::install::{self, Installer};
use heeler_core::agent::{Agent, Agents, Protocol};
use heeler_core::api::Environment;
use semver::Version;

use super::{Check, State};
use crate::client::Client;
use crate::ui;

pub async fn check(agents: &Agents, default: Option<&str>, around: &Environment) -> Vec<Check> {
    let programs = (agents.found.values())
        .filter(|it| matches!(it.protocol, Protocol::Claude | Protocol::Codex | Protocol::Acp));
    let mut checks = join_all(programs.map(|agent| installed(agent, around))).await;
    let default = default_agent(agents, default, &checks);
    checks.extend(agents.missing.iter().map(|(name, refusal)| match Vendor::named(name) {
        Some(_) => State::Off.of(title(name), "not installed"),
        None => Check { state: State::Warning, ..Check::failed(title(name), refusal) },
    }));
    checks.push(default);
    checks
}

fn title(agent: &str) -> String {
    format!("agent {agent}")
}

async fn installed(agent: &Agent, environment: &Environment) -> Check {
    let name = title(&agent.name);
    let Checkup { version, login } = match checkup::examine(agent, environment).await {
        Ok(checkup) => checkup,
        Err(error) => {
            let command = ui::shell_text(&agent.command);
            let check = State::Warning.of(name, format!("it does not work: {error}"));
            return check.fix(format!("run `{command}` to see why; update or reinstall it"));
        }
    };
    let found = version.as_ref().map_or("found", |version| &version.found);
    let other = version.as_ref().filter(|version| version.found != version.tested);
    let tested = other.map(|it| format!(" (heeler is tested with {})", it.tested));
    let found = format!("{found}{}", tested.unwrap_or_default());
    let older = other.filter(|it| Version::parse(&it.found).ok() < Version::parse(it.tested).ok());
    match (login, older) {
        (Login::Missing { cause, advice }, _) => {
            State::Warning.of(name, format!("{found}, but {cause}")).fix(advice)
        }
        (_, Some(older)) => State::Warning
            .of(name, format!("{found}, which is too old to rely on"))
            .fix(format!("update it to {} or newer", older.tested)),
        (Login::Limited { advice }, None) => {
            State::Ok.of(name, format!("{found}, with its own models only")).fix(advice)
        }
        (Login::Ready, None) => State::Ok.of(name, format!("{found}, logged in")),
    }
}

/// Trouble with any other agent is only a warning, as that one may never be used.
fn default_agent(agents: &Agents, default: Option<&str>, installed: &[Check]) -> Check {
    const NAME: &str = "default agent";
    let Some(default) = default else {
        return State::Warning.of(NAME, "no agent is installed, so only rehearsals can run").fix(
            "put claude, codex, opencode or gemini on PATH, or add one under [agents] in the config",
        );
    };
    let is_unfit = |check: &Check| check.name == title(default) && check.state != State::Ok;
    match agents.get(default) {
        Err(refusal) => Check::failed(NAME, &refusal),
        Ok(_) if installed.iter().any(is_unfit) => State::Failed
            .of(NAME, format!("{default} is not ready"))
            .fix("fix that as above, or set `default_agent` in the config"),
        Ok(_) => State::Ok.of(NAME, default),
    }
}

pub fn hooks(client: &Client) -> Vec<Check> {
    const FIX: &str = "heeler watch install";
    let environment = client.environment();
    let installer =
        Installer { heeler: client.program(), home: client.home(), environment: &environment };
    let standings = Vendor::ALL.map(|vendor| installer.status(vendor));
    let check = |state, detail: &str, wanted| {
        let agents = standings.iter().filter(|it| it.state == wanted).map(|it| it.agent);
        let agents = agents.collect::<Vec<_>>().join(", ");
        (!agents.is_empty()).then(|| State::of(state, "hooks", format!("{detail} {agents}")))
    };
    let broken = (standings.iter().filter_map(|it| it.note.as_ref()))
        .map(|note| State::Warning.of("hooks", note).fix("correct that file"));
    let outdated = check(State::Warning, "outdated in", install::State::Outdated);
    let unwatched = check(State::Off, "none in", install::State::Unwatched);
    (check(State::Ok, "watching", install::State::Watched).into_iter())
        .chain(outdated.map(|it| it.fix(format!("`{FIX}` brings them up to date"))))
        .chain(
            unwatched.map(|it| it.fix(format!("`{FIX}` shows the agents that you start by hand"))),
        )
        .chain(broken)
        .collect()
}
