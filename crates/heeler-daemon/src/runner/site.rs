//! A run's files on a runner: a repository made from its bundles, and a worktree for each attempt.

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

use heeler_agents::worktree::{Bin, Repository, Slot, clone_base};
use heeler_core::id::Owner;
use heeler_core::refusal::{Code, Refusal};
use heeler_core::runner::Source;
use heeler_core::worktree::{Base, Commit};
use tokio::sync::{Mutex, OnceCell};
use tokio_util::sync::CancellationToken;

use super::Runner;
use crate::api::blocking;
use crate::engine::{empty_bin, now, run_setup};
use crate::nats::{Changes, Direction, Link, Parcel};

#[derive(Default)]
pub struct Site {
    folder: OnceCell<PathBuf>,
    /// Locked during a download, as many attempts want the same bundle.
    base: Mutex<Option<Arc<Base>>>,
}

pub struct Worktree {
    base: Arc<Base>,
    seat: u32,
    start: Commit,
    /// What the daemon takes its files to be.
    sent: Commit,
}

impl Site {
    /// Gives the directory to work in. Outside a repository, the run's attempts share an empty one.
    pub(super) async fn prepare(
        &self,
        runner: &Runner,
        owner: Owner,
        seat: u32,
        source: Option<Source>,
        ending: &CancellationToken,
    ) -> Result<(PathBuf, Option<Worktree>), Refusal> {
        let folder = self.folder.get_or_try_init(|| async { runner.open_site(owner) }).await?;
        let Some(source) = source else { return Ok((folder.clone(), None)) };
        let base = self.fetch(&runner.link, owner, folder.clone(), &source, ending).await?;
        let (own, start) = (base.clone(), source.start.clone());
        blocking(move || Slot::new(&own, seat).reset(&start, false)).await?;
        if let Some(command) = source.setup.filter(|_| runner.terms.allows_setup()) {
            run_setup(&runner.pool, &base, seat, command, ending).await?;
        }
        let directory = base.directory(seat);
        fs::create_dir_all(&directory).map_err(|error| Code::Store.because(error))?;
        Ok((
            directory,
            Some(Worktree { base, seat, sent: source.start.clone(), start: source.start }),
        ))
    }

    async fn fetch(
        &self,
        link: &Link,
        owner: Owner,
        folder: PathBuf,
        source: &Source,
        ending: &CancellationToken,
    ) -> Result<Arc<Base>, Refusal> {
        let mut known = unless(ending, async { Ok(self.base.lock().await) }).await?;
        let (bundle, increment) =
            (Parcel::bundle(owner, &source.base), Parcel::bundle(owner, &source.start));
        let base = match known.clone() {
            Some(base) => base,
            None => {
                let shallow =
                    unless(ending, link.read(Direction::Orders, &Parcel::shallow(owner))).await?;
                let bundle =
                    unless(ending, link.download(Direction::Orders, &bundle, &folder)).await?;
                let source = source.clone();
                let clone = move || clone_base(owner, &source, &folder, (bundle, shallow), now());
                known.insert(Arc::new(blocking(clone).await?)).clone()
            }
        };
        let (own, start) = (base.clone(), source.start.clone());
        if start != base.commit && !blocking(move || Repository(&own).has(&start)).await? {
            let bundle = unless(ending, link.download(Direction::Orders, &increment, &base.folder));
            let (own, bundle) = (base.clone(), bundle.await?);
            blocking(move || Repository(&own).unbundle(bundle)).await?;
        }
        Ok(base)
    }
}

impl Worktree {
    /// `None` if the daemon has them already.
    pub async fn changes(&mut self, link: &Link) -> Result<Option<Changes>, Refusal> {
        let (base, seat, start) = (self.base.clone(), self.seat, self.start.clone());
        let committed = blocking(move || Slot::new(&base, seat).commit(&start, "Changes")).await?;
        if !committed.left.is_empty() {
            let cause = format!("no commit can hold those in {}", committed.left.join(", "));
            return Err(Code::Unsupported
                .because(cause)
                .hint("change submodules without --remote"));
        }
        let commit = committed.commit.unwrap_or_else(|| self.start.clone());
        if commit == self.sent {
            return Ok(None);
        }
        let mut bundle = None;
        if commit != self.start {
            let (base, commit, start) = (self.base.clone(), commit.clone(), self.start.clone());
            let file = blocking(move || Repository(&base).bundle(&commit, &start)).await?;
            bundle = Some(link.upload(Direction::Reports, Parcel::fresh, file).await?);
        }
        self.sent = commit.clone();
        Ok(Some(Changes { commit, bundle }))
    }
}

impl Runner {
    fn open_site(&self, owner: Owner) -> Result<PathBuf, Refusal> {
        let folder = self.home.worktrees().join(owner.to_string());
        let open = || {
            self.home.save_environment(owner, &self.terms.environment)?;
            fs::create_dir_all(&folder)?;
            folder.canonicalize()
        };
        open()
            .map_err(|it| Code::Store.because(format!("cannot create {}: {it}", folder.display())))
    }

    pub(super) fn clear_site(&self, owner: Owner) {
        tokio::spawn(self.pool.retire(owner));
        self.home.forget_environment(owner);
        let worktrees = self.home.worktrees();
        if let Err(refusal) = Bin::new(&worktrees).take(&worktrees.join(owner.to_string())) {
            tracing::warn!("{refusal}");
        }
        empty_bin(&worktrees);
    }
}

/// For waits only: git is never left to run on by itself.
async fn unless<T>(
    ending: &CancellationToken,
    wait: impl Future<Output = Result<T, Refusal>>,
) -> Result<T, Refusal> {
    ending
        .run_until_cancelled(wait)
        .await
        .ok_or_else(|| Code::WrongState.because("it was closed"))?
}
