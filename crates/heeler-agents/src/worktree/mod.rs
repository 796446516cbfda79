//! Worktrees, commits and apply, on the git program.
//!
//! Every call blocks, and is safe to repeat after a crash. Files are taken and written byte for
//! byte: no attribute, filter, hook or variable of the user's takes part.

mod base;
mod bin;
mod blobs;
mod bundle;
mod change;
mod git;
mod land;
mod merge;
mod plain;
mod slot;
mod swap;
#[cfg(test)]
mod tests;

use std::fs;
use std::io;
use std::path::Path;
use std::sync::Mutex;

use heeler_core::refusal::{Code, Refusal};
use heeler_core::worktree::{Base, Commit};

pub use base::{check_has_commit, checkout_root, find_checkout, git_version, take_base};
pub use bin::Bin;
pub use bundle::clone_base;
pub use change::Choice;
pub use slot::Slot;

use git::Git;

type Result<T> = std::result::Result<T, Refusal>;

/// The user's repository, as one run or session uses it.
#[derive(Clone, Copy)]
pub struct Repository<'a>(pub &'a Base);

impl Repository<'_> {
    fn git(&self, arguments: &[&str]) -> Git {
        Git::on(&self.0.checkout, arguments)
    }

    fn plain(&self, arguments: &[&str]) -> Git {
        self.git(arguments).plain(self.0)
    }

    /// Where its refs are.
    fn namespace(&self) -> String {
        format!("refs/heeler/{}", self.0.owner)
    }

    /// The same arguments always give the same commit.
    fn commit(&self, tree: &str, parents: &[&Commit], message: &str) -> Result<Commit> {
        let date = format!("@{} +0000", self.0.taken_at.0 / 1000);
        let git = self.git(&["commit-tree", "--no-gpg-sign", tree]);
        let git = git.args(parents.iter().flat_map(|parent| ["-p", &parent.0]));
        let git = git.env("GIT_AUTHOR_DATE", &date).env("GIT_COMMITTER_DATE", &date);
        git.input(format!("{message}\n")).line().map(Commit)
    }

    /// Keeps a commit from git's garbage collection.
    fn hold(&self, commit: &Commit) -> Result<()> {
        self.hold_as(&commit.0, commit)
    }

    fn hold_as(&self, name: &str, commit: &Commit) -> Result<()> {
        let name = format!("{}/{name}", self.namespace());
        // So a lock that is there can only be left from a crash.
        static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
        let _turn = ONE_AT_A_TIME.lock();
        remove(&self.0.checkout.common_directory.join(format!("{name}.lock")))?;
        self.git(&["update-ref", &name, &commit.0]).run().map(drop)
    }

    /// `None` if it names nothing.
    fn find(&self, name: &str) -> Result<Option<String>> {
        let (found, id) = self.git(&["rev-parse", "--quiet", "--verify", name]).attempt()?;
        Ok(found.then(|| git::text(id.trim_ascii())))
    }

    fn tree(&self, commit: &Commit) -> Result<String> {
        self.git(&["rev-parse", "--verify", &format!("{commit}^{{tree}}")]).line()
    }

    /// Deletes every directory and ref.
    pub fn discard(&self) -> Result<()> {
        for entry in fs::read_dir(&self.0.folder).into_iter().flatten().flatten() {
            if let Ok(slot) = entry.file_name().to_string_lossy().parse() {
                Slot::new(self.0, slot).remove()?;
            }
        }
        remove(&self.0.folder)?;
        Bin::new(self.0.worktrees()).empty();
        // The checkout may be gone by now, and even the whole repository.
        let shared = &self.0.checkout.common_directory;
        if !shared.exists() {
            return Ok(());
        }
        let git = |arguments: &[&str]| Git::around(shared, arguments).env("GIT_DIR", shared);
        let list = git(&["for-each-ref", "--format=delete %(refname)", &self.namespace()]);
        git(&["update-ref", "--stdin"]).input(list.run()?).run().map(drop)
    }
}

/// For `map_err`.
fn cannot<'a>(verb: &'a str, path: &'a Path) -> impl FnOnce(io::Error) -> Refusal + 'a {
    move |error| Code::WrongState.because(format!("cannot {verb} {}: {error}", path.display()))
}

/// A file or a whole folder, if it is there.
fn remove(path: &Path) -> Result<()> {
    match path.symlink_metadata() {
        Ok(found) if found.is_dir() => fs::remove_dir_all(path),
        Ok(_) => fs::remove_file(path),
        Err(_) => Ok(()),
    }
    .map_err(cannot("remove", path))
}

fn create_folder(path: &Path) -> Result<()> {
    fs::create_dir_all(path).map_err(cannot("create", path))
}

fn write(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    path.parent().map_or(Ok(()), create_folder)?;
    fs::write(path, content).map_err(cannot("write", path))
}
