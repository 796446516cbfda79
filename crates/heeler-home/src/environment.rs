//! The environment of each unfinished run and session. It holds secrets, so it stays out of the store.

use std::fs;
use std::io;
use std::path::PathBuf;

use heeler_core::api::Environment;
use heeler_core::id::Owner;

use crate::{Home, write_privately};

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
