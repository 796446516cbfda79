//! The lock that a home's one daemon holds, and how to start that daemon.

use std::fs::{self, File, TryLockError};
use std::io;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::SystemTime;

use crate::Home;

/// Released by the system when the daemon ends, however it ends.
pub struct DaemonLock {
    file: File,
    path: PathBuf,
}

impl DaemonLock {
    /// False once the home has been deleted or moved, whatever has taken its place. It opens
    /// nothing, so a want of descriptors cannot pass for that.
    pub fn is_in_place(&self) -> bool {
        let identity = |file: io::Result<fs::Metadata>| file.ok().map(|it| (it.dev(), it.ino()));
        identity(self.path.metadata()) == identity(self.file.metadata())
    }
}

impl Home {
    fn lock_file(&self) -> PathBuf {
        self.state.join("daemon.lock")
    }

    /// `None` if another daemon holds it.
    pub fn lock(&self) -> io::Result<Option<DaemonLock>> {
        let file =
            File::options().create(true).truncate(false).write(true).open(self.lock_file())?;
        match file.try_lock() {
            Ok(()) => {
                // A fixed width overwrites in place, which works on a full disk too.
                file.write_all_at(format!("{:10}", std::process::id()).as_bytes(), 0)?;
                Ok(Some(DaemonLock { file, path: self.lock_file() }))
            }
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }

    /// Blocks until no daemon holds the lock.
    pub fn wait_for_exit(&self) -> io::Result<()> {
        File::open(self.lock_file())?.lock_shared()
    }

    /// When the lock was last taken, by the clock that dates files.
    pub fn locked_at(&self) -> io::Result<SystemTime> {
        self.lock_file().metadata()?.modified()
    }

    /// The process that last took the lock. It may have ended since.
    pub fn last_daemon(&self) -> Option<u32> {
        fs::read_to_string(self.lock_file()).ok()?.trim().parse().ok()
    }

    /// The daemon leaves the caller's session by itself, and exits with 0 if another has the lock.
    /// Any other exit leaves its cause on standard error, which it gives up once it serves.
    pub fn daemon_command(&self, heeler: &Path) -> Command {
        let mut command = Command::new(heeler);
        command.args(["daemon", "serve", "--config"]).arg(&self.config);
        command.arg("--state").arg(&self.state);
        command.current_dir("/").stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        command
    }
}
