//! The config file as the daemon last read it.

use std::os::unix::fs::MetadataExt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::{fs, mem};

use heeler_core::refusal::{Code, Refusal};
use heeler_home::Home;
use tokio::sync::watch;

use super::{Channels, ClusterEntry, Config};

#[derive(Clone)]
pub struct LiveConfig {
    home: Home,
    held: Arc<Mutex<Held>>,
    cluster: watch::Sender<Option<ClusterEntry>>,
}

#[derive(Default)]
struct Held {
    stamp: Option<Stamp>,
    channels: Arc<Channels>,
}

/// Differs once a file has been written or replaced.
#[derive(PartialEq)]
struct Stamp {
    inode: u64,
    size: u64,
    changed: (i64, i64),
}

impl LiveConfig {
    pub fn new(home: Home) -> Self {
        Self { home, held: Arc::default(), cluster: watch::Sender::default() }
    }

    /// A file with a fault leaves the channels as they were.
    pub fn load(&self) -> Result<Config, Refusal> {
        let mut held = self.held();
        held.stamp = self.stamp();
        let config = Config::load(&self.home)?;
        held.channels = config.channels().into();
        self.cluster.send_if_modified(|it| mem::replace(it, config.cluster.clone()) != *it);
        Ok(config)
    }

    /// Costs one `stat`, so it can be asked before each batch, and no watcher is needed.
    pub fn is_edited(&self) -> bool {
        self.held().stamp != self.stamp()
    }

    pub fn channels(&self) -> Arc<Channels> {
        self.held().channels.clone()
    }

    pub fn cluster(&self) -> watch::Receiver<Option<ClusterEntry>> {
        self.cluster.subscribe()
    }

    /// Replaces the file at once, with one that only the user can read.
    pub fn edit(
        &self,
        change: impl FnOnce(&str) -> Result<String, Refusal>,
    ) -> Result<(), Refusal> {
        let _alone = self.held();
        let path = self.home.config_file();
        let text = change(&super::file::text(&path)?)?;
        self.home.write_config(&text).map_err(|error| {
            Code::Store
                .because(format!("cannot write {}: {error}", path.display()))
                .hint("check its folder's permissions and free space")
        })
    }

    fn held(&self) -> MutexGuard<'_, Held> {
        self.held.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn stamp(&self) -> Option<Stamp> {
        let file = fs::metadata(self.home.config_file()).ok()?;
        Some(Stamp {
            inode: file.ino(),
            size: file.size(),
            changed: (file.ctime(), file.ctime_nsec()),
        })
    }
}
