//! One pass over a home that deletes what is past its retention.
//!
//! Work may be resumed meanwhile, so whether something is due is asked again on the engine's
//! thread, in the same step that gives it up.

use std::collections::BTreeSet;

use futures_util::future::try_join_all;
use heeler_agents::worktree::Repository;
use heeler_core::authority::Principal;
use heeler_core::command::Command;
use heeler_core::id::{Owner, SessionId};
use heeler_core::refusal::{Code, Refusal};
use heeler_core::upkeep::{Remains, Retention, Step, Sweep, SweepView, Unfinished};

use super::{Reserve, stray};
use crate::Daemon;
use crate::api::blocking;
use crate::engine::{Engine, now};

/// So few deletions that no other work waits long behind them.
const AT_ONCE: usize = 64;

struct Sweeper<'a> {
    daemon: &'a Daemon,
    retention: Retention,
    view: SweepView,
}

impl Daemon {
    pub(crate) async fn sweep(&self, sweep: Sweep) -> Result<SweepView, Refusal> {
        let _alone = self.sweeping.lock().await;
        let retention = sweep.retention(self.mailbox.read(|it| it.settings().retention).await?);
        let view = SweepView { dry_run: sweep.dry_run, ..SweepView::default() };
        let mut sweeper = Sweeper { daemon: self, retention, view };
        // Files go first, as that takes no room on a full disk.
        let strays = sweeper.strays().await;
        sweeper.note(strays);
        sweeper.works().await?;
        let store = sweeper.store().await;
        sweeper.note(store);
        Reserve::of(&self.home).fill();
        Ok(sweeper.view)
    }

    pub(crate) async fn sweep_unasked(self) {
        // A config with a fault may have been meant to keep more than the one in force.
        if self.sweeping.try_lock().is_err() || self.config.load().is_err() {
            return;
        }
        match self.sweep(Sweep::default()).await {
            Ok(view) => {
                view.problems.iter().for_each(|problem| tracing::warn!("{problem}"));
                tracing::info!("a sweep freed {} bytes", view.freed_bytes);
            }
            Err(refusal) => tracing::warn!("cannot sweep: {refusal}"),
        }
    }
}

