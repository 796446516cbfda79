//! A connection that is made again whenever it is lost.

use std::convert::Infallible;
use std::time::Duration;

use heeler_core::refusal::{Code, Refusal};
use tokio::sync::watch;
use tokio::time::{Instant, sleep};

use super::{Lasting, Nats, Result};
use crate::config::ClusterEntry;

const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(3);
/// On one connection that stands.
const TRIES: u32 = 3;

#[derive(Clone, Default)]
pub struct Link(watch::Sender<Option<Nats>>);

/// Holds the link's connection, and gives it up when dropped.
struct InUse<'a>(&'a Link);

impl Link {
    /// Runs `serve` on each connection, and tells `outage` why each has ended or was not made.
    pub async fn keep<F: Future<Output = Lasting>>(
        &self,
        cluster: &ClusterEntry,
        runner: Option<&str>,
        serve: impl Fn(Nats) -> F,
        outage: impl Fn(String),
    ) -> Infallible {
        let (mut pause, mut logged) = (FIRST_PAUSE, None);
        loop {
            let began = Instant::now();
            let why = match Nats::connect(cluster, runner).await {
                Ok(nats) => format!("NATS is unreachable: {}", self.use_up(nats, &serve).await),
                Err(refusal) => refusal.message,
            };
            if began.elapsed() > LONGEST_PAUSE * 2 {
                (pause, logged) = (FIRST_PAUSE, None);
            }
            if logged.replace(why.clone()).as_ref() != Some(&why) {
                tracing::warn!("{why}");
            }
            outage(why);
            sleep(pause).await;
            pause = LONGEST_PAUSE.min(pause * 2);
        }
    }

    async fn use_up<F: Future<Output = Lasting>>(
        &self,
        nats: Nats,
        serve: &impl Fn(Nats) -> F,
    ) -> String {
        let _in_use = InUse(self);
        let served = async {
            nats.furnish().await?;
            self.0.send_replace(Some(nats.clone()));
            serve(nats.clone()).await
        };
        tokio::select! {
            biased;
            why = nats.lost() => why,
            Err(error) = served => error.to_string(),
        }
    }

    pub fn now(&self) -> Option<Nats> {
        self.0.borrow().clone()
    }

    /// Does the work, and begins it again on each new connection, however long that takes.
    pub async fn insist<T, F: Future<Output = Result<T>>>(
        &self,
        work: impl Fn(Nats) -> F,
    ) -> std::result::Result<T, Refusal> {
        loop {
            let nats = self.connected().await;
            let tries = async {
                for _ in 1..TRIES {
                    if let Ok(done) = work(nats.clone()).await {
                        return Ok(done);
                    }
                    sleep(FIRST_PAUSE).await;
                }
                work(nats.clone()).await
            };
            tokio::select! {
                biased;
                _ = nats.lost() => {}
                result = tries => return result.map_err(|it| Code::Unavailable.because(it)),
            }
        }
    }

    async fn connected(&self) -> Nats {
        let mut current = self.0.subscribe();
        loop {
            if let Some(nats) = current.borrow_and_update().clone().filter(|it| !it.is_lost()) {
                return nats;
            }
            current.changed().await.ok();
        }
    }
}

impl Drop for InUse<'_> {
    fn drop(&mut self) {
        if let Some(nats) = self.0.0.send_replace(None) {
            nats.lose("it was given up".into());
        }
    }
}
