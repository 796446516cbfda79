//! Keepers start a daemon when theirs has gone without a word.

use std::fs::File;
use std::io;
use std::path::Path;
use std::time::{Duration, SystemTime};

use heeler_home::Home;

const FIRST_PAUSE: Duration = Duration::from_millis(500);
/// The pauses double, so these span about four minutes.
const MOST_TRIES: u32 = 10;

/// All of a home's keepers share one count of tries, and so one back-off. The file's length is
/// the count and its time is the last try's, both of which can change on a full disk.
pub struct Revival(File);

impl Revival {
    pub fn open(home: &Home) -> io::Result<Self> {
        let path = home.private().join("revival");
        File::options().create(true).truncate(false).write(true).open(path).map(Self)
    }

    /// A daemon has come up.
    pub fn reset(&self) -> io::Result<()> {
        self.0.set_len(0)
    }

    /// Starts a daemon if a try is due and no other keeper is at it, and gives its pid.
    pub(super) fn try_once(self, home: &Home, heeler: &Path) -> Option<u32> {
        self.0.try_lock().ok()?;
        let file = self.0.metadata().ok()?;
        let tries = u32::try_from(file.len()).ok().filter(|&tries| tries < MOST_TRIES)?;
        let waited = file.modified().ok()?.elapsed().unwrap_or(Duration::MAX);
        if waited < FIRST_PAUSE * ((1 << tries) / 2) {
            return None;
        }
        self.0
            .set_len(file.len() + 1)
            .and_then(|()| self.0.set_modified(SystemTime::now()))
            .ok()?;
        Some(home.daemon_command(heeler).spawn().ok()?.id())
    }
}
