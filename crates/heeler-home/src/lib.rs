//! One daemon's files, as clients, keepers and the daemon itself find them.

mod bell;
mod daemon;
mod environment;
mod flag;
mod post;
mod read;
mod socket;

use std::fs::{DirBuilder, File};
use std::io::{self, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;

pub use daemon::DaemonLock;
pub use read::{read_all, read_file};
pub use socket::SocketPath;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Home {
    pub config: PathBuf,
    pub state: PathBuf,
}

impl Home {
    /// `HEELER_HOME`, else the platform's usual directories.
    pub fn find() -> io::Result<Self> {
        if let Some(path) = std::env::var_os("HEELER_HOME").filter(|path| !path.is_empty()) {
            return Ok(Self::at(&std::path::absolute(path)?));
        }
        let base = etcetera::choose_base_strategy().map_err(io::Error::other)?;
        Ok(Self {
            config: base.config_dir().join("heeler"),
            state: base.state_dir().unwrap_or_else(|| base.data_dir()).join("heeler"),
        })
    }

    pub fn at(path: &Path) -> Self {
        Self { config: path.into(), state: path.into() }
    }

    /// A runner shares the config, and keeps its own files apart from the daemon's.
    pub fn of_runner(&self, name: &str) -> Self {
        Self { config: self.config.clone(), state: self.state.join("runners").join(name) }
    }

    pub fn create(&self) -> io::Result<()> {
        [
            self.keepers(),
            self.transcripts(),
            self.environments(),
            self.worktrees(),
            self.letterbox(),
        ]
        .iter()
        .try_for_each(|path| DirBuilder::new().recursive(true).mode(0o700).create(path))
    }

    pub fn config_file(&self) -> PathBuf {
        self.config.join("config.toml")
    }

    /// A link, as into a folder of dotfiles, stays a link.
    pub fn write_config(&self, text: &str) -> io::Result<()> {
        std::fs::create_dir_all(&self.config)?;
        let path = self.config_file();
        write_privately(&path.canonicalize().unwrap_or(path), text.as_bytes())
    }

    pub fn socket(&self) -> PathBuf {
        self.state.join("heeler.sock")
    }

    /// Holds the port that the first daemon chose.
    pub fn port_file(&self) -> PathBuf {
        self.state.join("port")
    }

    pub fn log(&self) -> PathBuf {
        self.state.join("daemon.log")
    }

    /// All that agents should never reach, but for the config file.
    pub fn private(&self) -> PathBuf {
        self.state.join("private")
    }

    /// Exists only for an agent's processes, from which the private folder is hidden.
    pub fn shield_sign(&self) -> PathBuf {
        self.private().join("hidden-from-agents")
    }

    pub fn store(&self) -> PathBuf {
        self.private().join("store.db")
    }

    /// Signs Web Push messages. Every subscription is tied to it.
    pub fn push_key(&self) -> PathBuf {
        self.private().join("push.key")
    }

    pub fn keepers(&self) -> PathBuf {
        self.private().join("keepers")
    }

    pub fn transcripts(&self) -> PathBuf {
        self.private().join("transcripts")
    }

    /// Agents work here, so it is not private.
    pub fn worktrees(&self) -> PathBuf {
        self.state.join("worktrees")
    }

    fn environments(&self) -> PathBuf {
        self.private().join("environments")
    }
}

/// Replaces a file at once and durably, with one that only the user can read.
pub fn write_privately(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    let mut file = NamedTempFile::new_in(folder)?;
    file.write_all(bytes)?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    File::open(folder)?.sync_all()
}
