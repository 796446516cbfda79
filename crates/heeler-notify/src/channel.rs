//! A channel whose entry in config has been checked.

use std::sync::Arc;

use heeler_core::digest::Digest;
use heeler_core::notice::{Address, Category, ChannelEntry, ChannelKind, Outcome, Push, Recipient};
use serde::Deserialize;

use crate::desktop;
use crate::http::{Endpoint, Token};
use crate::service::{self, Discord, Ntfy, Service, Slack, Webhook};

#[derive(Clone, Deserialize)]
#[serde(try_from = "ChannelEntry")]
pub struct Channel {
    entry: ChannelEntry,
    /// `None` for the desktop.
    service: Option<Arc<dyn Service>>,
}

impl Channel {
    pub fn desktop() -> Self {
        Self { entry: ChannelEntry::new(ChannelKind::Desktop, None), service: None }
    }

    pub fn kind(&self) -> ChannelKind {
        self.entry.kind
    }

    pub fn recipient(&self, name: &str) -> Recipient {
        let entry = &self.entry;
        let mut recipient = Recipient::new(name, Address::Channel(Digest::of(entry)));
        if !matches!(entry.kind, ChannelKind::Ntfy | ChannelKind::Discord) {
            // Only those two can be relied on to show it without calling for attention.
            recipient.events.remove(&Category::Started);
        }
        Recipient {
            events: entry.events.clone().unwrap_or(recipient.events),
            stuck_minutes: entry.stuck_minutes,
            quiet_hours: entry.quiet_hours.clone(),
            heartbeats: entry.heartbeats.unwrap_or(false),
            withdraws: match entry.kind {
                ChannelKind::Desktop => desktop::WITHDRAWS,
                ChannelKind::Ntfy | ChannelKind::Discord => true,
                ChannelKind::Slack | ChannelKind::Webhook => false,
            },
            ..recipient
        }
    }

    pub async fn deliver(&self, push: &Push) -> Outcome {
        match &self.service {
            Some(service) => service::deliver(service.as_ref(), push).await,
            None => desktop::deliver(push).await,
        }
    }
}

impl TryFrom<ChannelEntry> for Channel {
    type Error = String;

    fn try_from(entry: ChannelEntry) -> Result<Self, String> {
        let kind = entry.kind;
        if entry.token.is_some() && !matches!(kind, ChannelKind::Ntfy | ChannelKind::Webhook) {
            return Err(format!("a {kind} channel takes no token"));
        }
        let token = entry.token.clone().map(Token::try_from).transpose()?;
        let url = entry.url.clone().map(Endpoint::try_from).transpose()?;
        let service: Option<Arc<dyn Service>> = match (kind, url) {
            (ChannelKind::Desktop, None) => None,
            (ChannelKind::Desktop, Some(_)) => return Err("a desktop channel takes no URL".into()),
            (_, None) => return Err(format!("a {kind} channel needs a `url`")),
            (ChannelKind::Ntfy, Some(url)) => Some(Arc::new(Ntfy::new(url, token)?)),
            (ChannelKind::Slack, Some(url)) => Some(Arc::new(Slack { url })),
            (ChannelKind::Discord, Some(url)) => Some(Arc::new(Discord { url })),
            (ChannelKind::Webhook, Some(url)) => Some(Arc::new(Webhook { url, token })),
        };
        Ok(Self { entry, service })
    }
}
