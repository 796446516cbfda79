//! Which client has taken control of which session.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use heeler_core::attach::Told;
use heeler_core::authority::{Principal, TokenScope};
use heeler_core::id::SessionId;
use heeler_core::refusal::{Code, Refusal};
use tokio::sync::watch;

/// Stands for one client: two are the same only if they are the same allocation.
type Client = Arc<Principal>;
type Holders = BTreeMap<SessionId, Client>;

#[derive(Default, Clone)]
pub struct Controls(watch::Sender<Holders>);

/// One client's share. Dropping it gives up all that the client controls.
pub struct Control {
    client: Client,
    controls: Controls,
    changes: watch::Receiver<Holders>,
    /// As far as the client knows.
    taken: BTreeSet<SessionId>,
}

impl Control {
    pub fn new(controls: &Controls, principal: Principal) -> Self {
        let (controls, changes) = (controls.clone(), controls.0.subscribe());
        Self { client: principal.into(), controls, changes, taken: BTreeSet::new() }
    }

    /// Gives whoever had control before.
    pub fn take(&mut self, session: SessionId) -> Result<Option<Principal>, Refusal> {
        match *self.client {
            Principal::User => {}
            Principal::Remote { scope, .. } if scope >= TokenScope::Prompt => {}
            _ => {
                return Err(Code::Forbidden.because("only a person who may steer can take control"));
            }
        }
        let mut before = None;
        self.controls.0.send_modify(|all| before = all.insert(session, self.client.clone()));
        self.taken.insert(session);
        Ok(before.as_deref().copied())
    }

    pub fn release(&mut self, session: SessionId) {
        if self.taken.remove(&session) && self.rival(session).is_none() {
            self.controls.0.send_modify(|holders| drop(holders.remove(&session)));
        }
    }

    pub fn check(&self, session: SessionId) -> Result<(), Refusal> {
        self.rival(session).map_or(Ok(()), |rival| {
            let refusal = Code::WrongState.because(format!("{rival} has control of {session}"));
            Err(refusal.hint("take control first"))
        })
    }

    /// Waits until another client has taken a session from this one.
    pub async fn displaced(&mut self) -> Told {
        loop {
            let is_lost = |session: &SessionId| {
                !self.changes.borrow().get(session).is_some_and(|it| Arc::ptr_eq(it, &self.client))
            };
            if let Some(bg_id) = self.taken.iter().copied().find(is_lost) {
                self.taken.remove(&bg_id);
                let by = self.rival(bg_id).unwrap_or_else(|| "another client".into());
                return Told::Control { bg_id, controlling: false, by: Some(by) };
            }
            // `controls` keeps the channel open.
            self.changes.changed().await.ok();
        }
    }

    fn rival(&self, session: SessionId) -> Option<String> {
        let holder = self.changes.borrow().get(&session).cloned();
        holder.filter(|it| !Arc::ptr_eq(it, &self.client)).map(|it| match *it {
            Principal::Remote { token, .. } => format!("a client with the token {token}"),
            _ => "another client on this machine".into(),
        })
    }
}

impl Drop for Control {
    fn drop(&mut self) {
        for session in self.taken.clone() {
            self.release(session);
        }
    }
}
