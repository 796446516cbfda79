//! What a hook must know without a daemon, so that each is a file.

use std::fs::{self, File};
use std::io;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use crate::Home;

const UNTIL_STARTED: Duration = Duration::from_hours(100 * 365 * 24);

impl Home {
    /// From `heeler daemon stop` until a command starts a daemon.
    pub fn is_stopped(&self) -> bool {
        self.hooks_are_hushed() > Some(UNTIL_STARTED / 2)
    }

    /// No hook starts a daemon for this long, or until a command has started one.
    pub fn hush_hooks(&self, time: Option<Duration>) -> io::Result<()> {
        let until = SystemTime::now() + time.unwrap_or(UNTIL_STARTED);
        File::create(self.hush_file())?.set_modified(until)
    }

    /// For how much longer, if at all.
    pub fn hooks_are_hushed(&self) -> Option<Duration> {
        let until = fs::metadata(self.hush_file()).and_then(|file| file.modified()).ok()?;
        until.duration_since(SystemTime::now()).ok()
    }

    pub fn is_away(&self) -> bool {
        self.away_file().exists()
    }

    pub fn set_away(&self, away: bool) -> io::Result<()> {
        match (away, self.is_away()) {
            (true, false) => fs::write(self.away_file(), ""),
            (false, true) => fs::remove_file(self.away_file()),
            _ => Ok(()),
        }
    }

    pub(crate) fn hush_file(&self) -> PathBuf {
        self.hooks().join("hush")
    }

    fn away_file(&self) -> PathBuf {
        self.hooks().join("away")
    }
}
