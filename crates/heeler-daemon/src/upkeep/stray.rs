//! Files and folders that a crash left behind.

use std::fs::{self, DirEntry};
use std::io;
use std::path::{Path, PathBuf};

use heeler_agents::worktree::Bin;
use heeler_core::id::Stem;
use heeler_home::Home;
use walkdir::WalkDir;

/// The bin's contents, and the temporary files of earlier daemons. This one's may be in use.
pub fn scraps(home: &Home) -> Vec<PathBuf> {
    let started = home.locked_at().ok();
    let is_scrap = |entry: &DirEntry| {
        entry.file_name().as_encoded_bytes().starts_with(b".tmp")
            && entry.metadata().and_then(|it| it.modified()).is_ok_and(|at| Some(at) < started)
    };
    let folders = [home.worktrees(), home.private(), home.hooks()];
    let temporary = folders.iter().flat_map(|folder| entries(folder)).filter(is_scrap);
    let binned = entries(Bin::new(&home.worktrees()).path());
    temporary.chain(binned).map(|entry| entry.path()).collect()
}

/// Every keeper's folder, with the id of the work that it is for.
pub fn spools(home: &Home) -> Vec<(Stem, PathBuf)> {
    let owned = |entry: DirEntry| {
        Some((entry.file_name().to_str()?.split_once('-')?.0.parse().ok()?, entry.path()))
    };
    entries(&home.keepers()).filter_map(owned).collect()
}

fn entries(folder: &Path) -> impl Iterator<Item = DirEntry> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten()
}

/// Links are not followed.
pub fn size(path: &Path) -> u64 {
    let all = WalkDir::new(path).follow_root_links(false).into_iter().flatten();
    all.flat_map(|entry| entry.metadata()).filter(|it| it.is_file()).map(|it| it.len()).sum()
}

pub fn remove(path: &Path) -> io::Result<()> {
    let removed = if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) };
    // Others empty the bin too.
    removed
        .or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) })
}
