//! The environment of each unfinished run and session. It holds secrets, so it stays out of the store.

use std::fs;
use std::io;
use std::path::PathBuf;

use heeler_core::api::Environment;
use heeler_core::id::Owner;

use crate::{Home, write_privately};

/// Where programs and their logins lie, and nothing secret. An agent can start with only these.
const BARE: [&str; 14] = [
    "CLAUDE_CONFIG_DIR",
    "CODEX_HOME",
    "HEELER_HOME",
    "HOME",
    "LANG",
    "LOGNAME",
    "PATH",
    "SHELL",
    "TMPDIR",
    "USER",
    "XDG_CACHE_HOME",
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
    "XDG_STATE_HOME",
];

impl Home {
    fn environment_file(&self, owner: Owner) -> PathBuf {
        self.environments().join(owner.to_string())
    }

    pub fn save_environment(&self, owner: Owner, environment: &Environment) -> io::Result<()> {
        write_privately(&self.environment_file(owner), &serde_json::to_vec(environment)?)
    }

    pub fn environment(&self, owner: Owner) -> io::Result<Environment> {
        Ok(serde_json::from_slice(&fs::read(self.environment_file(owner))?)?)
    }

    /// What outlasts a daemon of the user's last environment.
    pub fn bare_environment(&self) -> io::Result<Environment> {
        Ok(serde_json::from_slice(&fs::read(self.bare_environment_file())?)?)
    }

    pub fn keep_bare_environment(&self, whole: &Environment) -> io::Result<()> {
        let mut bare = whole.clone();
        bare.retain(|name, _| BARE.contains(&name.as_str()));
        if self.bare_environment().is_ok_and(|kept| kept == bare) {
            return Ok(());
        }
        write_privately(&self.bare_environment_file(), &serde_json::to_vec(&bare)?)
    }

    fn bare_environment_file(&self) -> PathBuf {
        self.private().join("bare-environment")
    }

    /// Drops those that a crash left behind.
    pub fn keep_only_environments(&self, owners: &[Owner]) -> io::Result<()> {
        let kept: Vec<_> = owners.iter().map(|owner| self.environment_file(*owner)).collect();
        for entry in fs::read_dir(self.environments())? {
            let path = entry?.path();
            if !kept.contains(&path) {
                fs::remove_file(path)?;
            }
        }
        Ok(())
    }

    pub fn forget_environment(&self, owner: Owner) {
        // Already gone, if this is repeated after a crash.
        fs::remove_file(self.environment_file(owner)).ok();
    }
}
