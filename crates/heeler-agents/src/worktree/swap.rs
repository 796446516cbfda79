//! Changing many files of a checkout, all or none, also across a crash.
//!
//! New contents are written and synced beside the repository first, and then a plan. From there on
//! files are only renamed: the old ones out, the new ones in. Where each file lies shows how far
//! that has come, so it can be finished or undone from any point.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs::{self, File, Metadata, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt, symlink};
use std::path::{Component, Path, PathBuf};

use heeler_core::refusal::Code;
use serde::{Deserialize, Serialize};

use super::{Result, cannot, create_folder, git, remove};

pub struct Edit {
    /// From the root.
    pub path: PathBuf,
    pub existed: bool,
    /// With the object that holds it. `None` deletes.
    pub content: Option<(Content, String)>,
}

#[derive(Clone, Copy)]
pub enum Content {
    File { executable: bool },
    Link,
}

#[derive(Serialize, Deserialize)]
struct Step {
    path: OsString,
    old: Option<Stamp>,
    new: Option<Stamp>,
}

/// Tells whether a file is still the same one. A rename leaves it as it is.
#[derive(PartialEq, Serialize, Deserialize)]
struct Stamp(u64, u64, i64, i64);

impl Stamp {
    fn of(path: &Path) -> Option<Self> {
        let file = path.symlink_metadata().ok()?;
        Some(Self(file.ino(), file.size(), file.mtime(), file.mtime_nsec()))
    }
}

pub struct Swap {
    root: PathBuf,
    folder: PathBuf,
}

impl Swap {
    pub fn new(root: &Path, folder: PathBuf) -> Self {
        Self { root: root.into(), folder }
    }

    fn plan(&self) -> PathBuf {
        self.folder.join("plan")
    }

    /// While this file exists, the plan is being undone.
    fn retreat(&self) -> PathBuf {
        self.folder.join("retreat")
    }

    fn aside(&self, which: &str, step: usize) -> PathBuf {
        self.folder.join(format!("{which}-{step}"))
    }

    pub fn is_begun(&self) -> bool {
        self.plan().exists()
    }

    /// Changes nothing in the checkout yet. Gives the paths where something that git ignores is in
    /// the way, or that were `touched` since the edits were worked out, and begins only if there
    /// are none. `blobs` has the bytes of each edit that has a content.
    pub fn begin(
        &self,
        edits: &[Edit],
        mut blobs: impl Iterator<Item = Result<Vec<u8>>>,
        touched: impl FnOnce() -> Result<Vec<PathBuf>>,
    ) -> Result<Vec<String>> {
        edits.iter().try_for_each(|edit| check_name(&edit.path))?;
        let leaving: BTreeSet<_> =
            edits.iter().filter(|it| it.existed).map(|it| &*it.path).collect();
        let blocked = edits.iter().filter(|it| !it.existed && self.is_blocked(&it.path, &leaving));
        let blocked: Vec<_> = blocked.map(|edit| edit.path.display().to_string()).collect();
        if !blocked.is_empty() {
            return Ok(blocked);
        }
        remove(&self.folder)?;
        create_folder(&self.folder)?;
        let mut steps = Vec::new();
        for (number, edit) in edits.iter().enumerate() {
            let (path, new) = (self.root.join(&edit.path), self.aside("new", number));
            let old = Stamp::of(&path).filter(|_| edit.existed);
            if let Some((content, _)) = &edit.content {
                let bytes = blobs.next().expect("each content has a blob")?;
                let before = path.symlink_metadata().ok().filter(Metadata::is_file);
                create(&new, *content, &bytes, before).map_err(cannot("write", &new))?;
            }
            steps.push(Step { path: edit.path.clone().into(), old, new: Stamp::of(&new) });
        }
        // Asked last, as the stamps catch only what is written after they were taken.
        let touched = touched()?.into_iter().filter(|path| leaving.contains(&**path));
        let touched: Vec<_> = touched.map(|path| path.display().to_string()).collect();
        if !touched.is_empty() {
            return remove(&self.folder).map(|()| touched);
        }
        let plan = serde_json::to_vec(&steps).expect("plans are JSON");
        heeler_home::write_privately(&self.plan(), &plan)
            .map_err(cannot("write in", &self.folder))?;
        Ok(Vec::new())
    }

    fn is_blocked(&self, path: &Path, leaving: &BTreeSet<&Path>) -> bool {
        let Ok(found) = self.root.join(path).symlink_metadata() else { return false };
        if path.ancestors().any(|it| leaving.contains(it)) {
            return false;
        }
        let mut entries = fs::read_dir(self.root.join(path)).into_iter().flatten().flatten();
        !found.is_dir() || entries.any(|it| self.is_blocked(&path.join(it.file_name()), leaving))
    }

