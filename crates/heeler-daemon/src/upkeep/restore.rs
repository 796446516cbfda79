//! Putting a backup in the store's place. It needs no daemon, as a damaged store would allow none.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use heeler_core::refusal::{Code, Refusal};
use heeler_home::Home;
use heeler_store::Store;

use crate::engine::now;

/// Gives the folder that now holds the store that was there.
pub fn restore(home: &Home, backup: &Path) -> Result<PathBuf, Refusal> {
    let unwritable = |error: io::Error| {
        Code::Store
            .because(format!("cannot write in {}: {error}", home.private().display()))
            .hint("check that folder's permissions and free space")
    };
    let in_use =
        || Code::WrongState.because("the store is in use").hint("first: heeler daemon stop");
    if home.shield_sign().exists() {
        return Err(in_use());
    }
    let _lock = home.create().and_then(|()| home.lock()).map_err(unwritable)?.ok_or_else(in_use)?;

    let scratch = tempfile::tempdir_in(home.private()).map_err(unwritable)?;
    let copy = scratch.path().join("store.db");
    Store::copy(backup, &copy)?;
    Store::check_opens(&copy)?;

    let aside = home.private().join(format!("replaced-{}", now().0));
    // Without an environment, a run that was under way in the backup pauses instead of spending.
    (home.keep_only_environments(&[]))
        .and_then(|()| move_store(home, &aside))
        .and_then(|()| fs::rename(copy, home.store()))
        .map_err(unwritable)?;
    Ok(aside)
}

/// Its log goes first, so that it can never meet another store.
fn move_store(home: &Home, to: &Path) -> io::Result<()> {
    fs::create_dir(to)?;
    let files = ["db-shm", "db-wal", "db"].map(|ending| home.store().with_extension(ending));
    let mut present = files.iter().filter(|file| file.exists());
    present.try_for_each(|file| fs::rename(file, to.join(file.file_name().unwrap_or_default())))
}
