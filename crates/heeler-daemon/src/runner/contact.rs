//! What a runner does on its connection: it says that it is there, claims, renews and takes orders.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use async_nats::jetstream::AckKind;
use async_nats::{Request, Subscriber};
use futures_util::StreamExt;
use futures_util::future::{join_all, try_join_all};
use heeler_core::id::Stem;
use heeler_core::refusal::Refusal;
use heeler_core::runner::{Instruction, Presence, Query, Reply};
use tokio::sync::{OwnedSemaphorePermit, SetOnce};
use tokio::time::{Instant, sleep};

use super::{Runner, name_is_taken};
use crate::config::ClusterEntry;
use crate::nats::{self, Direction, Inbox, Lasting, Letter, Nats, seal, subject, unseal};

const RENEWAL: Duration = Duration::from_secs(1);
const REPLY_PATIENCE: Duration = Duration::from_secs(5);
/// Only the connection of a runner that has died unnoticed takes this long.
const ROLL_PATIENCE: Duration = Duration::from_secs(10);
/// How long one pull for an offer waits.
const PULL: Duration = Duration::from_secs(10);

impl Runner {
    /// Ends only if another runner had its name first.
    pub(super) async fn keep_in_touch(self: &Arc<Self>, cluster: &ClusterEntry) -> Refusal {
        let (name, is_taken) = (&self.name, &SetOnce::new());
        let orders =
            &Inbox::new(&self.link, Direction::Orders, name.clone(), subject::orders(name));
        let serve = |nats: Nats| async move {
            if !is_taken.initialized() {
                let roll = Request::new().timeout(Some(ROLL_PATIENCE));
                is_taken.set(nats.client.send_request(subject::roll(name), roll).await.is_ok())?;
            }
            if is_taken.get() == Some(&true) {
                return std::future::pending().await;
            }
            self.serve(nats, orders).await
        };
        tokio::select! {
            never = self.link.keep(cluster, Some(name), serve, drop) => match never {},
            true = async { *is_taken.wait().await } => name_is_taken(name),
        }
    }

    async fn serve(self: &Arc<Self>, nats: Nats, orders: &Inbox) -> Lasting {
        let roll = nats.client.subscribe(subject::roll(&self.name)).await?;
        nats.client.flush().await?;
        let agents = Vec::from_iter(self.terms.offered.iter().map(String::as_str)).join(", ");
        tracing::info!("runner {} has {} slots for {agents}", self.name, self.terms.slots);
        let offers = async {
            let all = self.terms.offered.iter().map(|agent| self.take_offers(&nats, agent));
            self.draining.run_until_cancelled(try_join_all(all)).await.transpose()?;
            std::future::pending().await
        };
        let obey = |letters: Vec<_>| {
            letters.into_iter().for_each(|letter| self.take_order(letter));
            std::future::ready(Ok(()))
        };
        tokio::select! {
            fault = answer_roll(&nats, roll) => fault,
            fault = self.be_present(&nats) => fault,
            fault = self.renew(&nats) => fault,
            fault = orders.read(&nats, obey) => fault,
            fault = offers => fault,
        }
    }

    async fn be_present(&self, nats: &Nats) -> Lasting {
        loop {
            let (agents, draining) = (self.terms.offered.clone(), self.draining.is_cancelled());
            self.announce(nats, Some(Presence { agents, slots: self.terms.slots, draining }))
                .await?;
            sleep(nats::PRESENCE).await;
        }
    }

    pub(super) async fn say_goodbye(&self) {
        if let Some(nats) = self.link.now() {
            self.announce(&nats, None).await.ok();
            nats.client.flush().await.ok();
        }
    }

    async fn announce(&self, nats: &Nats, presence: Option<Presence>) -> nats::Result<()> {
        let message = seal(self.life, &presence);
        Ok(nats.client.publish(subject::presence(&self.name), message.into()).await?)
    }

    /// One message to each daemon renews all its claims.
    async fn renew(&self, nats: &Nats) -> Lasting {
        loop {
            let (mut by_daemon, asked_at) = (BTreeMap::<_, Vec<_>>::new(), Instant::now());
            for (attempt, daemon) in self.roster().claims() {
                by_daemon.entry(daemon).or_default().push(attempt);
            }
            let renewals = by_daemon.into_iter().map(|(daemon, held)| async move {
                let query = Query::Renew { held: held.clone() };
                if let Some(Reply::Renewed { void }) = self.query(nats, daemon, query).await {
                    self.roster().note_renewal(&held, asked_at);
                    self.give_up(|it| void.contains(&it.attempt), "its claim has run out");
                }
            });
            tokio::join!(join_all(renewals), sleep(RENEWAL));
        }
    }

    async fn take_offers(self: &Arc<Self>, nats: &Nats, agent: &str) -> Lasting {
        let queue = nats.offers(agent).await?;
        loop {
            // The slot is not kept meanwhile, as an offer for another agent may come first.
            drop(self.slots.acquire().await);
            let mut pull = queue.batch().max_messages(1).expires(PULL).messages().await?;
            let Some(offer) = pull.next().await.transpose()? else { continue };
            let Ok(slot) = self.slots.clone().try_acquire_owned() else {
                offer.ack_with(AckKind::Nak(None)).await?;
                continue;
            };
            offer.ack().await?;
            match unseal(&offer.payload) {
                Ok((daemon, ())) => {
                    self.spawn_busy(self.clone().claim(nats.clone(), daemon, agent.into(), slot));
                }
                Err(why) => nats::log_set_aside(&offer.subject, &why),
            }
        }
    }

    async fn claim(
        self: Arc<Self>,
        nats: Nats,
        daemon: Stem,
        agent: String,
        slot: OwnedSemaphorePermit,
    ) {
        let reply = self.query(&nats, daemon, Query::Claim { agent }).await;
        if let Some(Reply::Granted { attempt, lease }) = reply {
            self.hold(attempt, daemon, lease.into(), Some(slot));
        }
    }

    /// `None` if the daemon is away.
    async fn query(&self, nats: &Nats, daemon: Stem, query: Query) -> Option<Reply> {
        let subject = subject::claims(&self.name, daemon);
        let request = Request::new().payload(seal(self.life, &query).into());
        let reply =
            nats.client.send_request(subject.clone(), request.timeout(Some(REPLY_PATIENCE)));
        let reply = unseal(&reply.await.ok()?.payload)
            .inspect_err(|why| nats::log_set_aside(&subject, why));
        reply.ok().map(|(_, reply)| reply)
    }

    fn take_order(self: &Arc<Self>, letter: Letter<(Stem, Instruction)>) {
        match letter.content {
            Ok((daemon, (life, instruction))) if life == self.life => {
                self.obey(daemon, instruction)
            }
            // It was for the runner that had this name before.
            Ok(_) => {}
            Err(why) => nats::log_set_aside(&letter.subject, &why),
        }
    }
}

async fn answer_roll(nats: &Nats, mut calls: Subscriber) -> Lasting {
    while let Some(caller) = calls.next().await.and_then(|call| call.reply) {
        nats.client.publish(caller, "".into()).await?;
    }
    Err("its messages have stopped".into())
}
