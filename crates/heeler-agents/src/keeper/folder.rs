//! One keeper's files.

use std::path::{Path, PathBuf};
use std::{fs, io};

use heeler_core::id::Owner;
use heeler_home::{Home, SocketPath};
use serde::{Deserialize, Serialize};

use crate::os::{Identity, Mark};

#[derive(Clone)]
pub struct Folder(PathBuf);

/// Says which process the keeper is. It is written before the keeper gets its job, and its fields
/// stay in every version.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Tag {
    pub version: u32,
    pub owner: Owner,
    pub keeper: Identity,
    pub mark: Option<Mark>,
}

impl Folder {
    pub fn at(path: PathBuf) -> Self {
        Self(path)
    }

    pub fn create(home: &Home, owner: Owner) -> io::Result<Self> {
        let folder =
            tempfile::Builder::new().prefix(&format!("{owner}-")).tempdir_in(home.keepers());
        Ok(Self(folder?.keep()))
    }

    pub fn all(home: &Home) -> io::Result<Vec<Self>> {
        fs::read_dir(home.keepers())?.map(|entry| Ok(Self(entry?.path()))).collect()
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// For what the agent's command line refers to.
    pub fn files(&self) -> PathBuf {
        self.0.join("files")
    }

    pub(super) fn spool(&self) -> PathBuf {
        self.0.join("spool")
    }

    pub(super) fn socket(&self) -> io::Result<SocketPath> {
        SocketPath::new(&self.0.join("socket"))
    }

    pub(super) fn tag(&self) -> io::Result<Tag> {
        Ok(serde_json::from_slice(&fs::read(self.0.join("tag"))?)?)
    }

    pub(super) fn write_tag(&self, tag: &Tag) -> io::Result<()> {
        fs::write(self.0.join("tag"), serde_json::to_vec(tag)?)
    }

    pub fn remove(&self) {
        // What is left is tried again when the next daemon starts.
        fs::remove_dir_all(&self.0).ok();
    }
}
