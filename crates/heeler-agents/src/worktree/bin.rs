//! Where directories wait to be deleted. That takes seconds for a large one, and a rename does not.

use std::fs;
use std::path::{Path, PathBuf};

use super::{Result, cannot, create_folder};

pub struct Bin(PathBuf);

impl Bin {
    /// `worktrees` holds the folders of all owners.
    pub fn new(worktrees: &Path) -> Self {
        Self(worktrees.join(".bin"))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn take(&self, directory: &Path) -> Result<()> {
        if !directory.exists() {
            return Ok(());
        }
        create_folder(&self.0)?;
        let place = tempfile::tempdir_in(&self.0).map_err(cannot("write in", &self.0))?;
        fs::rename(directory, place.keep()).map_err(cannot("remove", directory))
    }

    /// What cannot be deleted stays for the next time.
    pub fn empty(&self) {
        for entry in fs::read_dir(&self.0).into_iter().flatten().flatten() {
            fs::remove_dir_all(entry.path()).ok();
        }
    }
}
