//! One connection, and the streams and buckets behind it.

use std::time::Duration;

use async_nats::jetstream::consumer::{PullConsumer, pull};
use async_nats::jetstream::object_store::{self, ObjectStore};
use async_nats::jetstream::response::Response;
use async_nats::jetstream::stream::{self, DiscardPolicy, RetentionPolicy};
use async_nats::{Client, ConnectOptions, Event, jetstream};
use heeler_core::refusal::{Code, Refusal};
use percent_encoding::percent_decode_str;
use serde::de::IgnoredAny;
use tokio::sync::watch;
use url::Url;

use super::{Direction, Result, subject};
use crate::config::ClusterEntry;

const CONNECT_PATIENCE: Duration = Duration::from_secs(5);
const REQUEST_PATIENCE: Duration = Duration::from_secs(10);
/// Three without an answer end the connection.
const PING: Duration = Duration::from_secs(2);
/// A daemon makes its offers again before this, for as long as their requests wait.
const OFFER_LASTS: Duration = Duration::from_secs(10);
/// For what a daemon or a runner that never came back has left.
pub(super) const KEPT: Duration = Duration::from_hours(7 * 24);
const MOST_RUNNERS: i64 = 10_000;

#[derive(Clone)]
pub struct Nats {
    pub client: Client,
    pub(super) jetstream: jetstream::Context,
    /// Why it is of no more use, once that is so.
    loss: watch::Sender<Option<String>>,
}

/// Whether a connection can be made and has JetStream. Gives the server in words.
pub async fn probe(cluster: &ClusterEntry) -> std::result::Result<String, Refusal> {
    let nats = Nats::connect(cluster, None).await?;
    // A question that a runner may ask too. That the stream is missing is as good an answer.
    let question = format!("STREAM.INFO.{}", subject::OFFERS_STREAM);
    let fault = match nats.jetstream.request(question, &()).await {
        Ok(Response::Err { error }) if error.code() != 404 => Some(error.to_string()),
        Ok(Response::Err { .. } | Response::Ok(IgnoredAny)) => None,
        Err(error) => Some(error.to_string()),
    };
    if let Some(fault) = fault {
        let refusal = Code::Unavailable.because(format!("NATS gives no JetStream: {fault}"));
        return Err(
            refusal.hint("start nats-server with --jetstream, and allow it for this account")
        );
    }
    Ok(format!("nats-server {} with JetStream", nats.client.server_info().version))
}

impl Nats {
    /// To the first server that answers.
    pub(super) async fn connect(
        cluster: &ClusterEntry,
        runner: Option<&str>,
    ) -> std::result::Result<Self, Refusal> {
        let mut faults = Vec::new();
        for server in &cluster.nats.0 {
            let host = server.host_str().unwrap_or_default();
            let address = format!("{}://{host}:{}", server.scheme(), server.port().unwrap_or(4222));
            match Self::connect_to(&address, options(cluster, server), runner).await {
                Ok(nats) => return Ok(nats),
                Err(error) => faults.push(format!("{address} ({error})")),
            }
        }
        let cause = format!("NATS is unreachable at {}", faults.join(", "));
        Err(Code::Unavailable.because(cause).hint("check the server, and [cluster] in the config"))
    }

    async fn connect_to(
        address: &str,
        options: impl Future<Output = Result<ConnectOptions>>,
        runner: Option<&str>,
    ) -> Result<Self> {
        let loss = watch::Sender::new(None);
        let told = loss.clone();
        let mut options = options.await?.event_callback(move |event| {
            match event {
                Event::Disconnected | Event::Closed => {
                    lose(&told, "the connection was lost".into())
                }
                // Such as a permission that it lacks, of which a request would only time out.
                Event::ServerError(error) => lose(&told, error.to_string()),
                _ => {}
            }
            std::future::ready(())
        });
        if let Some(name) = runner {
            options = options.custom_inbox_prefix(subject::inbox(name));
        }
        let client = options.name(runner.unwrap_or("heeler daemon")).connect(address).await?;
        let mut jetstream = jetstream::new(client.clone());
        jetstream.set_timeout(REQUEST_PATIENCE);
        Ok(Self { client, jetstream, loss })
    }

