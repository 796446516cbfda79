//! Starting a new workflow from the template.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use heeler_core::refusal::{Code, Refusal};
use heeler_core::script::Workflow;

use super::{Library, project_root};
use crate::source::read;

/// The globals of a script, in TypeScript.
pub const DECLARATIONS: &str = include_str!("../../workflows/heeler.d.ts");
const TEMPLATE: &str = include_str!("../../workflows/template.js");

impl Library {
    /// Saves it at the repository's root, else in the working directory. Overwrites nothing.
    pub fn create(&self, name: &str) -> Result<Workflow, Refusal> {
        let name = name.strip_suffix(".js").unwrap_or(name);
        if name.is_empty() || !name.chars().all(|it| it.is_alphanumeric() || "-_".contains(it)) {
            let refusal = Code::BadInput.because(format!("{name:?} cannot name a workflow"));
            return Err(refusal.hint("use letters, digits, - and _"));
        }
        let taken = |path: &Path| {
            let refusal = Code::BadInput.because(format!("{} already exists", path.display()));
            refusal.hint("edit that one, or choose another name")
        };
        let namesake = |path: &PathBuf| read(path).is_ok_and(|it| it.meta.name == name);
        if let Some(path) = self.saved().find(namesake) {
            return Err(taken(&path));
        }
        let root = project_root(&self.directory);
        let folder = root.join(".heeler/workflows");
        let path = folder.join(format!("{name}.js"));
        let write = || {
            fs::create_dir_all(&folder)?;
            write_new(&folder.join("heeler.d.ts"), DECLARATIONS)?;
            write_new(&path, &TEMPLATE.replacen("NAME", name, 1))
        };
        match write() {
            Ok(true) => read(&path),
            Ok(false) => Err(taken(&path)),
            Err(error) => Err(Code::Unavailable
                .because(format!("cannot write {}: {error}", path.display()))
                .hint("check the folder's permissions")),
        }
    }
}

/// False if the file was there already.
fn write_new(path: &Path, text: &str) -> io::Result<bool> {
    match File::create_new(path) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(false),
        file => file?.write_all(text.as_bytes()).map(|()| true),
    }
}