    /// After an error the checkout is as it was, unless the error says otherwise.
    pub fn finish(&self) -> Result<()> {
        let plan = fs::read(self.plan()).and_then(|it| Ok(serde_json::from_slice(&it)?));
        let steps: Vec<Step> = plan.map_err(cannot("read", &self.plan()))?;
        let advanced = match fs::read_to_string(self.retreat()) {
            Ok(cause) => Err(Code::WrongState.because(cause)),
            Err(_) => self.advance(&steps),
        };
        if let Err(refusal) = &advanced {
            fs::write(self.retreat(), &refusal.message).ok();
            self.undo(&steps).map_err(|fault| {
                let folder = self.folder.display();
                fault.hint(format!("the checkout is changed in part, and {folder} holds the rest"))
            })?;
        }
        for folder in
            steps.iter().filter_map(|it| Path::new(&it.path).parent()).collect::<BTreeSet<_>>()
        {
            // One that has been emptied is gone.
            File::open(self.root.join(folder)).and_then(|folder| folder.sync_all()).ok();
        }
        remove(&self.plan())?;
        remove(&self.folder)?;
        advanced
    }

    fn advance(&self, steps: &[Step]) -> Result<()> {
        for (number, step) in steps.iter().enumerate() {
            let old = self.aside("old", number);
            if step.old.is_some() && Stamp::of(&old).is_none() {
                self.move_out(step, &step.old, &old)?;
            }
        }
        self.move_all_in(steps, "new")
    }

    fn undo(&self, steps: &[Step]) -> Result<()> {
        for (number, step) in steps.iter().enumerate() {
            if step.new.is_some() && Stamp::of(&self.root.join(&step.path)) == step.new {
                self.move_out(step, &step.new, &self.aside("new", number))?;
            }
        }
        self.move_all_in(steps, "old")
    }

    fn move_out(&self, step: &Step, expected: &Option<Stamp>, to: &Path) -> Result<()> {
        let path = self.root.join(&step.path);
        check_path(&self.root, step.path.as_ref())?;
        if Stamp::of(&path) != *expected {
            return Err(changed_meanwhile(&path));
        }
        fs::rename(&path, to).map_err(cannot("move", &path))
    }

    fn move_all_in(&self, steps: &[Step], which: &str) -> Result<()> {
        for (number, step) in steps.iter().enumerate() {
            let (from, to) = (self.aside(which, number), self.root.join(&step.path));
            if Stamp::of(&from).is_some() {
                check_path(&self.root, step.path.as_ref())?;
                remove_if_hollow(&to);
                if Stamp::of(&to).is_some() {
                    return Err(changed_meanwhile(&to));
                }
                to.parent().map_or(Ok(()), create_folder)?;
                fs::rename(&from, &to).map_err(cannot("write", &to))?;
            }
        }
        // Only now, so that a folder which the user stands in outlives the swap of its last file.
        for step in steps.iter().filter(|it| check_path(&self.root, it.path.as_ref()).is_ok()) {
            let folders =
                Path::new(&step.path).ancestors().skip(1).filter(|it| *it != Path::new(""));
            folders.take_while(|folder| fs::remove_dir(self.root.join(folder)).is_ok()).count();
        }
        Ok(())
    }
}

/// A file keeps the permissions that it had, but for whether it can be executed.
fn create(path: &Path, content: Content, bytes: &[u8], before: Option<Metadata>) -> io::Result<()> {
    let Content::File { executable } = content else { return symlink(git::path(bytes), path) };
    let usual = if executable { 0o777 } else { 0o666 };
    let mut file = File::options().write(true).create_new(true).mode(usual).open(path)?;
    file.write_all(bytes)?;
    if let Some(mode) = before.map(|before| before.mode()) {
        let mode = match (mode & 0o100 != 0, executable) {
            (false, true) => mode | (mode & 0o444) >> 2,
            (true, false) => mode & !0o111,
            _ => mode,
        };
        file.set_permissions(Permissions::from_mode(mode))?;
    }
    file.sync_all()
}

/// Removes a folder that holds only empty folders.
fn remove_if_hollow(path: &Path) {
    if path.symlink_metadata().is_ok_and(|it| it.is_dir()) {
        fs::read_dir(path)
            .into_iter()
            .flatten()
            .flatten()
            .for_each(|it| remove_if_hollow(&it.path()));
        fs::remove_dir(path).ok();
    }
}

fn changed_meanwhile(path: &Path) -> heeler_core::refusal::Refusal {
    Code::WrongState.because(format!("{} changed meanwhile", path.display()))
}

fn check_name(path: &Path) -> Result<()> {
    let is_plain = |part| matches!(part, Component::Normal(it) if !it.eq_ignore_ascii_case(".git"));
    if path.components().all(is_plain) {
        return Ok(());
    }
    Err(Code::Forbidden.because(format!("{} is outside the repository's files", path.display())))
}

/// The path stays under the root: it leads through no symbolic link, and not into `.git`.
pub fn check_path(root: &Path, path: &Path) -> Result<()> {
    check_name(path)?;
    match path.ancestors().skip(1).find(|folder| root.join(folder).is_symlink()) {
        Some(link) => {
            Err(Code::Forbidden.because(format!("{} is a symbolic link", link.display())))
        }
        None => Ok(()),
    }
}
