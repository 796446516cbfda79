//! Whether a checkout has changed since some moment. File times tell, so no snapshot is needed.

use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use heeler_core::time::Time;
use heeler_home::Home;

use super::paths::resolve;
use crate::worktree::checkout_root;

/// A larger checkout counts as changed, which at worst makes a resumed run redo more.
const MOST_ENTRIES: usize = 200_000;

/// Counts commits, and the files and folders that git does not ignore.
pub fn has_changed(directory: &Path, since: Time, home: &Home) -> bool {
    let directory = resolve(directory);
    let root = checkout_root(&directory).unwrap_or(&directory);
    // Unlike the time of modification, no program can set the time of change.
    let is_new =
        |file: Metadata| file.ctime() * 1000 + file.ctime_nsec() / 1_000_000 >= since.0 as i64;

    // Every move of HEAD is logged, and a mere look at the index is not.
    let heads = ["HEAD", "logs/HEAD"].map(|name| fs::metadata(git_directory(root).join(name)));
    if heads.into_iter().flatten().any(is_new) {
        return true;
    }

    let own = [&home.state, &home.config, &home.private(), &home.log()].map(|path| resolve(path));
    let mut walk = ignore::WalkBuilder::new(root);
    walk.hidden(false).ignore(false);
    walk.filter_entry(move |it| {
        it.file_name() != ".git" && !own.iter().any(|own| own == it.path())
    });
    let mut entries = walk.build().flatten().enumerate();
    !root.exists()
        || entries
            .any(|(count, entry)| count > MOST_ENTRIES || entry.metadata().map_or(true, is_new))
}

/// In a worktree `.git` is a file that names it.
fn git_directory(root: &Path) -> PathBuf {
    let pointer = fs::read_to_string(root.join(".git")).unwrap_or_default();
    root.join(pointer.strip_prefix("gitdir:").map_or(".git", str::trim))
}
