//! The handle through which every interface reaches the engine.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex};

use heeler_agents::Pool;
use heeler_core::Core;
use heeler_core::api::Environment;
use heeler_core::authority::Principal;
use heeler_core::id::{Owner, RunId, TokenId};
use heeler_core::notice::{Outcome, RecipientId};
use heeler_core::refusal::{Code, Refusal};
use heeler_home::Home;
use tokio::sync::broadcast::{self, error::RecvError};
use tokio::sync::{Notify, watch};
use tokio_util::sync::CancellationToken;

use crate::api::{Claimants, Handle};
use crate::attach::Controls;
use crate::cluster::Cluster;
use crate::config::LiveConfig;
use crate::engine::Mailbox;
use crate::post::Post;
use crate::transcript::Transcripts;

#[derive(Clone)]
pub struct Daemon {
    pub(crate) home: Home,
    pub(crate) config: LiveConfig,
    pub(crate) address: SocketAddr,
    pub(crate) mailbox: Mailbox,
    pub(crate) pool: Pool,
    pub(crate) cluster: Cluster,
    pub(crate) post: Post,
    pub(crate) transcripts: Transcripts,
    pub(crate) controls: Controls,
    pub(crate) signals: Signals,
    /// Held for the length of a sweep.
    pub(crate) sweeping: Arc<tokio::sync::Mutex<()>>,
}

#[derive(Clone)]
pub(crate) struct Signals {
    /// Work whose views have changed.
    pub changed: broadcast::Sender<Owner>,
    /// Any view at all may have changed.
    pub anything: watch::Sender<()>,
    /// Some work has come to rest, and its agents have ended.
    pub retired: Arc<Notify>,
    pub revoked: broadcast::Sender<TokenId>,
    /// How each test went.
    pub tested: broadcast::Sender<(RecipientId, Outcome)>,
    pub claimants: Claimants,
    pub exit: CancellationToken,
    /// That of the user's last command to start work or open the panel. It is never written down.
    pub environment: watch::Sender<Option<Environment>>,
    /// How many clients watch each run.
    pub watchers: Arc<Mutex<BTreeMap<RunId, usize>>>,
}

/// Wakes when one owner's views may have changed.
pub(crate) struct Changes {
    owner: Owner,
    receiver: broadcast::Receiver<Owner>,
}

impl Signals {
    pub fn new() -> Self {
        Self {
            changed: broadcast::Sender::new(256),
            anything: watch::Sender::new(()),
            retired: Arc::default(),
            revoked: broadcast::Sender::new(16),
            tested: broadcast::Sender::new(16),
            claimants: Claimants::default(),
            exit: CancellationToken::new(),
            environment: watch::Sender::default(),
            watchers: Arc::default(),
        }
    }
}

impl Daemon {
    pub(crate) async fn call<R: Handle>(
        &self,
        by: Principal,
        route: R,
    ) -> Result<R::Reply, Refusal> {
        route.handle(self, by).await
    }

    pub(crate) fn changes(&self, owner: Owner) -> Changes {
        Changes { owner, receiver: self.signals.changed.subscribe() }
    }

    /// Waits until `ready` gives something for the owner's committed state.
    pub(crate) async fn until<T: Send + 'static>(
        &self,
        owner: Owner,
        ready: impl Fn(&Core) -> Option<T> + Clone + Send + 'static,
    ) -> Result<T, Refusal> {
        loop {
            let mut changes = self.changes(owner);
            let ready = ready.clone();
            let read = move |core: &Core| (ready(core), core.work(owner).is_some());
            match self.mailbox.read_work(owner, read).await? {
                (Some(value), _) => return Ok(value),
                (None, true) => changes.next().await,
                (None, false) => return Err(Code::NotFound.because(format!("{owner} was deleted"))),
            }
        }
    }

    /// Returns when nothing can be stored.
    pub(crate) async fn until_unwritable(&self) {
        let mut changes = self.signals.anything.subscribe();
        while self.mailbox.inspect(|engine| Ok(engine.store_error.is_none())).await != Ok(false) {
            changes.changed().await.ok();
        }
    }

    /// Returns when a stream to this principal is to end: with the daemon, or with its token.
    pub(crate) async fn dismissal(self, of: Principal) {
        self.signals.exit.run_until_cancelled(self.revocation(of)).await;
    }

    /// Returns when the principal's token is revoked; never, for one that has none.
    pub(crate) async fn revocation(&self, of: Principal) {
        if of.token().is_none() {
            return std::future::pending().await;
        }
        let mut revoked = self.signals.revoked.subscribe();
        while self.mailbox.read(move |core| core.stands(of)).await == Ok(true) {
            revoked.recv().await.ok();
        }
    }
}

impl Changes {
    pub async fn next(&mut self) {
        loop {
            match self.receiver.recv().await {
                Ok(owner) if owner != self.owner => {}
                Ok(_) | Err(RecvError::Lagged(_) | RecvError::Closed) => return,
            }
        }
    }
}
