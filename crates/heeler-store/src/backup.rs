//! Copying a store that is in use.

use std::fs::File;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use heeler_core::refusal::{Code, Refusal};
use tempfile::NamedTempFile;

use crate::open::read_only;
use crate::{Store, refusal};

impl Store {
    /// Writes the store as of one commit to a new, private file, and gives its size. It holds up
    /// no writer, and the file appears only once it is whole, checked and synced.
    pub fn copy(from: &Path, to: &Path) -> Result<u64, Refusal> {
        let unwritable = |error: io::Error| {
            Code::BadInput
                .because(format!("cannot write {}: {error}", to.display()))
                .hint("name a new file, in a folder that exists and has room")
        };
        if to.symlink_metadata().is_ok() {
            return Err(unwritable(io::ErrorKind::AlreadyExists.into()));
        }
        let folder = to.parent().unwrap_or(to);
        let copy = NamedTempFile::new_in(folder).map_err(unwritable)?;
        read_only(from)
            .and_then(|it| {
                it.execute("VACUUM INTO CAST(? AS TEXT)", [copy.path().as_os_str().as_bytes()])
            })
            .and_then(|_| check(copy.path()))
            .map_err(|error| {
                Code::Store
                    .because(format!("cannot copy {} as a store: {error}", from.display()))
                    .hint(format!("check that it is one, and that {} has room", folder.display()))
            })?;
        copy.as_file().sync_all().map_err(unwritable)?;
        let file = copy.persist_noclobber(to).map_err(|it| unwritable(it.error))?;
        File::open(folder).and_then(|it| it.sync_all()).map_err(unwritable)?;
        Ok(file.metadata().map_err(unwritable)?.len())
    }

    /// Fails unless all that a starting daemon reads can be read.
    pub fn check_opens(path: &Path) -> Result<(), Refusal> {
        let store = Self::open(path)?;
        store.machine().and(store.rows()).and(store.live_notices())?;
        store.live_owners()?.into_iter().try_for_each(|owner| store.work(owner).map(drop))?;
        store.connection.close().map_err(|(_, error)| refusal(path, &error))
    }
}

/// An empty file, or another program's database, has no journal.
fn check(path: &Path) -> rusqlite::Result<()> {
    read_only(path)?.prepare("SELECT seq, owner FROM events").map(drop)
}
