//! A repository's instruction files, for an agent that skips them along with its settings.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use super::Launch;

/// The name of the launch's file that carries them.
pub const FILE: &str = "instructions.md";

/// Of each file. It is several times what a model's context has room for.
const MOST_BYTES: u64 = 1 << 20;

/// The files with the first of these names that is in use, from the checkout's root to `directory`.
///
/// It names no path, so that the worktrees of one repository give equal launches.
pub fn gather(directory: &Path, names: &[&str]) -> String {
    let depth = directory.ancestors().position(|folder| folder.join(".git").exists());
    let folders: Vec<_> = directory.ancestors().take(depth.unwrap_or(0) + 1).collect();
    let named = |name: &&str| {
        let texts = folders.iter().rev().filter_map(|folder| read(&folder.join(name)));
        texts.map(|text| format!("Instructions from {name}:\n\n{text}\n\n")).collect::<String>()
    };
    names.iter().map(named).find(|text| !text.is_empty()).unwrap_or_default()
}

/// What [`gather`] found for this launch.
pub fn of(launch: &Launch) -> String {
    let file = launch.files.iter().find(|(name, _)| name == FILE);
    file.map(|(_, text)| text.clone()).unwrap_or_default()
}

fn read(path: &Path) -> Option<String> {
    let file = path.is_file().then(|| File::open(path))?.ok()?;
    let mut bytes = Vec::new();
    file.take(MOST_BYTES).read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}
