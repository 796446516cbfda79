//! Sending a run's files to its runners, and taking their changes in.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, PoisonError};

use heeler_agents::worktree::Repository;
use heeler_core::agent::Attempt;
use heeler_core::id::Owner;
use heeler_core::refusal::Refusal;
use heeler_core::runner::{Footing, RunnerId};
use heeler_core::worktree::{Base, Basis, Commit, Prepared};

use super::Cluster;
use crate::Daemon;
use crate::api::blocking;
use crate::nats::{Changes, Direction, Nats, Parcel};

/// What each run has in the object store. The server drops what a crash has made this forget.
#[derive(Default)]
pub struct Parcels(Mutex<BTreeMap<Owner, Arc<OfRun>>>);

/// Locked during an upload, as many requests want the same bundle and the first sends it for all.
type OfRun = tokio::sync::Mutex<BTreeSet<Parcel>>;

impl Parcels {
    fn of(&self, owner: Owner) -> Arc<OfRun> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(owner).or_default().clone()
    }
}

impl Cluster {
    /// Finds the commit that an attempt starts from, and puts it where any runner can fetch it.
    pub async fn pack(&self, base: Arc<Base>, basis: Vec<Basis>) -> Result<Prepared, Refusal> {
        let (own, parcels) = (base.clone(), self.parcels.of(base.owner));
        let mut sent = parcels.lock().await;
        let prepared = blocking(move || Repository(&own).start(&basis)).await?;
        for commit in BTreeSet::from([&base.commit, &prepared.start]) {
            let parcel = &Parcel::bundle(base.owner, commit);
            sent.extend([parcel.clone(), Parcel::shallow(base.owner)]);
            let is_there = |nats: Nats| async move { nats.has(Direction::Orders, parcel).await };
            if !self.link.insist(is_there).await? {
                self.upload(base.clone(), commit.clone(), parcel).await?;
            }
        }
        Ok(prepared)
    }

    async fn upload(
        &self,
        base: Arc<Base>,
        commit: Commit,
        parcel: &Parcel,
    ) -> Result<(), Refusal> {
        let owner = base.owner;
        let bundle = if commit == base.commit {
            let (bundle, shallow) = blocking(move || Repository(&base).bundle_base()).await?;
            let shallow = shallow.as_bytes();
            let put = |nats: Nats| async move {
                nats.put(Direction::Orders, Parcel::shallow(owner), shallow).await
            };
            self.link.insist(put).await?;
            bundle
        } else {
            blocking(move || Repository(&base).bundle(&commit, &base.commit)).await?
        };
        self.link.upload(Direction::Orders, || parcel.clone(), bundle).await.map(drop)
    }

    /// Its runners' bundles wait for the server to drop them, as a message may yet come again.
    pub(super) async fn delete_parcels(self, owner: Owner) {
        let parcels = self.parcels.of(owner);
        let mut sent = parcels.lock().await;
        for (parcel, nats) in std::mem::take(&mut *sent).iter().zip(self.link.now().iter().cycle())
        {
            nats.delete(Direction::Orders, parcel).await.ok();
        }
        let mut all = self.parcels.0.lock().unwrap_or_else(PoisonError::into_inner);
        // A resume may already wait for the lock.
        if Arc::strong_count(&parcels) == 2 {
            all.remove(&owner);
        }
    }

    async fn fetch(&self, footing: Footing, changes: Changes) -> Result<Commit, Refusal> {
        let Footing { base, parent, message } = footing;
        let bundle = match &changes.bundle {
            Some(it) => Some(self.link.download(Direction::Reports, it, base.worktrees()).await?),
            None => None,
        };
        blocking(move || {
            let repository = Repository(&base);
            bundle.into_iter().try_for_each(|bundle| repository.unbundle(bundle))?;
            repository.adopt(&changes.commit, &parent, &message)
        })
        .await
    }
}

impl Daemon {
    /// The commit in the user's repository, or why there is none.
    pub(super) async fn take_changes(
        &self,
        runner: &RunnerId,
        attempt: Attempt,
        changes: Changes,
    ) -> Result<Result<Commit, String>, Refusal> {
        let runner = runner.clone();
        Ok(match self.mailbox.read(move |core| core.footing(&runner, attempt)).await? {
            Some(footing) => self.cluster.fetch(footing, changes).await.map_err(|it| it.in_full()),
            None => Err("it was given no files to change".into()),
        })
    }
}
