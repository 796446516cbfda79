//! The routes of channels and devices.

use std::collections::BTreeSet;
use std::time::Duration;

use heeler_core::Core;
use heeler_core::authority::{Deed, Principal};
use heeler_core::command::Command;
use heeler_core::notice::{
    AddChannel, Category, DeliveryState, DeliveryView, ListChannels, Recipient, RecipientId,
    RecipientView, RegisterPush, RemoveChannel, TestChannel,
};
use heeler_core::refusal::{Code, Refusal};
use heeler_notify::{Channel, expo};
use tokio::time::timeout;

use super::Handle;
use crate::Daemon;
use crate::config::{ChannelName, with_channel, without_channel};
use crate::engine::now;

/// A test may have to wait for a push that is under way.
const TEST_WITHIN: Duration = Duration::from_mins(2);

impl Handle for AddChannel {
    async fn handle(self, daemon: &Daemon, by: Principal) -> Result<RecipientView, Refusal> {
        daemon.mailbox.command(by, Command::Intend(Deed::ManageNotices)).await?;
        let refused =
            |cause: &str| Code::BadInput.because(cause).hint("see `heeler channel add --help`");
        let name = self.name.unwrap_or_else(|| self.channel.kind.to_string());
        let ChannelName(name) = name.try_into().map_err(refused)?;
        let channel = Channel::try_from(self.channel.clone()).map_err(|it| refused(&it))?;
        daemon.reconfigure()?;
        daemon.config.edit(|text| with_channel(text, &name, &self.channel))?;
        daemon.reconfigure()?;
        Ok(daemon.view_of(channel.recipient(&name)))
    }
}

impl Handle for ListChannels {
    async fn handle(self, daemon: &Daemon, _: Principal) -> Result<Vec<RecipientView>, Refusal> {
        daemon.recipients().await
    }
}

impl Handle for TestChannel {
    async fn handle(self, daemon: &Daemon, by: Principal) -> Result<DeliveryView, Refusal> {
        let to = daemon.find_recipient(by, &self.name).await?.name;
        let mut tested = daemon.signals.tested.subscribe();
        daemon.mailbox.command(by, Command::TestRecipient(to.clone())).await?;
        let tried = async {
            loop {
                match tested.recv().await {
                    Ok((recipient, outcome)) if recipient == to => return outcome,
                    _ => {}
                }
            }
        };
        let outcome = timeout(TEST_WITHIN, tried).await.map_err(|_| {
            Code::Unavailable.because("the test has not been sent yet").hint("see `heeler inbox`")
        })?;
        let reason = outcome.failure().map(String::from);
        let state = if reason.is_some() { DeliveryState::Failed } else { DeliveryState::Sent };
        Ok(DeliveryView { to, state, at: reason.is_none().then(now), reason })
    }
}

impl Handle for RemoveChannel {
    async fn handle(self, daemon: &Daemon, by: Principal) -> Result<RecipientView, Refusal> {
        let view = daemon.find_recipient(by, &self.name).await?;
        match view.kind {
            Some(kind) => {
                daemon.config.edit(|text| without_channel(text, &view.name.0, kind))?;
                daemon.reconfigure()?;
            }
            None => daemon.mailbox.command(by, Command::DropDevice(view.name.clone())).await?,
        }
        Ok(view)
    }
}

impl Handle for RegisterPush {
    async fn handle(self, daemon: &Daemon, by: Principal) -> Result<RecipientView, Refusal> {
        let device = expo::device(&self.token).map_err(|cause| {
            Code::BadInput.because(cause).hint("send what `getExpoPushTokenAsync` gives")
        })?;
        let (stuck_minutes, quiet_hours) = (self.stuck_minutes, self.quiet_hours);
        daemon.register(by, Recipient { stuck_minutes, quiet_hours, ..device }, self.events).await
    }
}

impl Daemon {
    /// Without `events`, the device keeps those that are usual for its kind.
    pub(super) async fn register(
        &self,
        by: Principal,
        device: Recipient,
        events: Option<BTreeSet<Category>>,
    ) -> Result<RecipientView, Refusal> {
        let device = Recipient { events: events.unwrap_or(device.events), ..device };
        self.mailbox.command(by, Command::RegisterDevice(device.clone().into())).await?;
        Ok(self.view_of(device))
    }

    async fn recipients(&self) -> Result<Vec<RecipientView>, Refusal> {
        self.reconfigure()?;
        let recipients = self.mailbox.read(Core::recipients).await?;
        Ok(recipients.into_iter().map(|recipient| self.view_of(recipient)).collect())
    }

    /// For a caller who may change who is told what.
    async fn find_recipient(&self, by: Principal, name: &str) -> Result<RecipientView, Refusal> {
        self.mailbox.command(by, Command::Intend(Deed::ManageNotices)).await?;
        let wanted = RecipientId(name.into());
        self.recipients().await?.into_iter().find(|it| it.name == wanted).ok_or_else(|| {
            Code::NotFound
                .because(format!("no channel or device is named `{name}`"))
                .hint("list them: heeler channel list")
        })
    }

    pub(super) fn view_of(&self, recipient: Recipient) -> RecipientView {
        RecipientView {
            kind: self.config.channels().named.get(&recipient.id.0).map(Channel::kind),
            name: recipient.id,
            events: recipient.events,
            stuck_minutes: recipient.stuck_minutes,
            quiet_hours: recipient.quiet_hours,
        }
    }
}
