//! Takes items from a stream in order, and acknowledges each only once it has been dealt with.

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use async_nats::jetstream::Message;
use async_nats::jetstream::consumer::{PullConsumer, pull};
use futures_util::StreamExt;
use heeler_core::id::Stem;
use serde::de::DeserializeOwned;

use super::connection::KEPT;
use super::envelope::parse;
use super::outbox::Bag;
use super::{Direction, Lasting, Link, Nats, Result, unseal};

const MOST_MESSAGES: usize = 256;
const HEARTBEAT: Duration = Duration::from_secs(10);

pub struct Inbox {
    link: Link,
    direction: Direction,
    consumer: String,
    filter: String,
    /// Of the last message that was dealt with. Its acknowledgement may have been lost.
    last: Mutex<Option<Place>>,
}

/// With the time, as a stream that is made anew counts from the start again.
#[derive(Clone, Copy)]
struct Place {
    sequence: u64,
    published: i128,
}

pub struct Letter<T> {
    pub subject: String,
    /// The sender and the item, or why it is to be set aside.
    pub content: std::result::Result<(Stem, T), String>,
}

impl Inbox {
    pub fn new(link: &Link, direction: Direction, consumer: String, filter: String) -> Self {
        Self { link: link.clone(), direction, consumer, filter, last: Mutex::default() }
    }

    pub async fn read<T: DeserializeOwned, F: Future<Output = Result<()>>>(
        &self,
        nats: &Nats,
        take: impl Fn(Vec<Letter<T>>) -> F,
    ) -> Lasting {
        let consumer = self.rewind(nats).await?;
        let pulls = consumer.stream().max_messages_per_batch(MOST_MESSAGES).heartbeat(HEARTBEAT);
        let mut chunks = pulls.messages().await?.ready_chunks(MOST_MESSAGES);
        let mut delivered = 0;
        while let Some(chunk) = chunks.next().await {
            let messages = chunk.into_iter().collect::<std::result::Result<Vec<_>, _>>()?;
            let (mut letters, mut last) = (Vec::new(), *self.last());
            for message in &messages {
                let place = place_of(message, &mut delivered)?;
                if last
                    .is_none_or(|it| place.sequence > it.sequence || place.published > it.published)
                {
                    last = Some(place);
                    letters.extend(self.unpack(message).await);
                }
            }
            take(letters).await?;
            *self.last() = last;
            for message in messages {
                message.ack().await?;
            }
        }
        Err("its messages have stopped".into())
    }

    fn last(&self) -> std::sync::MutexGuard<'_, Option<Place>> {
        self.last.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A new consumer gives all that is left in order. The old one would first give what is newer
    /// than the messages that the last connection lost.
    async fn rewind(&self, nats: &Nats) -> Result<PullConsumer> {
        let stream = self.direction.stream();
        // It fails if there is none.
        nats.jetstream.delete_consumer_from_stream(&self.consumer, stream).await.ok();
        let config = pull::Config {
            durable_name: Some(self.consumer.clone()),
            filter_subject: self.filter.clone(),
            ack_wait: KEPT,
            inactive_threshold: KEPT,
            ..Default::default()
        };
        Ok(nats.jetstream.create_consumer_on_stream(config, stream).await?)
    }

    async fn unpack<T: DeserializeOwned>(&self, message: &Message) -> Vec<Letter<T>> {
        let opened = async {
            Ok(match unseal(&message.payload)? {
                (from, Bag::Items(items)) => (from, items),
                (from, Bag::Parcel(parcel)) => {
                    let list = self.link.read(self.direction, &parcel).await;
                    (from, parse(&list.map_err(|it| format!("a large message is lost: {it}"))?)?)
                }
            })
        };
        let letter = |content| Letter { subject: message.subject.to_string(), content };
        match opened.await {
            Ok((from, items)) => {
                let items = items.iter().map(|item| parse(item.get().as_bytes()));
                items.map(|item| letter(item.map(|item| (from, item)))).collect()
            }
            Err(why) => vec![letter(Err(why))],
        }
    }
}

fn place_of(message: &Message, delivered: &mut u64) -> Result<Place> {
    let info = message.info()?;
    *delivered += 1;
    if info.consumer_sequence != *delivered {
        return Err("a message was lost on the way".into());
    }
    Ok(Place { sequence: info.stream_sequence, published: info.published.unix_timestamp_nanos() })
}
