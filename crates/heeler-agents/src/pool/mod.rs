//! The pool places attempts in agent processes, and turns the keepers' spools into reports.
//!
//! One task, the roster, makes every decision about placing and ending. A driver for each process
//! folds its spool, in the same way whether it is live or left by an earlier daemon.

mod caller;
mod checkout;
mod driver;
mod errand;
mod fold;
mod paths;
mod plan;
mod process;
mod roster;
mod stay;

use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use heeler_core::agent::{Attempt, Failure, Order, Report, SessionEvent};
use heeler_core::id::Owner;
use heeler_home::Home;
use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinSet;

pub use caller::Caller;
use caller::Keepers;
use driver::{Driver, News};
use roster::{Call, Roster};

use crate::keeper::{Folder, Revival};

/// A daemon that lasts this long has not refused to start.
const SETTLED: Duration = Duration::from_millis(300);

const STOPPING: Duration = Duration::from_secs(3);

/// The pool's own last words lie past every record of a spool, even one that a power cut shortened.
const BROKE_POSITION: u64 = 1 << 52;
const CLOSED_POSITION: u64 = BROKE_POSITION + 1;

/// Dropping it ends no agent: the next pool of the home takes them over.
#[derive(Clone)]
pub struct Pool {
    calls: mpsc::UnboundedSender<Call>,
    shared: Arc<Shared>,
}

/// What the roster and the drivers have in common.
struct Shared {
    home: Home,
    heeler: PathBuf,
    is_tethered: bool,
    report: Box<dyn Fn(Report) + Send + Sync>,
    news: mpsc::UnboundedSender<(u32, News)>,
    keepers: Keepers,
    /// How many keepers cannot spool.
    held_up: AtomicUsize,
}

impl Pool {
    /// Adopts the home's keepers, live or dead, and reports all that their spools hold for attempts
    /// that are not closed. Gives those attempts; each stays until it is ordered to close.
    ///
    /// The caller holds the home's lock. `heeler` is the program that keepers run as.
    pub async fn start(
        home: Home,
        heeler: PathBuf,
        report: impl Fn(Report) + Send + Sync + 'static,
    ) -> io::Result<(Self, Vec<Attempt>)> {
        Self::open(home, heeler, Box::new(report), false).await
    }

    /// A runner's pool. Its agents end when it does, as other runners take their requests over.
    pub async fn start_tethered(
        home: Home,
        heeler: PathBuf,
        report: impl Fn(Report) + Send + Sync + 'static,
    ) -> io::Result<Self> {
        let (pool, left) = Self::open(home, heeler, Box::new(report), true).await?;
        left.into_iter().for_each(|attempt| pool.order(attempt, Order::Close));
        Ok(pool)
    }

    async fn open(
        home: Home,
        heeler: PathBuf,
        report: Box<dyn Fn(Report) + Send + Sync>,
        is_tethered: bool,
    ) -> io::Result<(Self, Vec<Attempt>)> {
        home.create()?;
        let revival = Revival::open(&home)?;
        let (calls, called) = mpsc::unbounded_channel();
        let (news, heard) = mpsc::unbounded_channel();
        let (keepers, held_up) = (Keepers::default(), 0.into());
        let shared = Arc::new(Shared { home, heeler, is_tethered, report, news, keepers, held_up });

        let folders = Folder::all(&shared.home)?.into_iter().zip(0..);
        let adoptions: JoinSet<_> =
            folders.map(|(folder, id)| Driver::adopt(Arc::clone(&shared), id, folder)).collect();
        let drivers: io::Result<Vec<_>> = adoptions.join_all().await.into_iter().collect();
        let roster = Roster::new(Arc::clone(&shared), drivers?.into_iter().flatten());
        let held = roster.attempts();
        tokio::spawn(roster.run(called, heard));
        tokio::spawn(async move {
            tokio::time::sleep(SETTLED).await;
            revival.reset()
        });
        Ok((Self { calls, shared }, held))
    }

    /// Orders take effect in the order of these calls.
    pub fn order(&self, attempt: Attempt, order: Order) {
        self.calls.send(Call::Order(attempt, order)).ok();
    }

    /// Returns when the owner's processes are gone. An attempt that was still open in one is lost.
    /// It takes its place among the orders at the call, not when it is awaited.
    pub fn retire(&self, owner: Owner) -> impl Future<Output = ()> + use<> {
        self.end(Some(owner))
    }

    /// Retires every owner within 3 s. After it no process starts, and no keeper starts a daemon.
    pub async fn end_all(&self) {
        tokio::time::timeout(STOPPING, self.end(None)).await.ok();
    }

    fn end(&self, owner: Option<Owner>) -> impl Future<Output = ()> + use<> {
        let (done, wait) = oneshot::channel();
        self.calls.send(Call::End { owner, done }).ok();
        async move { wait.await.unwrap_or_default() }
    }

    /// An agent is held up, because the disk does not take its output.
    pub fn lacks_room(&self) -> bool {
        self.shared.held_up.load(Ordering::Relaxed) > 0
    }

    /// Whose process this is, by the nearest keeper above it.
    pub fn caller(&self, pid: u32) -> Caller {
        self.shared.keepers.caller(pid)
    }
}

impl Shared {
    fn report_broke(&self, attempt: Attempt, failure: Failure) {
        let events = vec![SessionEvent::Broke(failure)];
        (self.report)(Report { attempt, position: BROKE_POSITION, events });
    }

    fn report_closed(&self, attempt: Attempt) {
        let events = vec![SessionEvent::Closed];
        (self.report)(Report { attempt, position: CLOSED_POSITION, events });
    }
}

/// Never returns without a deadline.
async fn sleep_until(deadline: Option<tokio::time::Instant>) {
    match deadline {
        Some(deadline) => tokio::time::sleep_until(deadline).await,
        None => std::future::pending().await,
    }
}
