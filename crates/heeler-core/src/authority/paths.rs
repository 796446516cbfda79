//! Paths as a policy sees them: by their text alone.

use std::path::{Component, Path, PathBuf};

use super::shell;

/// Writing one of these can make git, an agent or heeler run or allow something.
const SETTINGS: [&str; 10] = [
    ".git",
    ".heeler",
    ".claude",
    ".claude.json",
    ".mcp.json",
    ".codex",
    ".gemini",
    ".opencode",
    "opencode.json",
    "opencode.jsonc",
];

/// In any letter case, as some file systems ignore it.
pub fn is_settings(name: &str) -> bool {
    SETTINGS.iter().any(|it| it.eq_ignore_ascii_case(name))
}

/// Absolute, and without `..`.
pub fn resolve(directory: &Path, path: impl AsRef<Path>) -> PathBuf {
    let mut resolved = PathBuf::new();
    for component in directory.join(path).components() {
        if component == Component::ParentDir {
            resolved.pop();
        } else {
            resolved.push(component);
        }
    }
    resolved
}

pub fn names(path: &Path) -> Vec<String> {
    path.iter().map(|name| name.to_string_lossy().into()).collect()
}

/// Inside the directory, and no part of any settings.
pub fn is_work(directory: &Path, path: &Path) -> bool {
    let path = resolve(directory, path);
    path.strip_prefix(directory).is_ok_and(|inner| !names(inner).iter().any(|it| is_settings(it)))
}

/// Whether a command spells out a path at or under `private`. A shell has other ways to get there.
pub fn command_names(command: &str, directory: &Path, private: &Path) -> bool {
    let leads_there = |base: &Path, path: &str| resolve(base, path).starts_with(private);
    let names_it = |word: &str| match word.split_once('/') {
        Some(("$HEELER_HOME", path)) => private.parent().is_some_and(|it| leads_there(it, path)),
        Some(("~" | "$HOME", path)) => private.ancestors().skip(2).any(|it| leads_there(it, path)),
        _ => leads_there(directory, word),
    };
    shell::guess(command).iter().flatten().flat_map(|word| word.text.split('=')).any(names_it)
}
