//! The environment of each unfinished run and session. It holds secrets, so it stays out of the store.

use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;

use heeler_core::api::Environment;
use heeler_core::id::Owner;
use tempfile::NamedTempFile;

use crate::Home;

impl Home {
    fn environment_file(&self, owner: Owner) -> PathBuf {
        self.environments().join(owner.to_string())
    }

    pub fn save_environment(&self, owner: Owner, environment: &Environment) -> io::Result<()> {
        let mut file = NamedTempFile::new_in(self.environments())?;
        file.write_all(&serde_json::to_vec(environment)?)?;
        file.as_file().sync_all()?;
        file.persist(self.environment_file(owner))?;
        fs::File::open(self.environments())?.sync_all()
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
