//! Being told that anything has changed, by a client that stays while daemons come and go.

use futures_util::stream::{self, LocalBoxStream};
use futures_util::{FutureExt, StreamExt};
use heeler_core::api::WatchChanges;
use heeler_core::refusal::Refusal;

use super::Client;
use super::watch::Events;

pub struct Changes(LocalBoxStream<'static, ()>);

impl Client {
    /// Starts nothing. The first change is told at once.
    pub async fn changes(&self) -> Option<Changes> {
        let events = Events::of(self.post(&WatchChanges {}).await.ok()?);
        let told =
            stream::unfold(events, async |mut events| events.next().await.map(|_| ((), events)));
        Some(Changes(told.fuse().boxed_local()))
    }

    /// A daemon that was stopped has taken its socket with it.
    pub async fn replace_crashed_daemon(&self) -> Result<(), Refusal> {
        self.connected.set(false);
        if self.home.socket().exists() { self.connect().await } else { Ok(()) }
    }
}

impl Changes {
    /// All that have come count as one. `None` once the daemon is gone.
    pub async fn next(&mut self) -> Option<()> {
        self.0.next().await?;
        while let Some(Some(())) = self.0.next().now_or_never() {}
        Some(())
    }
}
