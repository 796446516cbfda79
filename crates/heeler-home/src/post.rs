//! How hooks reach the daemon. A hook must never wait, so it leaves a letter in a folder and rings
//! a bell. The daemon reads the letters when it can, which may be after its next start.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::net::UnixDatagram;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use tempfile::NamedTempFile;

use crate::{Home, SocketPath};

/// Bounds the disk that is used while no daemon reads.
const MOST_LETTERS: usize = 4096;
const UNTIL_STARTED: Duration = Duration::from_hours(100 * 365 * 24);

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

    /// Only for the holder of the home's lock.
    pub fn hang_bell(&self) -> io::Result<UnixDatagram> {
        let bell = hang(&self.bell())?;
        bell.set_nonblocking(true)?;
        fs::remove_file(self.hush_file()).ok();
        self.ring_service();
        Ok(bell)
    }

    /// Whether a daemon is there, even one that is too busy to listen.
    pub fn ring(&self) -> bool {
        ring(&self.bell())
    }

    /// Each daemon rings it as it starts.
    pub fn hang_service_bell(&self) -> io::Result<UnixDatagram> {
        hang(&self.service_bell())
    }

    /// Whether the user service runs.
    pub fn ring_service(&self) -> bool {
        ring(&self.service_bell())
    }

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

    /// A file, as a hook must know this without a daemon.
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

    fn bell(&self) -> PathBuf {
        self.hooks().join("bell")
    }

    fn service_bell(&self) -> PathBuf {
        self.private().join("service-bell")
    }

    fn hush_file(&self) -> PathBuf {
        self.hooks().join("hush")
    }

    fn away_file(&self) -> PathBuf {
        self.hooks().join("away")
    }
}

fn hang(bell: &Path) -> io::Result<UnixDatagram> {
    fs::remove_file(bell).ok();
    UnixDatagram::bind(SocketPath::new(bell)?.path())
}

fn ring(bell: &Path) -> bool {
    let rung = SocketPath::new(bell).and_then(|bell| {
        let socket = UnixDatagram::unbound()?;
        socket.set_nonblocking(true)?;
        socket.send_to(&[0], bell.path())
    });
    rung.err().is_none_or(|error| error.kind() == io::ErrorKind::WouldBlock)
}
