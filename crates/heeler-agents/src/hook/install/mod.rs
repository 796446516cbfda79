//! Putting heeler's hooks into the agents' own settings, and taking them out again.

mod events;
mod trust;

use std::path::{Path, PathBuf};
use std::{fs, io};

use heeler_core::api::Environment;
use heeler_home::Home;
use serde::Serialize;

use super::Vendor;
use crate::adapter::settings::replace;

const PLUGIN: &str = include_str!("../plugin/heeler.js");
const PLUGIN_COMMAND: &str = r#"["heeler", "hook", "opencode"]"#;

pub struct Installer<'a> {
    /// This binary.
    pub heeler: &'a Path,
    pub home: &'a Home,
    pub environment: &'a Environment,
}

/// How one agent stands.
#[derive(Debug, Serialize)]
pub struct Standing {
    pub agent: &'static str,
    pub state: State,
    pub file: PathBuf,
    /// Why the file is as it was, or what the user must still do.
    pub note: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum State {
    Watched,
    Unwatched,
    /// It has hooks of another heeler program or home, or not all of them.
    Outdated,
    NotInstalled,
    Failed,
}

/// One agent's file that heeler has a part in.
struct Target<'a> {
    installer: &'a Installer<'a>,
    vendor: Vendor,
    file: PathBuf,
}

impl Installer<'_> {
    pub async fn install(&self, vendor: Vendor) -> Standing {
        let target = self.target(vendor);
        if !target.is_installed() {
            return target.standing(Ok(State::NotInstalled));
        }
        let mut standing = target.standing(target.install().map(|()| State::Watched));
        if vendor == Vendor::Codex && standing.state == State::Watched {
            let trusted = trust::grant(self.environment, &target.command()).await;
            standing.note = trusted.err().map(|error| {
                format!("Codex did not take the hooks as trusted ({error}): accept them at its next start")
            });
        }
        standing
    }

    pub async fn remove(&self, vendor: Vendor) -> Standing {
        let target = self.target(vendor);
        if vendor == Vendor::Codex && matches!(target.state(), Ok(State::Watched)) {
            // Trust in a hook that is gone allows nothing.
            trust::revoke(self.environment, &target.command(), &target.file).await.ok();
        }
        target.standing(target.remove().and_then(|()| target.state()))
    }

    pub fn status(&self, vendor: Vendor) -> Standing {
        let target = self.target(vendor);
        target.standing(target.state())
    }

    fn target(&self, vendor: Vendor) -> Target<'_> {
        let name = match vendor {
            Vendor::Claude | Vendor::Gemini => "settings.json",
            Vendor::Codex => "hooks.json",
            Vendor::Opencode => "plugins/heeler.js",
        };
        let file = vendor.folder(self.environment).map(|folder| folder.join(name));
        Target { installer: self, vendor, file: file.unwrap_or_default() }
    }
}

impl Target<'_> {
    fn is_installed(&self) -> bool {
        let path = self.installer.environment.get("PATH");
        which::which_in(self.vendor.name(), path, "/").is_ok()
            || self.vendor.folder(self.installer.environment).is_some_and(|it| it.is_dir())
    }

    fn state(&self) -> io::Result<State> {
        Ok(match self.read()? {
            Some(text) if self.with_hooks(&text)? == text => State::Watched,
            Some(text) if self.without_hooks(&text)? != text => State::Outdated,
            _ if self.is_installed() => State::Unwatched,
            _ => State::NotInstalled,
        })
    }

    fn install(&self) -> io::Result<()> {
        self.installer.home.create()?;
        let old = self.read()?;
        let new = self.with_hooks(old.as_deref().unwrap_or_default())?;
        if old.is_none() {
            fs::create_dir_all(self.file.parent().ok_or(io::ErrorKind::NotFound)?)?;
            fs::write(self.receipt(), "")?;
            return fs::write(&self.file, new);
        }
        if old.as_ref() == Some(&new) { Ok(()) } else { replace(&self.file, &new) }
    }

    fn remove(&self) -> io::Result<()> {
        let Some(old) = self.read()? else { return Ok(()) };
        let new = self.without_hooks(&old)?;
        let made_here = fs::remove_file(self.receipt()).is_ok() || self.vendor == Vendor::Opencode;
        if made_here && new.chars().all(|it| it.is_whitespace() || "{}".contains(it)) {
            return fs::remove_file(&self.file);
        }
        if new == old { Ok(()) } else { replace(&self.file, &new) }
    }

    fn with_hooks(&self, text: &str) -> io::Result<String> {
        match self.vendor {
            Vendor::Opencode => {
                Ok(PLUGIN.replace(PLUGIN_COMMAND, &serde_json::to_string(&self.words())?))
            }
            vendor => events::set_hooks(text, vendor, Some(&self.command())),
        }
    }

    fn without_hooks(&self, text: &str) -> io::Result<String> {
        match self.vendor {
            Vendor::Opencode => Ok(String::new()),
            vendor => events::set_hooks(text, vendor, None),
        }
    }

    fn words(&self) -> [String; 7] {
        let Installer { heeler, home, .. } = self.installer;
        let [heeler, config, state] =
            [*heeler, &home.config, &home.state].map(|path| path.to_string_lossy());
        [&heeler, "hook", self.vendor.name(), "--config", &config, "--state", &state]
            .map(Into::into)
    }

    /// It stays silent, and succeeds, also once heeler is uninstalled.
    fn command(&self) -> String {
        let words = self.words();
        let line = shlex::try_join(words.iter().map(String::as_str)).expect("a path holds no NUL");
        format!("{line} 2>/dev/null || true")
    }

    /// It exists if the user had no such file before.
    fn receipt(&self) -> PathBuf {
        self.installer.home.hooks().join(format!("created-{}", self.vendor.name()))
    }

    fn read(&self) -> io::Result<Option<String>> {
        match fs::read_to_string(&self.file) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            text => text.map(Some),
        }
    }

    fn standing(&self, state: io::Result<State>) -> Standing {
        let file = self.file.clone();
        let note = state
            .as_ref()
            .err()
            .map(|error| format!("{} is left as it was: {error}", file.display()));
        Standing { agent: self.vendor.name(), state: state.unwrap_or(State::Failed), file, note }
    }
}
