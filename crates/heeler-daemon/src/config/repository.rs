//! A repository's own `.heeler/config.toml`, which can only tighten.

use std::path::Path;

use heeler_agents::worktree::checkout_root;
use heeler_core::authority::Mode;
use heeler_core::refusal::Refusal;
use heeler_core::usage::Caps;
use heeler_home::Home;
use serde::Deserialize;

use super::file;
use super::value::CapsEntry;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Ceilings {
    permissions: Option<Mode>,
    budget: CapsEntry,
}

impl Ceilings {
    /// From the root of the repository around `directory`, else from `directory` itself.
    pub fn load(directory: &Path, home: &Home) -> Result<Self, Refusal> {
        let root = checkout_root(directory);
        let path = root.unwrap_or(directory).join(".heeler/config.toml");
        if path.canonicalize().ok() == home.config_file().canonicalize().ok() {
            return Ok(Self::default());
        }
        file::read(&path).map_err(|refusal: Refusal| {
            let rule = "a repository's config can only set `permissions` and [budget], and only to tighten";
            let advice = refusal.hint.clone().unwrap_or_default();
            refusal.hint(format!("{advice} ({rule})"))
        })
    }

    pub fn mode(&self, wanted: Option<Mode>) -> Mode {
        wanted.unwrap_or_default().min(self.permissions.unwrap_or(Mode::Full))
    }

    pub fn caps(&self) -> Caps {
        self.budget.into()
    }
}
