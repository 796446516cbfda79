//! The routes of dashboards: what needs a person, and when to look again.

use std::time::Duration;

use axum::Extension;
use axum::extract::State;
use axum::response::sse::{Event, KeepAlive, Sse};
use futures_util::{Stream, StreamExt, stream};
use heeler_core::api::{Change, ListNeeds};
use heeler_core::authority::Principal;
use heeler_core::need::{NeedsView, Scene};
use heeler_core::refusal::Refusal;
use heeler_core::run::RunView;
use heeler_core::time::Time;

use super::Handle;
use super::ask::open_asks;
use super::watch::SHORTEST_GAP;
use crate::Daemon;
use crate::engine::{Engine, now};

/// How far back failures and other news are looked for.
const NEWEST: u32 = 50;
const USUAL_ABSENCE: Duration = Duration::from_hours(24);

impl Handle for ListNeeds {
    async fn handle(self, daemon: &Daemon, _: Principal) -> Result<NeedsView, Refusal> {
        let scene = daemon.mailbox.inspect(|engine| scene(engine)).await?;
        let usual = Time(now().0.saturating_sub(USUAL_ABSENCE.as_millis() as u64));
        Ok(scene.needs(self.since.unwrap_or(usual), now()))
    }
}

fn scene(engine @ Engine { core, store, .. }: &Engine) -> Result<Scene, Refusal> {
    let fresh = |run: RunView| core.listed_run(run.id, now()).unwrap_or(run);
    Ok(Scene {
        asks: open_asks(engine)?,
        runs: store.paused_and_newest_runs(NEWEST)?.into_iter().map(fresh).collect(),
        sessions: core.running_sessions(),
        notices: store.live_and_newest_notices(NEWEST)?,
    })
}

pub async fn watch(
    State(daemon): State<Daemon>,
    Extension(by): Extension<Principal>,
) -> Sse<impl Stream<Item = Result<Event, axum::Error>>> {
    let changes = daemon.all_changes(by).map(|()| Event::default().json_data(Change { at: now() }));
    Sse::new(changes).keep_alive(KeepAlive::default())
}

impl Daemon {
    /// An item at once, and then one whenever any view may have changed. It ends with the daemon,
    /// and with the principal's token.
    pub(crate) fn all_changes(&self, by: Principal) -> impl Stream<Item = ()> + use<> {
        let later = stream::unfold(self.signals.anything.subscribe(), async |mut anything| {
            tokio::time::sleep(SHORTEST_GAP).await;
            anything.changed().await.ok().map(|()| ((), anything))
        });
        stream::iter([()]).chain(later).take_until(self.clone().dismissal(by))
    }
}
