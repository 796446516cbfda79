//! The daemon's side of the cluster. Without `[cluster]` in the config, all of it lies still.

mod code;
mod hear;

use std::fs;
use std::io;
use std::sync::Arc;

use heeler_core::command::Command;
use heeler_core::id::Stem;
use heeler_core::refusal::{Code, Refusal};
use heeler_core::runner::{Dispatch, Instruction, Reply, RunnerId};
use heeler_home::Home;
use tokio::sync::mpsc;
use tokio::time::Instant;

use crate::Daemon;
use crate::config::Config;
use crate::nats::{self, Courier, Direction, Inbox, Lasting, Link, Nats, Outbox, seal, subject};
use code::Parcels;

const NO_CLUSTER: &str = "the config has no [cluster], so no runner can be reached";

#[derive(Clone)]
pub struct Cluster {
    link: Link,
    orders: Outbox,
    fleeting: mpsc::UnboundedSender<Fleeting>,
    parcels: Arc<Parcels>,
    started_at: Instant,
}

/// The other end of what a [`Cluster`] sends.
pub struct Outgoing {
    orders: Courier,
    fleeting: mpsc::UnboundedReceiver<Fleeting>,
}

/// Offers, or a reply. Neither is of use later, so without a connection it is dropped.
struct Fleeting {
    subject: String,
    reply: Option<Reply>,
    count: usize,
}

impl Cluster {
    pub fn new() -> (Self, Outgoing) {
        let ((orders, courier), (fleeting, unsent)) = (Outbox::new(), mpsc::unbounded_channel());
        let (link, parcels, started_at) = (Link::default(), Arc::default(), Instant::now());
        let outgoing = Outgoing { orders: courier, fleeting: unsent };
        (Self { link, orders, fleeting, parcels, started_at }, outgoing)
    }

    /// Returns once a daemon that has just started has had time to hear every runner.
    pub async fn settle(&self) {
        tokio::time::sleep_until(self.started_at + nats::PRESENCE * 3 / 2).await;
    }

    /// Returns once every order so far is with NATS, or at once if that is away.
    pub async fn flush(&self) {
        if self.link.now().is_some() {
            self.orders.flush().await;
        }
    }

    fn publish(&self, subject: String, reply: Option<Reply>, count: usize) {
        self.fleeting.send(Fleeting { subject, reply, count }).ok();
    }

    fn instruct(&self, runner: &RunnerId, instruction: &Instruction) {
        self.orders.send(subject::orders(&runner.name), &(runner.life, instruction));
    }
}

impl Daemon {
    pub(crate) fn dispatch(&self, dispatch: Dispatch, runtime: &tokio::runtime::Handle) {
        let cluster = &self.cluster;
        match dispatch {
            Dispatch::Offer { agent, count } => {
                cluster.publish(subject::offers(&agent), None, count)
            }
            Dispatch::Reply(subject, reply) => cluster.publish(subject, Some(reply), 1),
            Dispatch::Instruct(runner, instruction) => cluster.instruct(&runner, &instruction),
            Dispatch::Retire(owner, runners) => {
                runners.iter().for_each(|it| cluster.instruct(it, &Instruction::Retire(owner)));
                runtime.spawn(cluster.clone().delete_parcels(owner));
            }
            Dispatch::Transcribe(report) => self.transcripts.record(&report),
            Dispatch::Redraw => self.signals.anything.send_replace(()),
        }
    }

    /// For as long as the daemon runs.
    pub(crate) async fn keep_cluster(self, Outgoing { orders, fleeting }: Outgoing) {
        let mut config = self.config.cluster();
        while config.borrow_and_update().is_none() {
            self.note_outage(NO_CLUSTER.into());
            config.changed().await.ok();
        }
        let id = match identity(&self.home) {
            Ok(id) => id,
            Err(error) => return self.note_outage(format!("this daemon has no id: {error}")),
        };
        let orders = orders.deliver(&self.cluster.link, Direction::Orders, id);
        // Boxed, so that a daemon without a cluster holds no room for it.
        Box::pin(async { tokio::join!(orders, self.send_fleeting(id, fleeting), self.join(id)) })
            .await;
    }

    async fn send_fleeting(&self, id: Stem, mut unsent: mpsc::UnboundedReceiver<Fleeting>) {
        while let Some(Fleeting { subject, reply, count }) = unsent.recv().await {
            let message = seal(id, &reply);
            for nats in self.cluster.link.now().iter().cycle().take(count) {
                nats.client.publish(subject.clone(), message.clone().into()).await.ok();
            }
        }
    }

    /// Follows the config as it is edited.
    async fn join(&self, id: Stem) {
        let (link, mut config) = (&self.cluster.link, self.config.cluster());
        let filter = subject::reports(subject::ANY, id);
        let reports = Inbox::new(link, Direction::Reports, id.to_string(), filter);
        loop {
            let entry = config.borrow_and_update().clone();
            let stay = async {
                let Some(entry) = &entry else {
                    self.note_outage(NO_CLUSTER.into());
                    return std::future::pending().await;
                };
                let serve = |nats| self.serve_runners(nats, id, &reports);
                link.keep(entry, None, serve, |why| self.note_outage(why)).await
            };
            tokio::select! {
                never = stay => match never {},
                _ = config.changed() => {}
            }
        }
    }

    async fn serve_runners(&self, nats: Nats, id: Stem, reports: &Inbox) -> Lasting {
        let claims = nats.client.subscribe(subject::claims(subject::ANY, id)).await?;
        let presence = nats.client.subscribe(subject::presence(subject::ANY)).await?;
        self.mailbox.tell(Command::Outage(None));
        tokio::select! {
            fault = self.hear_queries(claims) => fault,
            fault = self.hear_presence(presence) => fault,
            fault = reports.read(&nats, |letters| self.hear_reports(letters)) => fault,
        }
    }

    fn note_outage(&self, why: String) {
        self.mailbox.tell(Command::Outage(Some(why)));
    }
}

/// The NATS server in words, or why it is of no use. `None` unless a readable config names one.
pub async fn probe_cluster(home: &Home) -> Option<Result<String, Refusal>> {
    Some(nats::probe(&Config::load(home).ok()?.cluster?).await)
}

pub fn no_cluster() -> Refusal {
    Code::BadConfig
        .because(NO_CLUSTER)
        .hint("add [cluster] with nats = \"nats://HOST:4222\" to config.toml")
}

/// Tells this daemon's claims from those of others on the same server, also after a restart.
fn identity(home: &Home) -> io::Result<Stem> {
    let path = home.private().join("cluster-id");
    if let Some(id) = fs::read_to_string(&path).ok().and_then(|text| text.parse().ok()) {
        return Ok(id);
    }
    let id = crate::new_id();
    heeler_home::write_privately(&path, id.to_string().as_bytes()).map(|()| id)
}
