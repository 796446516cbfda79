//! A run's updates, unbroken by the end of a daemon.

use std::io;
use std::pin::Pin;

use futures_util::stream::{self, LocalBoxStream};
use futures_util::{StreamExt, TryStreamExt};
use heeler_core::api::{RunUpdate, WatchRun};
use heeler_core::refusal::Refusal;
use reqwest::Response;
use tokio::io::{AsyncBufRead, AsyncBufReadExt, Lines};
use tokio_util::io::StreamReader;

use super::{Client, Miss, unreadable};

/// Server-sent events.
pub(super) struct Events(Lines<Pin<Box<dyn AsyncBufRead>>>);

struct Watch<'a> {
    client: &'a Client,
    route: WatchRun,
    events: Option<Events>,
    /// The newest update, if the run was at rest in it.
    at_rest: Option<RunUpdate>,
}

impl Client {
    /// Ends after the update that is marked `last`.
    pub fn watch(&self, route: WatchRun) -> LocalBoxStream<'_, Result<RunUpdate, Refusal>> {
        let watch = Watch { client: self, route, events: None, at_rest: None };
        let updates = stream::try_unfold(Some(watch), async |watch| {
            let Some(mut watch) = watch else { return Ok(None) };
            let update = watch.next().await?;
            let rest = (!update.last).then_some(watch);
            Ok(Some((update, rest)))
        });
        updates.boxed_local()
    }
}

impl Watch<'_> {
    async fn next(&mut self) -> Result<RunUpdate, Refusal> {
        let event = match &mut self.events {
            Some(events) => events.next().await,
            None => None,
        };
        let event = match (event, self.at_rest.take()) {
            (Some(event), _) => event,
            // `daemon stop` paused the run, and must not be undone by starting the next daemon.
            (None, Some(update)) => return Ok(RunUpdate { last: true, ..update }),
            (None, None) => self.open().await?,
        };
        let update: RunUpdate = serde_json::from_str(&event).map_err(unreadable)?;
        self.route = WatchRun { id: update.run.id.to_string(), since: Some(update.next) };
        if update.run.state.is_at_rest() && !update.last {
            self.at_rest = Some(RunUpdate { lines: Vec::new(), ..update.clone() });
        }
        Ok(update)
    }

    /// Gives the first event.
    async fn open(&mut self) -> Result<String, Refusal> {
        let open = async || {
            let mut events = Events::of(self.client.post(&self.route).await?);
            Ok((events.next().await.ok_or(Miss::Lost)?, events))
        };
        let (first, events) = self.client.retrying(true, open).await?;
        self.events = Some(events);
        Ok(first)
    }
}

impl Events {
    pub fn of(response: Response) -> Self {
        let body = response.bytes_stream().map_err(io::Error::other);
        let reader: Pin<Box<dyn AsyncBufRead>> = Box::pin(StreamReader::new(body));
        Self(reader.lines())
    }

    /// The next event's data; `None` once the stream has ended or broken.
    pub async fn next(&mut self) -> Option<String> {
        let mut data = String::new();
        loop {
            let line = self.0.next_line().await.ok()??;
            if line.is_empty() && !data.is_empty() {
                return Some(data);
            }
            data.extend(line.strip_prefix("data:"));
        }
    }
}
