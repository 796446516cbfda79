//! Puts items into a stream in order and once each, however long the server is away.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::time::Duration;

use async_nats::jetstream::message::PublishMessage;
use futures_util::future::join_all;
use heeler_core::id::Stem;
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};
use tokio::sync::{mpsc, oneshot};

use super::{Direction, Link, Nats, Parcel, Result, seal};
use crate::new_id;

const MOST_ITEMS: usize = 1024;
/// Of a message's room, for its headers.
const MARGIN: usize = 1024;
const REFUSED_PAUSE: Duration = Duration::from_secs(2);

/// One message: all that was waiting for its subject.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Bag {
    Items(Vec<Box<RawValue>>),
    /// It holds the list of items.
    Parcel(Parcel),
}

#[derive(Clone)]
pub struct Outbox(mpsc::UnboundedSender<Queued>);

pub struct Courier(mpsc::UnboundedReceiver<Queued>);

enum Queued {
    Item(String, Box<RawValue>),
    /// Dropped once all before it is in the stream.
    Flush(oneshot::Sender<()>),
}

impl Outbox {
    pub fn new() -> (Self, Courier) {
        let (sender, receiver) = mpsc::unbounded_channel();
        (Self(sender), Courier(receiver))
    }

    pub fn send(&self, subject: String, item: &impl Serialize) {
        match to_raw_value(item) {
            Ok(item) => _ = self.0.send(Queued::Item(subject, item)),
            Err(error) => tracing::warn!("cannot send to {subject}: {error}"),
        }
    }

    pub async fn flush(&self) {
        let (sender, flushed) = oneshot::channel();
        self.0.send(Queued::Flush(sender)).ok();
        flushed.await.ok();
    }
}

impl Courier {
    pub async fn deliver(mut self, link: &Link, direction: Direction, from: Stem) -> Infallible {
        let mut queued = Vec::new();
        while self.0.recv_many(&mut queued, MOST_ITEMS).await > 0 {
            let (mut bags, mut flushes) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
            for it in queued.drain(..) {
                match it {
                    Queued::Item(subject, item) => bags.entry(subject).or_default().push(item),
                    Queued::Flush(flush) => flushes.push(flush),
                }
            }
            let post = |(subject, items)| Post { direction, from, id: new_id(), subject, items };
            join_all(bags.into_iter().map(post).map(|post| post.deliver(link))).await;
        }
        std::future::pending().await
    }
}

struct Post {
    direction: Direction,
    from: Stem,
    /// The server drops a message whose id it has seen.
    id: Stem,
    subject: String,
    items: Vec<Box<RawValue>>,
}

impl Post {
    async fn deliver(self, link: &Link) {
        while let Err(refusal) = link.insist(|nats| self.publish(nats)).await {
            tracing::warn!("NATS does not take a message for {}: {refusal}", self.subject);
            tokio::time::sleep(REFUSED_PAUSE).await;
        }
    }

    async fn publish(&self, nats: Nats) -> Result<()> {
        let size: usize = self.items.iter().map(|item| item.get().len() + 1).sum();
        let bag = if size + MARGIN <= nats.client.max_payload() {
            Bag::Items(self.items.clone())
        } else {
            let list = serde_json::to_vec(&self.items)?;
            Bag::Parcel(nats.put(self.direction, Parcel::fresh(), &list[..]).await?)
        };
        let message = PublishMessage::build().message_id(self.id.to_string());
        let message = message.payload(seal(self.from, &bag).into());
        nats.jetstream.send_publish(self.subject.clone(), message).await?.await?;
        Ok(())
    }
}
