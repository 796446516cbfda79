//! Agent files: Markdown with YAML front matter, as `docs/agent-files.md` describes them.

mod front_matter;
mod keys;
mod tools;

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use heeler_core::agent::Profile;
use heeler_core::authority::Mode;
use heeler_core::text;
use walkdir::WalkDir;

use front_matter::{Fault, FrontMatter};

const MOST_MIB: u64 = 1;

const EXPLORE: &str = "You explore a code base to answer a question, and change nothing. Search \
    widely, read what matters, and report what you found, with file paths.";
const PLAN: &str = "You design a change and do not make it. Study the code that it touches, then \
    give the steps in order, the files involved and the trade-offs.";

/// Every agent type, by name. Earlier folders shadow later ones, and all shadow the built-in types.
/// A broken file shadows too, so that nothing wider runs in its place.
pub fn load(folders: &[PathBuf]) -> BTreeMap<String, Result<Profile, String>> {
    let files = folders.iter().flat_map(|folder| markdown_files(folder)).map(|path| read(&path));
    let mut profiles = BTreeMap::new();
    for (name, profile) in files.chain(built_in()) {
        profiles.entry(name).or_insert(profile);
    }
    profiles
}

fn built_in() -> [(String, Result<Profile, String>); 3] {
    let read_only = Some(Mode::ReadOnly);
    [("general-purpose", "", None), ("Explore", EXPLORE, read_only), ("Plan", PLAN, read_only)].map(
        |(name, instructions, mode)| {
            let (name, instructions) = (name.to_owned(), instructions.into());
            (
                name.clone(),
                Ok(Profile { name: Some(name), instructions, mode, ..Profile::default() }),
            )
        },
    )
}

/// With the links that lead nowhere, which are broken files.
fn markdown_files(folder: &Path) -> impl Iterator<Item = PathBuf> {
    (WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter())
        .filter_map(|entry| match entry {
            Ok(entry) => entry.file_type().is_file().then(|| entry.into_path()),
            Err(error) => error.path().map(Into::into),
        })
        .filter(|path| path.extension().is_some_and(|it| it.eq_ignore_ascii_case("md")))
}

fn read(path: &Path) -> (String, Result<Profile, String>) {
    let source = source(path).map_err(|error| Fault { line: 1, why: error.to_string() });
    let written_name = source.as_deref().ok().and_then(front_matter::written_name);
    let profile = source.and_then(|source| profile(&source));
    let name = (profile.as_ref().ok().and_then(|it| it.name.clone()).or(written_name))
        .unwrap_or_else(|| path.file_stem().unwrap_or_default().to_string_lossy().into());
    let profile = match profile {
        Ok(profile) => Ok(Profile { name: Some(name.clone()), ..profile }),
        Err(Fault { line, why }) => {
            Err(format!("{}:{line}: {}", path.display(), text::flatten(&why)))
        }
    };
    (name, profile)
}

fn source(path: &Path) -> io::Result<String> {
    let bytes = heeler_home::read_file(path, MOST_MIB)?;
    Ok(text::as_typed(&String::from_utf8_lossy(&bytes)))
}

fn profile(source: &str) -> Result<Profile, Fault> {
    let (front_matter, body) = FrontMatter::split(source)?;
    let mut profile = Profile { instructions: body.trim().into(), ..Profile::default() };
    let mut seen = Vec::new();
    for (name, value) in front_matter.entries()? {
        let fault =
            |why| Fault { line: front_matter.line_of(&name), why: format!("`{name}` {why}") };
        let Some(key) = keys::recognise(&name).map_err(fault)? else { continue };
        if seen.contains(&key) {
            return Err(fault("is given twice, in two spellings".into()));
        }
        seen.push(key);
        key.set(&mut profile, &value).map_err(fault)?;
    }
    Ok(profile)
}

#[cfg(test)]
mod tests;
