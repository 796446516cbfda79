//! Disk space that is set aside, so that on a full disk the user can still end work and make room.

use std::fs::File;
use std::io;
use std::path::PathBuf;

use heeler_home::Home;
use rustix::fs::{FallocateFlags, fallocate, fstatvfs};

const WHOLE: u64 = 2 << 20;
/// Enough for a few commits.
const SHARE: u64 = WHOLE / 4;

pub struct Reserve(PathBuf);

impl Reserve {
    pub fn of(home: &Home) -> Self {
        Self(home.private().join("reserve"))
    }

    /// Only where there is room to spare, and the file system can set some aside.
    pub fn fill(&self) {
        let fill = |file: File| -> io::Result<()> {
            let disk = fstatvfs(&file)?;
            if file.metadata()?.len() < WHOLE && disk.f_bavail * disk.f_frsize > 4 * WHOLE {
                fallocate(&file, FallocateFlags::empty(), 0, WHOLE)?;
            }
            Ok(())
        };
        self.open().and_then(fill).ok();
    }

    /// Gives one share back to the disk, if any is left.
    pub fn draw(&self) {
        self.open().and_then(|it| it.set_len(it.metadata()?.len().saturating_sub(SHARE))).ok();
    }

    fn open(&self) -> io::Result<File> {
        File::options().create(true).truncate(false).write(true).open(&self.0)
    }
}
