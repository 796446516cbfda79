//! Whether the user has trusted a directory in Gemini CLI.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use heeler_core::api::Environment;
use serde::Deserialize;

use crate::hook::Vendor;

pub const VARIABLE: &str = "GEMINI_CLI_TRUST_WORKSPACE";

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
enum Level {
    TrustFolder,
    TrustParent,
    DoNotTrust,
}

pub fn is_trusted(directory: &Path, environment: &Environment) -> bool {
    match environment.get(VARIABLE) {
        Some(value) => value == "true",
        None => nearest_rule(directory, environment).is_some_and(|it| it != Level::DoNotTrust),
    }
}

fn nearest_rule(directory: &Path, environment: &Environment) -> Option<Level> {
    let moved = environment.get("GEMINI_CLI_TRUSTED_FOLDERS_PATH").map(PathBuf::from);
    let usual = || Some(Vendor::Gemini.folder(environment)?.join("trustedFolders.json"));
    let file = fs::read(moved.or_else(usual)?).ok()?;
    let rules: BTreeMap<PathBuf, Level> = serde_json::from_slice(&file).ok()?;
    let directory = directory.canonicalize().ok()?;
    let covering = rules.into_iter().filter(|(path, trust)| {
        let folder = path.ancestors().nth(usize::from(*trust == Level::TrustParent));
        folder.and_then(|it| it.canonicalize().ok()).is_some_and(|it| directory.starts_with(it))
    });
    covering.max_by_key(|(path, _)| path.as_os_str().len()).map(|(_, trust)| trust)
}
