//! Finding the user's checkout, and taking a commit of it that leaves its index and files alone.

use std::path::{Path, PathBuf};

use heeler_core::api::Place;
use heeler_core::id::Owner;
use heeler_core::refusal::Code;
use heeler_core::time::Time;
use heeler_core::worktree::{Base, Checkout, Commit, Setup};
use heeler_home::Home;
use tempfile::TempDir;

use super::git::{self, Git};
use super::{Repository, Result, cannot};

/// Merging needs `git merge-tree --write-tree`, and this is the oldest that has been tried.
const OLDEST_GIT: [u32; 2] = [2, 39];

/// What git keeps while it waits for a person, and the command that left it.
const UNFINISHED: [(&str, &str); 5] = [
    ("rebase-merge", "rebase"),
    ("rebase-apply", "rebase"),
    ("MERGE_HEAD", "merge"),
    ("CHERRY_PICK_HEAD", "cherry-pick"),
    ("REVERT_HEAD", "revert"),
];

/// The nearest at or above `directory`, told without running git.
pub fn checkout_root(directory: &Path) -> Option<&Path> {
    directory.ancestors().find(|folder| folder.join(".git").exists())
}

pub fn find_checkout(place: &Place) -> Result<Checkout> {
    let git = |arguments: &[&str]| Git::around(&place.directory, arguments);
    git_version()?;
    let locate = |what| {
        let output =
            git(&["rev-parse", "--path-format=absolute", what]).run().map_err(|error| {
                let here = place.directory.display();
                Code::BadInput
                    .because(format!(
                        "worktrees need a git repository, and {here} is in none ({error})"
                    ))
                    .hint("work inside one, or leave out isolation")
            })?;
        Ok(git::path(output.strip_suffix(b"\n").unwrap_or(&output)).to_owned())
    };
    let root: PathBuf = locate("--show-toplevel")?;
    Ok(Checkout {
        inner: place.directory.strip_prefix(&root).unwrap_or(Path::new("")).into(),
        git_directory: locate("--git-dir")?,
        common_directory: locate("--git-common-dir")?,
        excludes: excludes(place)?,
        root,
    })
}

/// As git words it. Refuses one that is too old for worktrees.
pub fn git_version() -> Result<String> {
    let said = Git::around(Path::new("/"), &["version"]).line()?;
    check_version(&said).map(|()| said)
}

fn check_version(said: &str) -> Result<()> {
    let numbers = said.split([' ', '.']).filter_map(|part| part.parse::<u32>().ok());
    if numbers.take(2).lt(OLDEST_GIT) {
        let [major, minor] = OLDEST_GIT;
        let cause = format!("worktrees need git {major}.{minor} or newer, and this is {said}");
        return Err(Code::Unsupported.because(cause).hint("update git, or leave out isolation"));
    }
    Ok(())
}

/// The one thing taken from the user's config, as what they ignore everywhere is often secret.
fn excludes(place: &Place) -> Result<PathBuf> {
    let variable =
        |name| place.environment.get(name).filter(|it| !it.is_empty()).map(PathBuf::from);
    let home = variable("HOME").unwrap_or_default();
    let folder = variable("XDG_CONFIG_HOME").unwrap_or(home.join(".config")).join("git");
    for file in [home.join(".gitconfig"), folder.join("config")] {
        let git = Git::around(&place.directory, &["config", "--path", "core.excludesFile"]);
        if let (true, found) = git.env("GIT_CONFIG_GLOBAL", file).env("HOME", &home).attempt()? {
            return Ok(git::path(found.trim_ascii_end()).into());
        }
    }
    Ok(folder.join("ignore"))
}

pub fn check_has_commit(checkout: &Checkout) -> Result<()> {
    let cause = format!("worktrees need a commit, and {} has none", checkout.root.display());
    let refusal = Code::BadInput.because(cause).hint("make a first commit");
    head_of(checkout)?.map(drop).ok_or(refusal)
}

fn head_of(checkout: &Checkout) -> Result<Option<Commit>> {
    let (found, head) =
        Git::on(checkout, &["rev-parse", "--quiet", "--verify", "HEAD"]).attempt()?;
    Ok(found.then(|| Commit(git::text(head.trim_ascii()))))
}

/// The same moment and files give the same base. Before a first commit, it stands on an empty one.
pub fn take_base(
    checkout: Checkout,
    owner: Owner,
    setup: Setup,
    home: &Home,
    now: Time,
) -> Result<Base> {
    check_is_settled(&checkout)?;
    let folder = home.worktrees().canonicalize().map_err(cannot("find", &home.worktrees()))?;
    let folder = folder.join(owner.to_string());
    // Making the two commits needs the rest of the base, and neither of them.
    let [commit, head] = [(); 2].map(|()| Commit(String::new()));
    let base = Base { owner, checkout, commit, head, taken_at: now, folder, setup, seed: None };
    let repository = Repository(&base);
    let head = match head_of(&base.checkout)? {
        Some(head) => head,
        None => repository.commit(&repository.git(&["mktree"]).line()?, &[], "Empty")?,
    };
    let commit =
        repository.commit(&repository.snapshot()?.tree, &[&head], "Uncommitted changes")?;
    repository.hold(&commit)?;
    Ok(Base { commit, head, ..base })
}

pub(super) fn check_is_settled(checkout: &Checkout) -> Result<()> {
    match UNFINISHED.iter().find(|(file, _)| checkout.git_directory.join(file).exists()) {
        Some((_, what)) => Err(Code::BadInput
            .because(format!("{} is in the middle of a {what}", checkout.root.display()))
            .hint(format!("finish it, or give it up with `git {what} --abort`"))),
        None => Ok(()),
    }
}

/// The checkout at one moment.
pub(super) struct Snapshot {
    pub tree: String,
    /// Knows the files' times.
    index: PathBuf,
    _scratch: TempDir,
}

impl Repository<'_> {
    pub(super) fn snapshot(&self) -> Result<Snapshot> {
        let worktrees = self.0.worktrees();
        let scratch = tempfile::tempdir_in(worktrees).map_err(cannot("write in", worktrees))?;
        let index = scratch.path().join("index");
        let git = |arguments: &[&str]| self.plain(arguments).index(&index);
        // A copy without file times makes git read each file, and not trust a converted blob.
        let tracked = self.git(&["ls-files", "--stage", "-z"]).run()?;
        git(&["update-index", "-z", "--index-info"]).input(tracked).run()?;
        git(&["add", "--update"]).run()?;

        let untracked = git(&["ls-files", "--others", "--exclude-standard", "-z"]).run()?;
        let home = worktrees.parent().and_then(|it| it.strip_prefix(&self.0.checkout.root).ok());
        let files = git::fields(&untracked).filter(|name| !name.ends_with(b"/")).map(git::path);
        let files = files.filter(|file| home.is_none_or(|home| !file.starts_with(home)));
        git(&["update-index", "--add", "--remove", "-z", "--stdin"])
            .input(git::list(files))
            .run()?;
        Ok(Snapshot { tree: git(&["write-tree"]).line()?, index, _scratch: scratch })
    }

    /// Those of its files that have been written or removed since.
    pub(super) fn touched_since(&self, snapshot: &Snapshot) -> Result<Vec<PathBuf>> {
        let git = self.plain(&["diff-files", "--name-only", "--ignore-submodules=all", "-z"]);
        let names = git.index(&snapshot.index).run()?;
        Ok(git::fields(&names).map(|name| git::path(name).into()).collect())
    }
}
