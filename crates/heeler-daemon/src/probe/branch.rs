//! What git alone knows of a checkout's branch. Nothing is fetched.

use std::io;
use std::path::{Path, PathBuf};
use std::process::{Output, Stdio};
use std::time::Duration;

use tokio::process::Command;

const TIMEOUT: Duration = Duration::from_secs(30);

pub struct Branch {
    pub checkout: PathBuf,
    /// The same for all worktrees of one repository.
    pub repository: PathBuf,
    pub name: String,
    /// `None` also on the main line, which has no pull request of its own.
    pub upstream: Option<Upstream>,
}

pub struct Upstream {
    /// The branch's name there.
    pub head: String,
    pub url: String,
    /// The remote's default branch, as a local ref.
    main_line: Option<String>,
}

impl Branch {
    /// `None` outside a repository, and with a detached HEAD.
    pub async fn of(checkout: &Path) -> Option<Self> {
        let whole = git(checkout, &["symbolic-ref", "HEAD"]).await?;
        let name = whole.strip_prefix("refs/heads/")?;
        let common = ["rev-parse", "--path-format=absolute", "--git-common-dir"];
        Some(Self {
            checkout: checkout.into(),
            repository: git(checkout, &common).await?.into(),
            name: name.into(),
            upstream: Upstream::of(checkout, name).await,
        })
    }

    /// Whether it had commits of its own, and the main line now has each of them or its equal.
    pub async fn is_merged(&self) -> Option<bool> {
        let Some(main_line) = self.upstream.as_ref().and_then(|it| it.main_line.as_ref()) else {
            return Some(false);
        };
        let own = format!("refs/heads/{}", self.name);
        let commits = git(&self.checkout, &["cherry", main_line, &own]).await?;
        let reflog = ["log", "--walk-reflogs", "--no-show-signature", "--format=%gs", &own, "--"];
        let moves = git(&self.checkout, &reflog).await?;
        Some(
            moves.lines().any(|line| line.starts_with("commit"))
                && !commits.lines().any(|line| line.starts_with('+')),
        )
    }
}

impl Upstream {
    async fn of(checkout: &Path, branch: &str) -> Option<Self> {
        let setting = async |key: String| git(checkout, &["config", "--get", &key]).await;
        let remote = setting(format!("branch.{branch}.remote")).await?;
        let url = setting(format!("remote.{remote}.url")).await?;
        let tracked = setting(format!("branch.{branch}.merge")).await?;
        let tracked = tracked.strip_prefix("refs/heads/")?;
        let main_line = main_line(checkout, &remote).await;
        let is_main = |name: &str| main_line == Some(format!("refs/remotes/{remote}/{name}"));
        // A branch that was made from the main line tracks that, and is pushed under its own name.
        let head = [tracked, branch].into_iter().find(|name| !is_main(name))?.into();
        Some(Self { head, url, main_line })
    }
}

/// Only a clone is sure to have the remote's `HEAD`.
async fn main_line(checkout: &Path, remote: &str) -> Option<String> {
    for name in ["HEAD", "main", "master"] {
        let name = format!("refs/remotes/{remote}/{name}");
        let found = git(checkout, &["rev-parse", "--verify", "--symbolic-full-name", &name]).await;
        if found.is_some() {
            return found;
        }
    }
    None
}

async fn git(checkout: &Path, arguments: &[&str]) -> Option<String> {
    let output = run(Command::new("git").args(arguments), checkout).await.ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim_end().into())
}

/// Runs git, or a program that runs git, for this checkout whatever the daemon was started in.
pub async fn run(command: &mut Command, checkout: &Path) -> io::Result<Output> {
    for name in ["GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GH_REPO"] {
        command.env_remove(name);
    }
    command.current_dir(checkout).env("GIT_NO_LAZY_FETCH", "1");
    tokio::time::timeout(TIMEOUT, command.stdin(Stdio::null()).kill_on_drop(true).output()).await?
}
