//! Saved and built-in workflows, and the folders that they are kept in.

mod create;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use heeler_core::api::Place;
use heeler_core::refusal::{Code, Refusal};
use heeler_core::script::{Meta, Workflow, WorkflowRef};
use serde::Serialize;

use crate::source::{parse, read};

pub use create::DECLARATIONS;

const OWNERS: [&str; 2] = [".heeler", ".claude"];

const BUILT_IN: &[(&str, &str)] = &[
    ("review", include_str!("../../workflows/review.js")),
    ("fix", include_str!("../../workflows/fix.js")),
    ("map", include_str!("../../workflows/map.js")),
    ("best-of", include_str!("../../workflows/best-of.js")),
];

/// The folders called `leaf` that a command sees, whether or not they exist, in falling priority:
/// the project's, from the working directory up to the repository's root, then the user's.
pub fn folders(place: &Place, leaf: &str) -> Vec<PathBuf> {
    let variable = |name: &str| {
        let value = place.environment.get(name).filter(|value| !value.is_empty());
        value.map(|value| place.directory.join(value))
    };
    let home = variable("HOME");
    let root = project_root(&place.directory);
    let project = place.directory.ancestors().take_while(|folder| folder.starts_with(root));
    let project = project.flat_map(|folder| OWNERS.map(|owner| folder.join(owner)));
    let [heeler, claude] = OWNERS.map(|owner| Some(home.as_ref()?.join(owner)));
    let user = [heeler, variable("CLAUDE_CONFIG_DIR").or(claude)].into_iter().flatten();
    let mut seen = BTreeSet::new();
    let owners = project.chain(user).filter(|owner| seen.insert(owner.clone()));
    owners.map(|owner| owner.join(leaf)).collect()
}

/// That of the repository around the directory, or else the directory.
fn project_root(directory: &Path) -> &Path {
    directory.ancestors().find(|folder| folder.join(".git").exists()).unwrap_or(directory)
}

/// The workflows within reach of one command. Files are read anew at each call.
pub struct Library {
    directory: PathBuf,
    folders: Vec<PathBuf>,
}

/// A workflow in a listing. A broken one has its file's name, and an error.
#[derive(Debug, Default, Serialize)]
pub struct WorkflowView {
    pub name: String,
    pub path: PathBuf,
    pub description: Option<String>,
    pub when_to_use: Option<String>,
    pub error: Option<String>,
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

    /// The given source under this name, else what [`resolve`](Self::resolve) finds.
    pub fn take(&self, name: &str, source: Option<&str>) -> Result<Workflow, Refusal> {
        source.map_or_else(|| self.resolve(name), |source| parse(name, source))
    }

    pub fn named(&self, name: &str) -> Result<Workflow, Refusal> {
        let (mut known, mut broken) = (BTreeSet::new(), Vec::new());
        for (path, workflow) in self.all() {
            match workflow {
                Ok(workflow) if workflow.meta.name == name => return Ok(workflow),
                Ok(workflow) => drop(known.insert(workflow.meta.name)),
                // It is surely the one that was meant, so a namesake must not run in its place.
                Err(refusal) if path.file_stem() == Some(name.as_ref()) => return Err(refusal),
                Err(refusal) => broken.push(format!("; could not read {refusal}")),
            }
        }
        let names = Vec::from_iter(known).join(", ");
        let refusal = Code::BadScript.because(format!("no workflow is named {name:?}"));
        Err(refusal.hint(format!("give a path, or one of: {names}{}", broken.concat())))
    }

    /// What each name stands for, and every file that is broken.
    pub fn list(&self) -> Vec<WorkflowView> {
        let mut seen = BTreeSet::new();
        let entries = self.all().map(|(path, workflow)| WorkflowView::of(path, workflow));
        entries.filter(|entry| seen.insert(entry.name.clone()) || entry.error.is_some()).collect()
    }

    fn saved(&self) -> impl Iterator<Item = PathBuf> {
        self.folders.iter().flat_map(|folder| scripts(folder))
    }

    /// In falling priority.
    fn all(&self) -> impl Iterator<Item = (PathBuf, Result<Workflow, Refusal>)> {
        let built_in = BUILT_IN.iter().map(|(name, source)| {
            let path = PathBuf::from(format!("<built-in>/{name}.js"));
            (path.clone(), parse(path, source))
        });
        self.saved().map(|path| (path.clone(), read(path))).chain(built_in)
    }
}

impl WorkflowView {
    fn of(path: PathBuf, workflow: Result<Workflow, Refusal>) -> Self {
        match workflow {
            Ok(Workflow { meta: Meta { name, description, when_to_use, .. }, .. }) => {
                Self { name, path, description: Some(description), when_to_use, error: None }
            }
            Err(refusal) => Self {
                name: path.file_stem().unwrap_or_default().to_string_lossy().into(),
                path: path.to_string_lossy().as_ref().into(),
                error: Some(refusal.in_full()),
                ..Self::default()
            },
        }
    }
}

fn scripts(folder: &Path) -> BTreeSet<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.map(|entry| entry.path()).filter(|path| is_script(path)).collect()
}

fn is_script(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("js"))
}
