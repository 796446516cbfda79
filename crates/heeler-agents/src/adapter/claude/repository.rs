//! What a repository brings to Claude Code: settings, which need trust, and instructions.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use heeler_core::api::Environment;
use serde::Deserialize;

use crate::adapter::instructions;

#[derive(Deserialize)]
struct State {
    projects: BTreeMap<PathBuf, Project>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Project {
    has_trust_dialog_accepted: bool,
}

/// The user accepted Claude Code's own dialog. Trust in a folder does not cover a checkout in it.
pub fn is_trusted_by_claude(directory: &Path, environment: &Environment) -> bool {
    let folder = environment.get("CLAUDE_CONFIG_DIR").or(environment.get("HOME"));
    let text = folder.and_then(|folder| fs::read(Path::new(folder).join(".claude.json")).ok());
    let Some(State { projects }) = text.and_then(|text| serde_json::from_slice(&text).ok()) else {
        return false;
    };
    let accepted =
        |folder: &Path| projects.get(folder).is_some_and(|it| it.has_trust_dialog_accepted);
    directory.ancestors().find(|it| accepted(it) || it.join(".git").exists()).is_some_and(accepted)
}

/// An untrusted repository's instructions, which Claude Code drops along with its settings.
#[derive(Default)]
pub struct Instructions {
    /// As additional directories, these give it their `CLAUDE.md`, imports and rules.
    pub folders: Vec<PathBuf>,
    /// The files that it does not read in that way.
    pub text: String,
}

const NESTED: &str =
    "A subfolder may have a CLAUDE.md of its own. Read it before you work there.\n";

impl Instructions {
    pub fn find(directory: &Path, environment: &Environment) -> Self {
        let home = environment.get("HOME").map(Path::new);
        let has_own = |folder: &&Path| {
            // `~/.claude` is the user's, and always loads.
            let names = ["CLAUDE.md", ".claude/CLAUDE.md", ".claude/rules"];
            let count = if Some(*folder) == home { 1 } else { names.len() };
            names[..count].iter().any(|name| folder.join(name).exists())
        };
        let mut outermost_first: Vec<_> = directory.ancestors().collect();
        outermost_first.reverse();
        let folders: Vec<_> =
            outermost_first.iter().copied().filter(has_own).map(Into::into).collect();
        let names = if folders.is_empty() {
            &["AGENTS.md", "CLAUDE.local.md"][..]
        } else {
            &["CLAUDE.local.md"]
        };
        let quoted =
            outermost_first.iter().flat_map(|it| names.iter().filter_map(|name| quote(it, name)));
        Self { folders, text: quoted.chain([NESTED.to_owned()]).collect() }
    }
}

fn quote(folder: &Path, name: &str) -> Option<String> {
    let text = instructions::read(folder, name)?;
    Some(format!("Instructions from {}:\n\n{text}\n\n", folder.join(name).display()))
}
