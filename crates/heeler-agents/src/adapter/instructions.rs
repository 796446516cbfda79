//! A repository's instruction files, for an agent that does not load them itself.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use super::Launch;
use crate::worktree::checkout_root;

/// The name of the launch's file that carries them.
pub const FILE: &str = "instructions.md";

/// Of each file: about as much as a model's whole context holds.
const MOST_BYTES: u64 = 1 << 20;

/// From each folder, the first of these files that it has, from the checkout's root to `directory`.
///
/// It names no path, so that the worktrees of one repository give equal launches.
pub fn gather(directory: &Path, names: &[&str]) -> String {
    let root = checkout_root(directory).unwrap_or(directory);
    let folders: Vec<_> = directory.ancestors().take_while(|it| it.starts_with(root)).collect();
    let first_in = |folder: &Path| {
        let (name, text) = names.iter().find_map(|name| Some((name, read(folder, name)?)))?;
        Some(format!("Instructions from {name}:\n\n{text}\n\n"))
    };
    folders.into_iter().rev().filter_map(first_in).collect()
}

/// What [`gather`] found for this launch.
pub fn of(launch: &Launch) -> String {
    let file = launch.files.iter().find(|(name, _)| name == FILE);
    file.map(|(_, text)| text.clone()).unwrap_or_default()
}

/// A link out of the folder could name any of the user's files, and is not followed.
pub fn read(folder: &Path, name: &str) -> Option<String> {
    let (path, folder) = (folder.join(name).canonicalize().ok()?, folder.canonicalize().ok()?);
    let file = (path.is_file() && path.starts_with(folder)).then(|| File::open(path))?.ok()?;
    let mut bytes = Vec::new();
    file.take(MOST_BYTES).read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_link_out_of_the_repository_is_not_followed() {
        let root = tempfile::tempdir().unwrap();
        let repository = root.path().join("repository");
        std::fs::create_dir(&repository).unwrap();
        std::fs::write(root.path().join("secret"), "private").unwrap();
        std::fs::write(repository.join("CLAUDE.md"), "shared").unwrap();
        std::os::unix::fs::symlink("../secret", repository.join("AGENTS.md")).unwrap();
        std::os::unix::fs::symlink("CLAUDE.md", repository.join("GEMINI.md")).unwrap();
        assert_eq!(super::read(&repository, "AGENTS.md"), None);
        assert_eq!(super::read(&repository, "GEMINI.md").as_deref(), Some("shared"));
    }
}
