//! One directory that sessions work in, one after another.
//!
//! heeler keeps an index of its own beside it, so nothing that an agent does with git can hide a
//! change or carry over. Reuse costs a look at each file, and writes only those that differ.

use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use heeler_core::worktree::{Base, Commit, Committed, Prepared};

use super::git::{self, Git};
use super::{Bin, Repository, Result, cannot, create_folder, remove, write};

pub struct Slot<'a> {
    repository: Repository<'a>,
    /// Holds the worktree, and heeler's own files on it.
    folder: PathBuf,
    root: PathBuf,
    directory: PathBuf,
    git_directory: PathBuf,
}

impl<'a> Slot<'a> {
    pub fn new(base: &'a Base, number: u32) -> Self {
        let name = format!("worktrees/heeler-{}-{number}", base.owner);
        Self {
            repository: Repository(base),
            folder: base.folder.join(number.to_string()),
            root: base.worktree(number),
            directory: base.directory(number),
            git_directory: base.checkout.common_directory.join(name),
        }
    }

    fn git(&self, arguments: &[&str]) -> Git {
        self.repository.git(arguments).at(&self.root, &self.git_directory).index(&self.index())
    }

    fn plain(&self, arguments: &[&str]) -> Git {
        self.git(arguments).plain(self.repository.0)
    }

    fn index(&self) -> PathBuf {
        self.folder.join(".index")
    }

    fn mark(&self) -> PathBuf {
        self.folder.join(".ready")
    }

    /// What [`Self::mark_ready`] was told for this lease.
    pub fn ready_for(&self, lease: u64) -> Option<Prepared> {
        let (marked, prepared) = serde_json::from_slice(&fs::read(self.mark()).ok()?).ok()?;
        u64::eq(&marked, &lease).then_some(prepared)
    }

    pub fn mark_ready(&self, lease: u64, prepared: &Prepared) -> Result<()> {
        create_folder(&self.directory)?;
        write(&self.mark(), serde_json::to_vec(&(lease, prepared)).expect("marks are JSON"))
    }

    /// Makes it hold this commit and nothing else, but for ignored files if those are kept.
    pub fn reset(&self, to: &Commit, keep_ignored: bool) -> Result<()> {
        self.reuse(to, keep_ignored).or_else(|_| {
            // Its last holder left something that git cannot clear away.
            self.remove()?;
            self.reuse(to, keep_ignored)
        })
    }

    fn reuse(&self, to: &Commit, keep_ignored: bool) -> Result<()> {
        remove(&self.mark())?;
        remove(&self.index().with_extension("lock"))?;
        self.register(keep_ignored)?;
        self.git(&["update-ref", "--no-deref", "HEAD", &to.0]).run()?;
        self.plain(&["read-tree", "--reset", "-u", &to.0]).run()?;
        self.git(&["clean", if keep_ignored { "-ffdq" } else { "-ffdqx" }]).run()?;
        for submodule in self.submodules()?.iter().filter(|_| !keep_ignored) {
            remove(&self.root.join(submodule))?;
            create_folder(&self.root.join(submodule))?;
        }
        self.share_index().map_err(cannot("write in", &self.git_directory))
    }

    /// Writes the layout of gitrepository-layout(5) anew, which drops any state of the last holder.
    /// `git worktree add` cannot, and fails when two run at once.
    fn register(&self, keep_submodules: bool) -> Result<()> {
        let pointer = self.root.join(".git");
        let line = |lead: &str, path: &Path| {
            [lead.as_bytes(), path.as_os_str().as_bytes(), b"\n"].concat()
        };
        for entry in fs::read_dir(&self.git_directory).into_iter().flatten().flatten() {
            if !keep_submodules || entry.file_name() != "modules" {
                remove(&entry.path())?;
            }
        }
        write(&self.git_directory.join("commondir"), "../..\n")?;
        write(&self.git_directory.join("HEAD"), "ref: refs/heads/heeler/unborn\n")?;
        if self.repository.0.checkout.common_directory.join("reftable").exists() {
            create_folder(&self.git_directory.join("reftable"))?;
        }
        remove(&pointer)?;
        write(&pointer, line("gitdir: ", &self.git_directory))?;
        write(&self.git_directory.join("gitdir"), line("", &pointer))
    }

    /// With its time, by which git knows which entries are too young to trust.
    fn share_index(&self) -> std::io::Result<()> {
        let copy = self.git_directory.join("index");
        fs::copy(self.index(), &copy)?;
        File::open(copy)?.set_modified(self.index().metadata()?.modified()?)
    }

