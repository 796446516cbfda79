//! heeler's own files and processes, and what they need of the machine.

use heeler_agents::worktree::git_version;
use heeler_core::api::DaemonStatus;
use heeler_core::oversight::LOW_DISK;
use heeler_home::Home;
use heeler_store::Store;

use super::{Check, State};
use crate::client::Client;
use crate::service::{Service, Standing};
use crate::ui;

/// For one that has loaded.
pub fn config(home: &Home) -> Check {
    let file = home.config_file();
    let absent = if file.exists() { "" } else { "the defaults, as there is no " };
    State::Ok.of("config", format!("{absent}{}", file.display()))
}

/// Starts one, which is the only sure test.
pub async fn daemon(client: &Client) -> Check {
    match client.insist(&DaemonStatus {}).await {
        Ok(daemon) => match daemon.store_error {
            None => State::Ok.of("daemon", format!("heeler {} at {}", daemon.version, daemon.url)),
            Some(error) => State::Failed
                .of("daemon", format!("nothing can be stored: {error}"))
                .fix("free some disk space; work then goes on by itself"),
        },
        Err(refusal) => Check::failed("daemon", &refusal),
    }
}

pub fn store(home: &Home) -> Check {
    let path = home.store();
    if !path.exists() {
        return State::Off.of("store", format!("there is no {}", path.display()));
    }
    match Store::verify(&path) {
        Ok(()) => State::Ok.of("store", format!("{} is sound", path.display())),
        Err(refusal) => Check::failed("store", &refusal),
    }
}

pub fn disk(home: &Home) -> Check {
    let folder = home.state.ancestors().find(|folder| folder.exists());
    let free = folder.and_then(heeler_agents::disk).unwrap_or_default().free_bytes;
    let detail = format!("{} free", ui::size(free));
    if free < LOW_DISK {
        return State::Warning.of("disk", detail).fix("`heeler gc` frees what heeler can spare");
    }
    State::Ok.of("disk", detail)
}

/// Only worktrees need it.
pub fn git() -> Check {
    match git_version() {
        Ok(version) => State::Ok.of("git", version.trim_start_matches("git ")),
        Err(refusal) => State::Warning.of("git", refusal).fix("install a current git, on PATH"),
    }
}

pub fn service(client: &Client) -> Check {
    let service = match Service::of(client) {
        Ok(service) => service,
        Err(refusal) => return State::Off.of("service", refusal),
    };
    let (state, detail) = match service.standing() {
        Standing::Running => return State::Ok.of("service", service.file.display()),
        Standing::Absent => (State::Off, "none, so after a reboot runs wait for your next command"),
        Standing::Outdated => (State::Warning, "it names another heeler program"),
        Standing::Stopped => (State::Warning, "it is installed, but does not run"),
    };
    state.of("service", detail).fix("`heeler service install` sets it up")
}
