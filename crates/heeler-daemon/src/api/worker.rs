//! The routes of external workers.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use heeler_core::authority::{Deed, Principal};
use heeler_core::command::Command;
use heeler_core::id::SessionId;
use heeler_core::refusal::{Code, Refusal};
use heeler_core::run::Claim;
use heeler_core::run::worker::{
    AnswerClaim, ClaimRequest, ClaimView, ExtendClaim, FailClaim, Ticket, Word,
};
use tokio::sync::oneshot;

use super::Handle;
use crate::Daemon;

/// The calls that wait for a claim.
#[derive(Default, Clone)]
pub struct Claimants(Arc<Mutex<HashMap<Ticket, oneshot::Sender<ClaimView>>>>);

impl Claimants {
    /// Gives the command that takes the claim back, if its caller has gone.
    pub fn hand(&self, ticket: Ticket, view: ClaimView) -> Option<Command> {
        let claim = view.claim;
        let taken = self.lock().remove(&ticket).is_some_and(|caller| caller.send(view).is_ok());
        (!taken).then_some(Command::Worker(Word::Return(claim)))
    }

    /// For when the core has forgotten them. Each is told that nothing came.
    pub fn dismiss(&self) {
        self.lock().clear();
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<Ticket, oneshot::Sender<ClaimView>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// However the wait ends, the caller leaves the line, and a claim that it has not taken goes back.
struct Claimant<'a> {
    daemon: &'a Daemon,
    ticket: Ticket,
    agent: String,
    claim: oneshot::Receiver<ClaimView>,
}

impl Drop for Claimant<'_> {
    fn drop(&mut self) {
        self.claim.close();
        let word = match self.claim.try_recv() {
            Ok(view) => Word::Return(view.claim),
            Err(_) if self.daemon.signals.claimants.lock().remove(&self.ticket).is_some() => {
                Word::Leave(self.ticket, self.agent.clone())
            }
            Err(_) => return,
        };
        self.daemon.mailbox.tell(Command::Worker(word));
    }
}

impl Handle for ClaimRequest {
    async fn handle(self, daemon: &Daemon, by: Principal) -> Result<Option<ClaimView>, Refusal> {
        let ticket = crate::new_id();
        let ((sender, claim), wait) = (oneshot::channel(), self.wait_ms.into());
        daemon.signals.claimants.lock().insert(ticket, sender);
        let mut claimant = Claimant { daemon, ticket, agent: self.agent.clone(), claim };
        daemon.mailbox.command(by, Command::Worker(Word::Wait(ticket, self))).await?;
        tokio::select! {
            biased;
            view = &mut claimant.claim => Ok(view.ok()),
            () = tokio::time::sleep(wait) => Ok(None),
            () = daemon.signals.exit.cancelled() => Ok(None),
            () = daemon.revocation(by) => Ok(None),
        }
    }
}

impl Handle for ExtendClaim {
    async fn handle(self, daemon: &Daemon, by: Principal) -> Result<(), Refusal> {
        let word = Word::Extend(daemon.find_claim(&self.claim, by).await?, self.lease_ms);
        daemon.mailbox.command(by, Command::Worker(word)).await
    }
}

impl Handle for AnswerClaim {
    async fn handle(self, daemon: &Daemon, by: Principal) -> Result<(), Refusal> {
        let word = Word::Answer(daemon.find_claim(&self.claim, by).await?, self.text, self.account);
        daemon.mailbox.command(by, Command::Worker(word)).await
    }
}

impl Handle for FailClaim {
    async fn handle(self, daemon: &Daemon, by: Principal) -> Result<(), Refusal> {
        let word = Word::Fail(daemon.find_claim(&self.claim, by).await?, self);
        daemon.mailbox.command(by, Command::Worker(word)).await
    }
}

impl Daemon {
    /// Only its run's part may be shortened, and only by a caller who may list runs.
    async fn find_claim(&self, id: &str, by: Principal) -> Result<Claim, Refusal> {
        if let Ok(claim) = id.trim().parse() {
            return Ok(claim);
        }
        let unknown = || {
            let refusal = Code::NotFound.because(format!("no claim is `{id}`"));
            refusal.hint("give the `claim` that came with the request")
        };
        let (request, number) = id.split_once('.').ok_or_else(unknown)?;
        self.mailbox.command(by, Command::Intend(Deed::Read)).await?;
        match (self.find_session(request).await?, number.parse()) {
            (SessionId::Request(request), Ok(number)) => Ok(Claim { request, number }),
            _ => Err(unknown()),
        }
    }
}