impl Sweeper<'_> {
    fn note(&mut self, result: Result<(), Refusal>) {
        let problem = result.err().map(|refusal| refusal.in_full());
        self.view.problems.extend(problem.filter(|it| !self.view.problems.contains(it)));
    }

    async fn strays(&mut self) -> Result<(), Refusal> {
        let home = self.daemon.home.clone();
        let (scraps, spools) =
            blocking(move || Ok((stray::scraps(&home), stray::spools(&home)))).await?;
        let abandoned = self.daemon.mailbox.inspect(move |engine| {
            let is_at_rest = |it: &Remains| {
                it.unfinished != Some(Unfinished::Live) && !engine.core.is_retiring(it.owner)
            };
            let all = engine.store.all_remains()?.into_iter();
            let at_rest: BTreeSet<_> = all.filter(is_at_rest).map(|it| it.owner.stem()).collect();
            Ok(spools.into_iter().filter(move |(owner, _)| at_rest.contains(owner)))
        });
        for path in abandoned.await?.map(|(_, path)| path).chain(scraps) {
            let dry_run = self.view.dry_run;
            let removed = blocking(move || {
                let size = stray::size(&path);
                let removed = if dry_run { Ok(()) } else { stray::remove(&path) };
                removed.map(|()| size).map_err(|error| {
                    Code::Store.because(format!("cannot delete {}: {error}", path.display()))
                })
            });
            let removed = removed.await.map(|size| {
                self.view.strays += 1;
                self.view.freed_bytes += size;
            });
            self.note(removed);
        }
        Ok(())
    }

    async fn works(&mut self) -> Result<(), Refusal> {
        let transcripts = self.daemon.transcripts.clone();
        let mut transcripts = blocking(move || Ok(transcripts.stored())).await?;
        let (mut expired, mut forgotten) = (Vec::new(), Vec::new());
        for remains in self.daemon.mailbox.inspect(|engine| engine.store.all_remains()).await? {
            let owner = remains.owner;
            match remains.due(&self.retention, now()) {
                Ok(due) => {
                    let own = transcripts.remove(&owner).filter(|_| due.transcripts);
                    let is_bare = self.transcripts(owner, &own.unwrap_or_default()).await?;
                    expired.extend(due.commits.then_some(owner));
                    forgotten.extend((due.history && is_bare).then_some(owner));
                }
                Err(why) => _ = self.view.kept.insert(owner.stem(), why),
            }
        }
        for owner in expired {
            let cleared = self.commits(owner).await;
            self.note(cleared);
        }
        for some in forgotten.chunks(AT_ONCE) {
            let steps =
                some.iter().map(|owner| self.take_step(*owner, Step::Forget(self.retention)));
            let were_due = try_join_all(steps).await?;
            self.view.forgotten += were_due.into_iter().map(u32::from).sum::<u32>();
        }
        Ok(())
    }

    /// Whether all of them went.
    async fn transcripts(&mut self, owner: Owner, all: &[SessionId]) -> Result<bool, Refusal> {
        let (retention, dry_run, before) =
            (self.retention, self.view.dry_run, self.view.transcripts);
        for some in all.chunks(AT_ONCE) {
            let (some, transcripts) = (some.to_vec(), self.daemon.transcripts.clone());
            let remove = move |engine: &mut Engine| {
                let due =
                    engine.store.remains(owner)?.and_then(|it| it.due(&retention, now()).ok());
                let some = some.into_iter().filter(|_| due.is_some_and(|due| due.transcripts));
                Ok(some.filter_map(|it| transcripts.remove(it, dry_run)).collect::<Vec<_>>())
            };
            let sizes = self.daemon.mailbox.inspect(remove).await?;
            self.view.transcripts += sizes.len() as u32;
            self.view.freed_bytes += sizes.iter().sum::<u64>();
        }
        Ok((self.view.transcripts - before) as usize == all.len())
    }

    async fn commits(&mut self, owner: Owner) -> Result<(), Refusal> {
        if !self.take_step(owner, Step::Expire(self.retention)).await? {
            return Ok(());
        }
        let folder = self.daemon.home.worktrees().join(owner.to_string());
        let size = blocking(move || Ok(stray::size(&folder))).await?;
        if !self.view.dry_run {
            let base = self.daemon.until(owner, move |core| {
                Some(core.work(owner)?.charter().isolation.base().cloned())
            });
            let base = base.await??;
            blocking(move || Repository(&base).discard()).await?;
            self.take_step(owner, Step::Clear).await?;
        }
        self.view.commits += 1;
        self.view.freed_bytes += size;
        Ok(())
    }

    /// Whether it was still due.
    async fn take_step(&self, owner: Owner, step: Step) -> Result<bool, Refusal> {
        if self.view.dry_run {
            return Ok(true);
        }
        match self.daemon.mailbox.command(Principal::System, Command::Upkeep(owner, step)).await {
            Err(refusal) if refusal.code == Code::WrongState => Ok(false),
            result => result.map(|()| true),
        }
    }

    async fn store(&mut self) -> Result<(), Refusal> {
        let (mailbox, dry_run) = (&self.daemon.mailbox, self.view.dry_run);
        let Retention { notices, history, .. } = self.retention;
        if let Some(until) = notices.map(|age| now() - age) {
            self.view.notices = mailbox.inspect(move |it| it.store.count_notices(until)).await?;
            if !dry_run {
                mailbox.inspect(move |engine| engine.store.delete_notices(until)).await?;
            }
        }
        if dry_run {
            return Ok(());
        }
        if let Some(until) = history.map(|age| now() - age) {
            mailbox.inspect(move |engine| engine.store.delete_audit(until)).await?;
        }
        while let bytes @ 1.. = mailbox.inspect(|engine| engine.store.shrink()).await? {
            self.view.freed_bytes += bytes;
        }
        Ok(())
    }
}