    /// Returns the reason, once the connection is of no more use.
    pub(super) async fn lost(&self) -> String {
        let mut loss = self.loss.subscribe();
        let why = loss.wait_for(Option::is_some).await;
        why.ok().and_then(|why| why.clone()).unwrap_or_default()
    }

    pub(super) fn is_lost(&self) -> bool {
        self.loss.borrow().is_some()
    }

    pub(super) fn lose(&self, why: String) {
        lose(&self.loss, why);
    }

    /// Creates what is missing. What is there stays as its operator has set it.
    pub(super) async fn furnish(&self) -> Result<()> {
        self.furnish_queue(subject::OFFERS_STREAM, subject::ALL_OFFERS, OFFER_LASTS).await?;
        for direction in [Direction::Orders, Direction::Reports] {
            self.furnish_queue(direction.stream(), direction.subjects(), KEPT).await?;
            if self.bucket(direction).await.is_err() {
                let bucket = direction.bucket().into();
                let config = object_store::Config { bucket, max_age: KEPT, ..Default::default() };
                self.jetstream.create_object_store(config).await?;
            }
        }
        Ok(())
    }

    async fn furnish_queue(&self, name: &str, subjects: &str, max_age: Duration) -> Result<()> {
        let config = stream::Config {
            name: name.into(),
            subjects: vec![subjects.into()],
            retention: RetentionPolicy::WorkQueue,
            discard: DiscardPolicy::New,
            max_age,
            ..Default::default()
        };
        Ok(self.jetstream.get_or_create_stream(config).await.map(drop)?)
    }

    pub(super) async fn bucket(&self, direction: Direction) -> Result<ObjectStore> {
        Ok(self.jetstream.get_object_store(direction.bucket()).await?)
    }

    /// The consumer that all runners with this agent share.
    pub async fn offers(&self, agent: &str) -> Result<PullConsumer> {
        let config = pull::Config {
            durable_name: Some(subject::queue(agent)),
            filter_subject: subject::offers(agent),
            ack_wait: OFFER_LASTS / 4,
            max_waiting: MOST_RUNNERS,
            ..Default::default()
        };
        Ok(self.jetstream.create_consumer_on_stream(config, subject::OFFERS_STREAM).await?)
    }
}

/// The first reason stands.
fn lose(loss: &watch::Sender<Option<String>>, why: String) {
    loss.send_modify(|loss| _ = loss.get_or_insert(why));
}

async fn options(cluster: &ClusterEntry, server: &Url) -> Result<ConnectOptions> {
    let decoded = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let mut options = match (decoded(server.username()), server.password().map(decoded)) {
        (user, Some(password)) => ConnectOptions::with_user_and_password(user, password),
        (token, None) if !token.is_empty() => ConnectOptions::with_token(token),
        _ => ConnectOptions::new(),
    };
    if let Some(path) = &cluster.credentials {
        let unreadable = |error| format!("cannot use {}: {error}", path.display());
        options = options.credentials_file(path).await.map_err(unreadable)?;
    }
    if let Some(ca) = &cluster.ca {
        options = options.add_root_certificates(ca.clone()).require_tls(true);
    }
    match (cluster.certificate.clone(), cluster.key.clone()) {
        (Some(certificate), Some(key)) => {
            options = options.add_client_certificate(certificate, key).require_tls(true);
        }
        (None, None) => {}
        _ => return Err("`certificate` and `key` need each other".into()),
    }
    // The fewest that the client allows: reconnecting is the link's job.
    Ok(options.max_reconnects(1).connection_timeout(CONNECT_PATIENCE).ping_interval(PING))
}
