//! Saved workflows, and the folders that they are kept in.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use heeler_core::api::Place;
use heeler_core::refusal::{Code, Refusal};
use heeler_core::script::{Workflow, WorkflowRef};

use crate::source::read;

const OWNERS: [&str; 2] = [".heeler", ".claude"];

/// The folders called `leaf` that a command sees, whether or not they exist, in falling priority:
/// the project's, from the working directory up to the repository's root, then the user's.
pub fn folders(place: &Place, leaf: &str) -> Vec<PathBuf> {
    let variable = |name: &str| {
        let value = place.environment.get(name).filter(|value| !value.is_empty());
        value.map(|value| place.directory.join(value))
    };
    let home = variable("HOME");
    let levels = place.directory.ancestors().position(|folder| folder.join(".git").exists());
    let project = place.directory.ancestors().take(levels.unwrap_or(0) + 1);
    let project = project.flat_map(|folder| OWNERS.map(|owner| folder.join(owner)));
    let [heeler, claude] = OWNERS.map(|owner| Some(home.as_ref()?.join(owner)));
    let user = [heeler, variable("CLAUDE_CONFIG_DIR").or(claude)].into_iter().flatten();
    let mut seen = BTreeSet::new();
    let owners = project.chain(user).filter(|owner| seen.insert(owner.clone()));
    owners.map(|owner| owner.join(leaf)).collect()
}

/// The workflows within reach of one command. Files are read anew at each call.
pub struct Library {
    directory: PathBuf,
    folders: Vec<PathBuf>,
}

impl Library {
    pub fn new(place: &Place) -> Self {
        Self { directory: place.directory.clone(), folders: folders(place, "workflows") }
    }

    pub fn find(&self, wanted: &WorkflowRef) -> Result<Workflow, Refusal> {
        match wanted {
            WorkflowRef::Name(name) => self.named(name),
            WorkflowRef::Path(path) => read(self.directory.join(path)),
        }
    }

    /// The script at this path, else the saved workflow of this name.
    pub fn resolve(&self, text: &str) -> Result<Workflow, Refusal> {
        let path = self.directory.join(text);
        if path.is_file() {
            return read(path);
        }
        let looks_like_path = text.contains('/') || is_script(&path);
        self.named(text).or_else(|unknown| if looks_like_path { read(path) } else { Err(unknown) })
    }

    fn named(&self, name: &str) -> Result<Workflow, Refusal> {
        let (mut known, mut broken) = (BTreeSet::new(), Vec::new());
        for path in self.folders.iter().flat_map(|folder| scripts(folder)) {
            match read(&path) {
                Ok(workflow) if workflow.meta.name == name => return Ok(workflow),
                Ok(workflow) => drop(known.insert(workflow.meta.name)),
                // It is surely the one that was meant, so a namesake must not run in its place.
                Err(refusal) if path.file_stem() == Some(name.as_ref()) => return Err(refusal),
                Err(refusal) => broken.push(format!("; could not read {refusal}")),
            }
        }
        let hint = match Vec::from_iter(known).join(", ") {
            names if names.is_empty() => "give a path, or save it in .heeler/workflows/".into(),
            names => format!("the saved workflows are: {names}"),
        };
        let refusal = Code::BadScript.because(format!("no workflow is named {name:?}"));
        Err(refusal.hint(hint + &broken.concat()))
    }
}

fn scripts(folder: &Path) -> BTreeSet<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.map(|entry| entry.path()).filter(|path| is_script(path)).collect()
}

fn is_script(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("js"))
}
