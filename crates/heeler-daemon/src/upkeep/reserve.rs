//! Disk space that is set aside, so that on a full disk the user can still end work and make room.

use std::fs::File;
use std::io;
use std::path::PathBuf;

use heeler_core::refusal::{Code, Refusal};
use heeler_home::Home;
use rustix::fs::{FallocateFlags, fallocate};

/// With less, an agent's files or a git command would fail.
const LEAST_ROOM: u64 = 64 << 10;
const WHOLE: u64 = 2 << 20;
/// Enough for a few commits.
const SHARE: u64 = WHOLE / 4;

pub struct Reserve {
    folder: PathBuf,
}

impl Reserve {
    pub fn of(home: &Home) -> Self {
        Self { folder: home.private() }
    }

    /// Only where there is room to spare, and the file system can set some aside.
    pub fn fill(&self) {
        let fill = |file: File| -> io::Result<()> {
            if file.metadata()?.len() < WHOLE && self.room() > Some(4 * WHOLE) {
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

    /// The store reuses its log, so it could go on starting work that has no room for a single file.
    pub fn check_room(&self) -> Result<(), Refusal> {
        if self.room().is_some_and(|room| room < LEAST_ROOM) {
            return Err(Code::Store
                .because(format!("the disk of {} is full", self.folder.display()))
                .hint(
                    "free some disk space, as `heeler gc` may; work goes on once there is room",
                ));
        }
        Ok(())
    }

    /// `None` where the file system does not tell.
    fn room(&self) -> Option<u64> {
        heeler_agents::disk(&self.folder).map(|disk| disk.free_bytes)
    }

    fn open(&self) -> io::Result<File> {
        File::options().create(true).truncate(false).write(true).open(self.folder.join("reserve"))
    }
}
