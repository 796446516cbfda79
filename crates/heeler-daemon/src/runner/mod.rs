//! `heeler runner`: the agent pool, on a machine that takes its work from NATS.
//!
//! It stores nothing. Its agents end with it, and their claims go back to the daemons that gave them.

mod attempt;
mod contact;
mod roster;
mod site;
mod terms;

use std::fs;
use std::io;
use std::num::NonZeroU32;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use heeler_agents::Pool;
use heeler_core::agent::Attempt;
use heeler_core::id::Stem;
use heeler_core::refusal::{Code, Refusal};
use heeler_core::runner::News;
use heeler_home::Home;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::{Semaphore, watch};
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use crate::cluster::no_cluster;
use crate::config::{ClusterEntry, Config};
use crate::nats::{Changes, Direction, Link, Outbox, subject};
use crate::upkeep::log_to;
use roster::Roster;
use terms::Terms;

/// For agents that are interrupted to end, and for their changes to be sent.
const HAND_BACK: Duration = Duration::from_secs(30);
/// For the last reports to leave.
const FAREWELL: Duration = Duration::from_secs(5);

struct Runner {
    name: String,
    life: Stem,
    /// Its own, inside the user's.
    home: Home,
    terms: Terms,
    pool: Pool,
    link: Link,
    reports: Outbox,
    slots: Arc<Semaphore>,
    roster: Arc<Mutex<Roster>>,
    draining: CancellationToken,
    /// Each claim holds a receiver, from when it is asked for until its attempt has closed.
    busy: watch::Sender<()>,
}

/// Works until it is told to stop.
pub async fn work_as_runner(
    user: &Home,
    name: String,
    slots: Option<NonZeroU32>,
) -> Result<(), Refusal> {
    if !subject::is_word(&name) || name == "local" {
        let refusal = Code::BadInput.because(format!("a runner cannot be named {name:?}"));
        return Err(refusal.hint("use up to 64 letters, digits, `-` and `_`, other than `local`"));
    }
    let config = Config::load(user)?;
    let cluster = config.cluster.clone().ok_or_else(no_cluster)?;
    let home = user.of_runner(&name);
    let unusable = |error: io::Error| {
        let cause = format!("the runner cannot work in {}: {error}", home.state.display());
        Code::Store.because(cause).hint("check that folder's permissions and free space")
    };
    let lock = home.create().and_then(|()| home.lock()).map_err(unusable)?;
    let _lock = lock.ok_or_else(|| name_is_taken(&name))?;
    let terms = Terms::new(&config, user, &home, slots)?;
    log_to(io::stderr);

    let roster = Arc::<Mutex<Roster>>::default();
    let told = roster.clone();
    let report = move |report| lock_roster(&told).pass_on(report);
    let heeler = std::env::current_exe().map_err(unusable)?;
    let pool = Pool::start_tethered(home.clone(), heeler, report).await.map_err(unusable)?;
    clear(&home).map_err(unusable)?;
    let (reports, courier) = Outbox::new();
    let runner = Arc::new(Runner {
        name,
        life: crate::new_id(),
        home: home.clone(),
        slots: Arc::new(Semaphore::new(terms.slots as usize)),
        terms,
        pool,
        link: Link::default(),
        reports,
        roster,
        draining: CancellationToken::new(),
        busy: watch::Sender::new(()),
    });
    let ended = tokio::select! {
        never = courier.deliver(&runner.link, Direction::Reports, runner.life) => match never {},
        ended = runner.live(&cluster) => ended,
    };
    runner.pool.end_all().await;
    clear(&home).map_err(unusable)?;
    ended
}

impl Runner {
    async fn live(self: &Arc<Self>, cluster: &ClusterEntry) -> Result<(), Refusal> {
        let unheard = |error| Code::Unavailable.because(format!("cannot catch signals: {error}"));
        tokio::select! {
            biased;
            drained = self.drain_on_signal() => drained.map_err(unheard),
            refusal = self.keep_in_touch(cluster) => Err(refusal),
            never = self.keep_house() => match never {},
        }
    }

    async fn drain_on_signal(&self) -> io::Result<()> {
        let (mut term, mut int) =
            (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
        let mut next_signal =
            async || tokio::select! { _ = term.recv() => {}, _ = int.recv() => {} };

        next_signal().await;
        self.draining.cancel();
        tracing::info!("draining: it takes no more requests; a second signal interrupts its own");
        tokio::select! {
            () = self.busy.closed() => {}
            () = next_signal() => {
                self.give_up(|_| true, &format!("runner {} was stopped", self.name));
                tokio::select! {
                    _ = timeout(HAND_BACK, self.busy.closed()) => {}
                    () = next_signal() => {}
                }
            }
        }
        let farewell = async {
            self.reports.flush().await;
            self.say_goodbye().await;
        };
        timeout(FAREWELL, farewell).await.ok();
        Ok(())
    }

    fn spawn_busy(&self, work: impl Future<Output = ()> + Send + 'static) {
        let busy = self.busy.subscribe();
        tokio::spawn(async move { (work.await, drop(busy)) });
    }

    fn roster(&self) -> MutexGuard<'_, Roster> {
        lock_roster(&self.roster)
    }

    fn report(&self, daemon: Stem, attempt: Attempt, news: News<Changes>) {
        self.reports.send(subject::reports(&self.name, daemon), &(attempt, news));
    }
}

fn lock_roster(roster: &Mutex<Roster>) -> MutexGuard<'_, Roster> {
    roster.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Of all that runs have left.
fn clear(home: &Home) -> io::Result<()> {
    home.keep_only_environments(&[])?;
    // An agent may have made a folder that cannot be deleted.
    fs::remove_dir_all(home.worktrees()).ok();
    home.create()
}

fn name_is_taken(name: &str) -> Refusal {
    Code::WrongState
        .because(format!("a runner named {name} is at work already"))
        .hint("stop it, or choose another --name")
}
