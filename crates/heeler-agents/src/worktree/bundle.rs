//! Moving commits between machines as git bundles.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use heeler_core::id::Owner;
use heeler_core::refusal::Code;
use heeler_core::runner::Source;
use heeler_core::time::Time;
use heeler_core::worktree::{Base, Checkout, Commit, Setup};

use super::git::Git;
use super::{Repository, Result, cannot, create_folder, remove, write};

/// Enough for `git log` to be of use, and it keeps a long history from travelling with each run.
const HISTORY: &str = "--max-count=200";
const SHA256_DIGITS: usize = 64;

impl Repository<'_> {
    /// The base with its recent history, and the list of the commits at which that is cut off.
    pub fn bundle_base(&self) -> Result<(File, String)> {
        let history = self.git(&["rev-list", "--parents", HISTORY, &self.0.commit.0]).line()?;
        let lines: Vec<Vec<_>> = history.lines().map(|line| line.split(' ').collect()).collect();
        let kept: BTreeSet<_> = lines.iter().map(|line| line[0]).collect();
        // One without parents may be where the user's own clone is cut off.
        let is_edge =
            |line: &&Vec<&str>| line.len() == 1 || !line.iter().all(|it| kept.contains(it));
        let shallow: String =
            lines.iter().filter(is_edge).map(|it| format!("{}\n", it[0])).collect();

        let worktrees = self.0.worktrees();
        let list =
            tempfile::NamedTempFile::new_in(worktrees).map_err(cannot("write in", worktrees))?;
        write(list.path(), &shallow)?;
        let bundle =
            self.bundle_with(&self.0.commit, |git| git.env("GIT_SHALLOW_FILE", list.path()));
        Ok((bundle?, shallow))
    }

    /// What `commit` adds to `known`.
    pub fn bundle(&self, commit: &Commit, known: &Commit) -> Result<File> {
        self.bundle_with(commit, |git| git.args([format!("^{known}")]))
    }

    fn bundle_with(&self, commit: &Commit, limit: impl FnOnce(Git) -> Git) -> Result<File> {
        self.hold(commit)?;
        let worktrees = self.0.worktrees();
        let file = tempfile::tempfile_in(worktrees).map_err(cannot("write in", worktrees))?;
        let output = file.try_clone().map_err(cannot("write in", worktrees))?;
        let name = format!("{}/{commit}", self.namespace());
        limit(self.git(&["bundle", "create", "--quiet", "-", &name])).write_to(output).run()?;
        Ok(file)
    }

    /// Takes in its objects, if each is sound. `git bundle unbundle` would not check that.
    pub fn unbundle(&self, bundle: File) -> Result<()> {
        self.git(&["unpack-objects", "-q", "--strict"]).read_from(pack_of(bundle)?).run().map(drop)
    }

    pub fn has(&self, commit: &Commit) -> Result<bool> {
        Ok(self.find(&format!("{}^{{commit}}", checked(commit)?))?.is_some())
    }

    /// A commit of heeler's own with the files of another machine's, whose history counts for nothing.
    pub fn adopt(&self, foreign: &Commit, parent: &Commit, message: &str) -> Result<Commit> {
        let commit = self.commit(&self.tree(checked(foreign)?)?, &[parent], message)?;
        self.hold(&commit).map(|()| commit)
    }
}

/// Makes a repository in `folder` from what [`Repository::bundle_base`] gave.
pub fn clone_base(
    owner: Owner,
    source: &Source,
    folder: &Path,
    (bundle, shallow): (File, Vec<u8>),
    now: Time,
) -> Result<Base> {
    let name = Path::new(&source.name).file_name().unwrap_or("root".as_ref());
    let root = folder.join("repository").join(name);
    // An earlier try may have left half of one.
    remove(&root)?;
    create_folder(&root)?;
    let format = if source.base.0.len() == SHA256_DIGITS { "sha256" } else { "sha1" };
    Git::around(&root, &["init", "--quiet", "--template=", "--object-format", format]).run()?;
    let git_directory = root.join(".git");
    write(&git_directory.join("shallow"), shallow)?;
    let inner =
        source.inner.components().filter(|it| matches!(it, std::path::Component::Normal(_)));
    let checkout = Checkout {
        root,
        inner: inner.collect(),
        common_directory: git_directory.clone(),
        git_directory,
        excludes: PathBuf::from("/dev/null"),
    };
    // Not checked as `unbundle` does: old history is often not sound, and harms nobody.
    Git::on(&checkout, &["index-pack", "--stdin"]).read_from(pack_of(bundle)?).run()?;
    let commit = checked(&source.base)?.clone();
    Ok(Base {
        owner,
        checkout,
        head: commit.clone(),
        commit,
        taken_at: now,
        folder: folder.into(),
        setup: Setup::default(),
        seed: None,
    })
}

/// Another machine's text must not reach git as an option or a name.
fn checked(commit: &Commit) -> Result<&Commit> {
    let is_id = [40, SHA256_DIGITS].contains(&commit.0.len())
        && commit.0.bytes().all(|byte| byte.is_ascii_hexdigit());
    is_id.then_some(commit).ok_or_else(|| Code::BadInput.because("that is no commit's id"))
}

/// The file, from the end of its header on.
fn pack_of(mut bundle: File) -> Result<File> {
    let mut skip_header = || -> io::Result<()> {
        bundle.rewind()?;
        let mut length = 0;
        for line in BufReader::new(&bundle).split(b'\n') {
            let line = line?;
            length += line.len() as u64 + 1;
            if line.is_empty() {
                break;
            }
        }
        bundle.seek(SeekFrom::Start(length)).map(drop)
    };
    skip_header().map_err(cannot("read", "a bundle".as_ref()))?;
    Ok(bundle)
}
