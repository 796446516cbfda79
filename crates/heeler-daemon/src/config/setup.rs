//! How worktrees are prepared: by the user's config, else as the repository proposes.

use std::path::Path;

use heeler_core::refusal::Refusal;
use heeler_core::worktree::Setup;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Config, file};

#[derive(Default, Clone, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct SetupEntry {
    /// Ignored files to copy into each worktree, as patterns.
    copy: Vec<String>,
    /// A command to run at each worktree's root.
    setup: Option<String>,
}

impl Config {
    /// For the repository with this root.
    pub fn setup(&self, root: &Path) -> Result<Setup, Refusal> {
        let is_here = |path: &Path| path.canonicalize().is_ok_and(|path| path == root);
        let own = self.worktrees.iter().find(|(path, _)| is_here(path)).map(|(_, it)| it.clone());
        let is_own = own.is_some();
        let SetupEntry { copy, setup } =
            own.map_or_else(|| file::read(&root.join(".heeler/worktree.toml")), Ok)?;
        let proposed = !is_own && (setup.is_some() || !copy.is_empty());
        Ok(Setup { copy, command: setup, proposed })
    }
}
