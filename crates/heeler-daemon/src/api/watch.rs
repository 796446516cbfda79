//! Following a run as server-sent events.

use std::time::Duration;

use axum::Extension;
use axum::extract::State;
use axum::response::sse::{Event, Sse};
use futures_util::{Stream, StreamExt, stream};
use heeler_core::api::{RunUpdate, WatchRun};
use heeler_core::authority::Principal;
use heeler_core::command::Command;
use heeler_core::id::{Owner, RunId};

use super::{Body, Refused, parse};
use crate::Daemon;
use crate::daemon::Changes;

/// Changes come by the thousand in a second, and nobody reads that fast.
pub const SHORTEST_GAP: Duration = Duration::from_millis(15);

/// Elapsed time and idleness change without any event.
const LONGEST_GAP: Duration = Duration::from_secs(1);

struct Watcher {
    daemon: Daemon,
    run: RunId,
    since: Option<usize>,
    /// Since just before the last update was read.
    changes: Option<Changes>,
}

pub async fn run(
    State(daemon): State<Daemon>,
    Extension(by): Extension<Principal>,
    body: Body,
) -> Result<Sse<impl Stream<Item = Result<Event, axum::Error>>>, Refused> {
    let route: WatchRun = parse(body)?;
    let watcher = Watcher::new(daemon.clone(), daemon.find_run(&route.id).await?, route.since);
    let updates = stream::unfold(Some(watcher), async |watcher| {
        let mut watcher = watcher?;
        let update = watcher.next().await?;
        Some((Event::default().json_data(&update), Some(watcher).filter(|_| !update.last)))
    });
    Ok(Sse::new(updates.take_until(async move { daemon.revocation(by).await })))
}

impl Watcher {
    fn new(daemon: Daemon, run: RunId, since: Option<usize>) -> Self {
        let watcher = Self { daemon, run, since, changes: None };
        watcher.count(1);
        watcher
    }

    fn count(&self, change: isize) {
        let mut watchers = self.daemon.signals.watchers.lock().unwrap_or_else(|it| it.into_inner());
        let count = watchers.remove(&self.run).unwrap_or(0).saturating_add_signed(change);
        watchers.extend((count > 0).then_some((self.run, count)));
        self.daemon.mailbox.tell(Command::Watched(self.run, count > 0));
    }

    async fn next(&mut self) -> Option<RunUpdate> {
        let exit = self.daemon.signals.exit.clone();
        if let Some(changes) = &mut self.changes {
            // A command waits for the run's end, so that is told at once.
            tokio::time::timeout(SHORTEST_GAP, self.daemon.signals.retired.notified()).await.ok();
            exit.run_until_cancelled(tokio::time::timeout(LONGEST_GAP, changes.next())).await;
            // Whatever restarts the run's script forgets that it is watched.
            self.count(0);
        }
        self.changes = Some(self.daemon.changes(Owner::Run(self.run)));
        let mut update = self.daemon.run_update(self.run, self.since).await.ok()?;
        self.since = Some(update.next);
        if exit.is_cancelled() {
            // After a handover the client goes on with the next daemon.
            update.last = update.run.state.is_at_rest();
            return update.last.then_some(update);
        }
        Some(update)
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        self.count(-1);
    }
}
