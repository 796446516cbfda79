//! All that the dashboard shows, read again whenever the daemon tells of a change.

use std::time::Duration;

use futures_util::{FutureExt, Stream, stream};
use heeler_core::api::{ListNeeds, ListRuns, ListSessions};
use heeler_core::need::NeedsView;
use heeler_core::run::RunView;
use heeler_core::session::SessionView;
use heeler_core::time::Time;
use tokio::time::sleep;

use crate::client::{Changes, Client};
use crate::ui;

const NEWEST_RUNS: u32 = 100;
/// Nobody reads faster, and a busy daemon has better things to do.
const SHORTEST_GAP: Duration = Duration::from_millis(100);
const RECONNECT_AFTER: Duration = Duration::from_secs(1);

pub struct Views {
    pub needs: NeedsView,
    pub runs: Vec<RunView>,
    pub sessions: Vec<SessionView>,
    pub at: Time,
}

/// An item is `None` while no daemon answers. One that was stopped is not started again.
pub fn follow(client: &Client) -> impl Stream<Item = Option<Views>> {
    stream::unfold(Link::New, async |link| {
        let changes = link.next(client).await;
        let views = if changes.is_some() { read(client).await } else { None };
        let link = changes.filter(|_| views.is_some()).map_or(Link::Lost, Link::Open);
        Some((views, link))
    })
}

enum Link {
    New,
    Open(Changes),
    Lost,
}

impl Link {
    /// Returns when there is something new to read.
    async fn next(self, client: &Client) -> Option<Changes> {
        let mut changes = match self {
            Self::New => client.changes().await?,
            Self::Open(changes) => sleep(SHORTEST_GAP).map(|()| changes).await,
            Self::Lost => {
                sleep(RECONNECT_AFTER).await;
                client.replace_crashed_daemon().await.ok()?;
                client.changes().await?
            }
        };
        changes.next().await.map(|()| changes)
    }
}

async fn read(client: &Client) -> Option<Views> {
    let mut runs = client.call_if_there(&ListRuns { limit: Some(NEWEST_RUNS) }).await.ok()??;
    runs.sort_by_key(|run| run.state.is_at_rest());
    Some(Views {
        needs: client.call_if_there(&ListNeeds { since: None }).await.ok()??,
        runs,
        sessions: client.call_if_there(&ListSessions { all: false }).await.ok()??,
        at: ui::now(),
    })
}
