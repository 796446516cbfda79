//! The routes of hooks that wait for a person.

use heeler_agents::hook::Letter;
use heeler_core::agent::Decision;
use heeler_core::api::{AwaitDecision, SetAway};
use heeler_core::authority::{Deed, Principal};
use heeler_core::command::Command;
use heeler_core::id::Owner;
use heeler_core::refusal::{Code, Refusal};
use heeler_core::session::watched::Sign;

use super::Handle;
use crate::Daemon;

impl Handle for AwaitDecision {
    async fn handle(self, daemon: &Daemon, by: Principal) -> Result<Option<Decision>, Refusal> {
        daemon.post.catch_up().await;
        daemon.mailbox.command(by, Command::Intend(Deed::Report)).await?;
        let _waiter = Waiter { daemon, wait: &self };
        let (session, call) = (self.session, self.call.clone());
        tokio::select! {
            biased;
            outcome = daemon.until(Owner::Session(session), move |core| core.hook_outcome(session, &call)) => outcome,
            () = daemon.until_back(), if self.while_away => Ok(None),
        }
    }
}

/// However the wait ends, an ask that is still open can no longer reach the agent.
struct Waiter<'a> {
    daemon: &'a Daemon,
    wait: &'a AwaitDecision,
}

impl Drop for Waiter<'_> {
    fn drop(&mut self) {
        // The hook waits on for the next daemon, or else says so itself.
        if !self.daemon.signals.exit.is_cancelled() {
            let letter = Letter::about(self.wait.session, Sign::Released(self.wait.call.clone()));
            self.daemon.mailbox.tell(Command::Sighted(Box::new(letter.sighting)));
        }
    }
}

impl Handle for SetAway {
    async fn handle(self, daemon: &Daemon, by: Principal) -> Result<(), Refusal> {
        daemon.mailbox.command(by, Command::Intend(Deed::ManageNotices)).await?;
        daemon.home.set_away(self.away).map_err(|error| {
            Code::Store
                .because(format!("cannot write in {}: {error}", daemon.home.hooks().display()))
        })?;
        daemon.post.presence.send_replace(());
        Ok(())
    }
}

impl Daemon {
    async fn until_back(&self) {
        self.post.presence.subscribe().wait_for(|()| !self.home.is_away()).await.ok();
    }
}
