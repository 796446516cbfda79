//! Performing `Effect::Deliver`. Each push has a task of its own, so none waits for another.

use heeler_core::authority::Principal;
use heeler_core::command::Command;
use heeler_core::notice::{Address, Outcome, Push, RecipientId, Subject};

use crate::Daemon;
use crate::config::ExpoEntry;

impl Daemon {
    pub(crate) async fn deliver(self, mut push: Push) {
        // A browser opens a path at whichever address it was let in.
        if !matches!(push.to.address, Address::Web(_))
            && let Ok(site) = self.site().await
        {
            site.link(&mut push.notice);
        }
        let (channels, to) = (self.config.channels(), &push.to);
        let outcome = match (&to.address, channels.named.get(&to.id.0)) {
            (Address::Expo(_), _) => channels.expo.service().deliver(&push).await,
            (Address::Web(subscription), _) => match self.web_push() {
                Ok(web) => web.deliver(subscription, &push).await,
                Err(refusal) => Outcome::Retry { after: None, reason: refusal.message },
            },
            (Address::Channel(_), Some(channel)) => channel.deliver(&push).await,
            (Address::Channel(_), None) => Outcome::Rejected("the channel was removed".into()),
        };
        log_failure(&to.id, &outcome);
        let delivered = Command::Delivered(push.ticket, outcome.clone());
        // If this is not stored, the outbox sends the push again.
        self.mailbox.command(Principal::System, delivered).await.ok();
        if push.notice.subject == Subject::Inbox {
            self.signals.tested.send((to.id.clone(), outcome.clone())).ok();
        }
        if let (Address::Expo(_), Outcome::Sent(Some(ticket))) = (&to.address, outcome) {
            self.await_receipt(&channels.expo, &to.id, &ticket).await;
        }
    }

    /// A restart forgets the ticket. A dead token then shows in the next push's ticket or receipt.
    async fn await_receipt(&self, expo: &ExpoEntry, device: &RecipientId, ticket: &str) {
        tokio::time::sleep(expo.receipts_after()).await;
        let Some(outcome) = expo.service().receipt(ticket).await else { return };
        log_failure(device, &outcome);
        if matches!(outcome, Outcome::Dead(_)) {
            self.mailbox.tell(Command::DropDevice(device.clone()));
        }
    }
}

fn log_failure(to: &RecipientId, outcome: &Outcome) {
    if let Some(reason) = outcome.failure() {
        tracing::warn!("a push to {to} failed: {reason}");
    }
}
