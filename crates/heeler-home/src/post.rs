//! How hooks reach the daemon. A hook must never wait, so it leaves a letter in a folder and rings
//! a bell. The daemon reads the letters when it can, which may be after its next start.

use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;

use tempfile::NamedTempFile;

use crate::Home;

/// Bounds the disk that is used while no daemon reads.
const MOST_LETTERS: usize = 4096;

impl Home {
    pub fn hooks(&self) -> PathBuf {
        self.private().join("hooks")
    }

    pub(crate) fn letterbox(&self) -> PathBuf {
        self.hooks().join("letters")
    }

    /// Letters are read in the order of their stamps.
    pub fn post(&self, stamp: u64, letter: &[u8]) -> io::Result<()> {
        if fs::read_dir(self.letterbox())?.nth(MOST_LETTERS).is_some() {
            return Err(io::ErrorKind::StorageFull.into());
        }
        let mut file = NamedTempFile::new_in(self.hooks())?;
        file.write_all(letter)?;
        file.persist(self.letterbox().join(format!("{stamp:020}-{}", std::process::id())))?;
        Ok(())
    }

    /// Oldest first.
    pub fn letters(&self) -> Vec<PathBuf> {
        let entries = fs::read_dir(self.letterbox()).into_iter().flatten().flatten();
        let mut letters: Vec<_> = entries.map(|entry| entry.path()).collect();
        letters.sort();
        letters
    }
}