    /// Copies the checkout's ignored files that match.
    pub fn copy_ignored(&self, patterns: &[String]) -> Result<()> {
        if patterns.is_empty() {
            return Ok(());
        }
        let list = ["ls-files", "--others", "--ignored", "--exclude-standard", "-z", "--"];
        let found = self.repository.git(&list).args(patterns).run()?;
        for file in git::fields(&found).filter(|name| !name.ends_with(b"/")).map(git::path) {
            let (from, to) = (self.repository.0.checkout.root.join(file), self.root.join(file));
            super::swap::check_path(&self.root, file)?;
            to.parent().map_or(Ok(()), create_folder)?;
            remove(&to)?;
            match fs::read_link(&from) {
                Ok(target) => std::os::unix::fs::symlink(target, &to),
                Err(_) => fs::copy(&from, &to).map(drop),
            }
            .map_err(cannot("copy", &from))?;
        }
        Ok(())
    }

    /// Commits the files as they are, whatever the agent has staged or committed itself.
    pub fn commit(&self, parent: &Commit, message: &str) -> Result<Committed> {
        remove(&self.index().with_extension("lock"))?;
        self.plain(&["add", "--update"]).run()?;
        let files = [self.untracked(Path::new(""))?, self.forced(parent)?].concat();
        let add = self.plain(&["update-index", "--add", "--remove", "--replace", "-z", "--stdin"]);
        add.input(git::list(files.iter().map(PathBuf::as_path))).run()?;
        let tree = self.plain(&["write-tree"]).line()?;

        let has_changed = tree != self.repository.tree(parent)?;
        let commit = has_changed.then(|| self.repository.commit(&tree, &[parent], message));
        let commit = commit.transpose()?;
        commit.iter().try_for_each(|commit| self.repository.hold(commit))?;
        let rest = self.git(&["ls-files", "--others", "--directory", "--no-empty-directory"]);
        let (has_ignored, left) = (!rest.run()?.is_empty(), self.changed_submodules(parent)?);
        Ok(Committed { commit, has_ignored, left })
    }

    /// Those whose folders hold anything. Git neither clears nor commits what is in them.
    fn submodules(&self) -> Result<Vec<PathBuf>> {
        let entries = self.git(&["ls-files", "--stage", "-z"]).run()?;
        let links = git::fields(&entries).filter(|entry| entry.starts_with(b"160000 "));
        let names = links.filter_map(|entry| entry.splitn(2, |&byte| byte == b'\t').nth(1));
        let is_filled = |name: &&Path| {
            fs::read_dir(self.root.join(name)).is_ok_and(|mut it| it.next().is_some())
        };
        Ok(names.map(git::path).filter(is_filled).map(Into::into).collect())
    }

    fn changed_submodules(&self, parent: &Commit) -> Result<Vec<String>> {
        let mut changed = Vec::new();
        for name in self.submodules()? {
            let differs = self.plain(&["diff-index", "--ignore-submodules=none", &parent.0, "--"]);
            let differs = differs.env("GIT_LITERAL_PATHSPECS", "1").args([&name]);
            if !self.root.join(&name).join(".git").exists() || !differs.run()?.is_empty() {
                changed.push(name.display().to_string());
            }
        }
        Ok(changed)
    }

    /// Also those in a repository that the agent made inside, which git would pass over.
    fn untracked(&self, within: &Path) -> Result<Vec<PathBuf>> {
        let list = self.git(&["ls-files", "--others", "--exclude-standard", "-z"]);
        let list = match within.components().next() {
            Some(_) => list
                .at(&self.root.join(within), &self.git_directory)
                .index(&self.folder.join(".none")),
            None => list,
        };
        let mut files = Vec::new();
        for name in git::fields(&list.run()?) {
            let path = within.join(git::path(name));
            files.extend(if name.ends_with(b"/") { self.untracked(&path)? } else { vec![path] });
        }
        Ok(files)
    }

    /// Files that the agent added to its own index, as it may have done for ignored ones.
    fn forced(&self, parent: &Commit) -> Result<Vec<PathBuf>> {
        let added = ["diff-index", "--cached", "--name-only", "--diff-filter=A", "-z", &parent.0];
        let added = self.git(&added).index(&self.git_directory.join("index")).run()?;
        let is_file = |file: &&Path| {
            super::swap::check_path(&self.root, file).is_ok()
                && self.root.join(file).symlink_metadata().is_ok_and(|it| !it.is_dir())
        };
        Ok(git::fields(&added).map(git::path).filter(is_file).map(Into::into).collect())
    }

    /// Its files stay in the [`Bin`] until that is emptied.
    pub fn remove(&self) -> Result<()> {
        remove(&self.git_directory)?;
        Bin::new(self.repository.0.worktrees()).take(&self.folder)
    }
}
