//! The routes of Web Push.

use heeler_core::Core;
use heeler_core::authority::{Deed, Principal};
use heeler_core::command::Command;
use heeler_core::notice::{
    Address, Category, PushKey, Recipient, RecipientId, RecipientView, ReportPresence,
    ShowSubscription, Subscribe, Unsubscribe,
};
use heeler_core::refusal::{Code, Refusal};
use heeler_notify::web::{Guard, VapidKey, WebPush};

use super::Handle;
use crate::Daemon;

impl Handle for PushKey {
    async fn handle(self, daemon: &Daemon, _: Principal) -> Result<String, Refusal> {
        Ok(daemon.push_key()?.public())
    }
}

impl Handle for Subscribe {
    async fn handle(self, daemon: &Daemon, by: Principal) -> Result<RecipientView, Refusal> {
        daemon.mailbox.command(by, Command::Intend(Deed::Subscribe)).await?;
        let id = device_of(by)?;
        daemon.reconfigure()?;
        daemon.web_push()?.check(&self.subscription).await.map_err(|why| {
            Code::BadInput
                .because(format!("nothing can be pushed to this subscription: {why}"))
                .hint("a push service of your own goes in `allow` under [push] in the config")
        })?;
        let mut device = Recipient::new(id.0, Address::Web(self.subscription));
        // A browser must show every push.
        device.events.remove(&Category::Started);
        let (stuck_minutes, quiet_hours) = (self.stuck_minutes, self.quiet_hours);
        daemon.register(by, Recipient { stuck_minutes, quiet_hours, ..device }, self.events).await
    }
}

impl Handle for ShowSubscription {
    async fn handle(self, daemon: &Daemon, by: Principal) -> Result<Self::Reply, Refusal> {
        let (id, recipients) = (device_of(by)?, daemon.mailbox.read(Core::recipients).await?);
        Ok(recipients.into_iter().find(|it| it.id == id).map(|device| daemon.view_of(device)))
    }
}

impl Handle for Unsubscribe {
    async fn handle(self, daemon: &Daemon, by: Principal) -> Result<(), Refusal> {
        daemon.mailbox.command(by, Command::DropDevice(device_of(by)?)).await
    }
}

impl Handle for ReportPresence {
    async fn handle(self, daemon: &Daemon, by: Principal) -> Result<(), Refusal> {
        daemon.mailbox.command(by, Command::Attend).await
    }
}

fn device_of(by: Principal) -> Result<RecipientId, Refusal> {
    by.token().map(|token| RecipientId(format!("browser.{token}"))).ok_or_else(|| {
        Code::BadInput.because("a subscription belongs to a token").hint("subscribe in the panel")
    })
}

impl Daemon {
    pub(crate) fn web_push(&self) -> Result<WebPush, Refusal> {
        let entry = self.config.channels().push.clone();
        let allowed = entry.allow.into_iter().map(|origin| origin.0).collect();
        Ok(WebPush { key: self.push_key()?, contact: entry.contact, guard: Guard { allowed } })
    }

    /// Made at its first use.
    fn push_key(&self) -> Result<VapidKey, Refusal> {
        let path = self.home.push_key();
        let unusable = |why: &dyn std::fmt::Display| {
            Code::Store
                .because(format!("cannot use {}: {why}", path.display()))
                .hint("free some disk space, or delete it and subscribe each device again")
        };
        if !path.exists() {
            let key = VapidKey::generate().map_err(|why| unusable(&why))?;
            heeler_home::write_privately(&path, &key).map_err(|why| unusable(&why))?;
        }
        let key = std::fs::read(&path).map_err(|why| unusable(&why))?;
        VapidKey::read(&key).map_err(|why| unusable(&why))
    }
}
