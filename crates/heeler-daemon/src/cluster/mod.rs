//! The daemon's side of the cluster. Without `[cluster]` in the config, all of it lies still.

mod code;
mod hear;

use std::fs;
use std::io;
use std::sync::Arc;

use heeler_core::command::Command;
use heeler_core::id::Stem;
use heeler_core::refusal::{Code, Refusal};
use heeler_core::runner::{Dispatch, Instruction, RunnerId};
use heeler_home::Home;
use tokio::sync::mpsc;
use tokio::time::Instant;

use crate::Daemon;
use crate::config::{ClusterEntry, Config};
use crate::nats::{self, Direction, Inbox, Lasting, Link, Nats, Outbox, seal, subject};
use code::Parcels;

const NO_CLUSTER: &str = "the config has no [cluster], so no runner can be reached";

#[derive(Clone)]
pub struct Cluster {
    link: Link,
    orders: Outbox,
    /// Offers and replies, which are of no use later.
    fleeting: mpsc::UnboundedSender<Dispatch>,
    parcels: Arc<Parcels>,
    started_at: Instant,
}

impl Cluster {
    /// With what keeps it in touch, for as long as the daemon runs.
    pub fn new() -> (Self, impl FnOnce(Daemon)) {
        let ((orders, courier), (fleeting, to_publish)) =
            (Outbox::new(), mpsc::unbounded_channel());
        let start = |daemon: Daemon| {
            tokio::spawn(async move {
                let mut config = daemon.config.cluster();
                while config.borrow_and_update().is_none() {
                    daemon.note_outage(NO_CLUSTER.into());
                    config.changed().await.ok();
                }
                let id = match identity(&daemon.home) {
                    Ok(id) => id,
                    Err(error) => {
                        return daemon.note_outage(format!("this daemon has no id: {error}"));
                    }
                };
                let orders = courier.deliver(&daemon.cluster.link, Direction::Orders, id);
                let all =
                    async { tokio::join!(orders, daemon.publish(id, to_publish), daemon.join(id)) };
                Box::pin(all).await;
            });
        };
        let (link, parcels, started_at) = (Link::default(), Arc::default(), Instant::now());
        (Self { link, orders, fleeting, parcels, started_at }, start)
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

    fn instruct(&self, runner: &RunnerId, instruction: &Instruction) {
        self.orders.send(subject::orders(&runner.name), &(runner.life, instruction));
    }
}

impl Daemon {
    pub(crate) fn dispatch(&self, dispatch: Dispatch, runtime: &tokio::runtime::Handle) {
        let cluster = &self.cluster;
        match dispatch {
            Dispatch::Offer { .. } | Dispatch::Reply(..) => _ = cluster.fleeting.send(dispatch),
            Dispatch::Instruct(runner, instruction) => cluster.instruct(&runner, &instruction),
            Dispatch::Retire(owner, runners) => {
                runners.iter().for_each(|it| cluster.instruct(it, &Instruction::Retire(owner)));
                runtime.spawn(cluster.clone().delete_parcels(owner));
            }
            Dispatch::Transcribe(report) => self.transcripts.record(&report),
            Dispatch::Redraw => self.signals.anything.send_replace(()),
        }
    }

    async fn publish(&self, id: Stem, mut dispatches: mpsc::UnboundedReceiver<Dispatch>) {
        while let Some(dispatch) = dispatches.recv().await {
            let (subject, message, count) = match dispatch {
                Dispatch::Offer { agent, count } => (subject::offers(&agent), seal(id, &()), count),
                Dispatch::Reply(subject, reply) => (subject, seal(id, &reply), 1),
                _ => continue,
            };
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
            let entry: Option<ClusterEntry> = config.borrow_and_update().clone();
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
    let id = nats::random();
    heeler_home::write_privately(&path, id.to_string().as_bytes()).map(|()| id)
}
