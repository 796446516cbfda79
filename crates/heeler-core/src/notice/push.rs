//! What passes between the outbox and the channels.

use std::time::Duration;

use super::{NoticeView, Recipient, RecipientId};

/// One message for one recipient, in `Effect::Deliver`. Answer it with `Command::Delivered` within
/// a minute, or it counts as failed. A recipient has one push under way at a time, so that they
/// arrive in order. After a crash a push may come again.
#[derive(Debug, Clone, PartialEq)]
pub struct Push {
    pub ticket: Ticket,
    pub to: Recipient,
    pub manner: Manner,
    /// Its `subject` and `url` are the link's target.
    pub notice: NoticeView,
    /// A later push with the same one replaces this. Under 32 letters, digits and dashes.
    pub collapse_id: String,
    /// The service's id for the message that this updates or withdraws.
    pub earlier: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Manner {
    Alerting,
    Silent,
    /// Only for a recipient that `withdraws`. The notice has its `ended_at`.
    Withdraw,
}

/// Names a push in its outcome.
#[derive(Debug, Default, Clone, PartialEq)]
pub struct Ticket {
    pub(super) to: RecipientId,
    pub(super) number: u64,
}

/// A reason is shown in the inbox, so it must hold no URL or token.
#[derive(Debug, Clone, PartialEq)]
pub enum Outcome {
    /// With the service's id for the message, if it gave one.
    Sent(Option<String>),
    /// The outbox backs off, for at least `after`.
    Retry { after: Option<Duration>, reason: String },
    /// The service will never take this message, but may take others.
    Rejected(String),
    /// The address is gone for good. A device is dropped; a channel gets nothing more until its
    /// address changes, it is tested or the daemon starts again.
    Dead(String),
}

impl Outcome {
    /// For when the service has not said how long to wait.
    pub fn retry(reason: impl Into<String>) -> Self {
        Self::Retry { after: None, reason: reason.into() }
    }

    /// Why it was not sent.
    pub fn failure(&self) -> Option<&str> {
        match self {
            Self::Sent(_) => None,
            Self::Retry { reason, .. } | Self::Rejected(reason) | Self::Dead(reason) => {
                Some(reason)
            }
        }
    }
}
