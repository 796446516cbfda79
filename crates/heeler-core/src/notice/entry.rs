//! A notice in the inbox, with its delivery record.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{
    Audience, Category, DeliveryState, DeliveryView, Notice, NoticeView, Recipient, RecipientId,
    Subject,
};
use crate::id::NoticeId;
use crate::time::Time;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub episode: u64,
    pub(super) notice: Notice,
    pub(super) at: Time,
    pub(super) ended_at: Option<Time>,
    /// To those who were recipients when it was raised.
    pub(super) deliveries: BTreeMap<RecipientId, Delivery>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Delivery {
    pub state: DeliveryState,
    pub reason: Option<String>,
    pub at: Option<Time>,
    /// It went in a message of its own, which can be withdrawn.
    pub shown: bool,
    pub message_id: Option<String>,
}

impl Entry {
    pub(super) fn new<'a>(
        episode: u64,
        notice: Notice,
        recipients: impl Iterator<Item = &'a Recipient>,
        at: Time,
    ) -> Self {
        let delivery = |to: &Recipient| Some((to.id.clone(), Delivery::of(&notice, to)?));
        let deliveries = recipients.filter_map(delivery).collect();
        Self { episode, notice, at, ended_at: None, deliveries }
    }

    pub fn id(&self) -> NoticeId {
        NoticeId::of(&self.notice.subject, self.notice.category)
    }

    /// A daemon needs it in memory: its episode goes on, or a delivery is owed.
    pub fn is_live(&self) -> bool {
        self.is_open() || self.owed().next().is_some()
    }

    pub fn view(&self) -> NoticeView {
        let Notice { subject, category, title, body, tone, url, .. } = self.notice.clone();
        let deliveries = self.deliveries.iter().map(|(to, delivery)| DeliveryView {
            to: to.clone(),
            state: delivery.state,
            reason: delivery.reason.clone(),
            at: delivery.at,
        });
        let (id, deliveries) = (self.id(), deliveries.collect());
        let Self { episode, at, ended_at, .. } = *self;
        NoticeView {
            id,
            episode,
            category,
            title,
            body,
            tone,
            subject,
            url,
            at,
            ended_at,
            deliveries,
        }
    }

    pub(super) fn topic(&self) -> (Subject, Category) {
        (self.notice.subject.clone(), self.notice.category)
    }

    pub(super) fn is_open(&self) -> bool {
        self.notice.open && self.ended_at.is_none()
    }

    pub(super) fn owed(&self) -> impl Iterator<Item = &RecipientId> {
        use DeliveryState::{Held, Pending, Withdrawing};
        let all = self.deliveries.iter();
        all.filter(|(_, it)| matches!(it.state, Pending | Held | Withdrawing)).map(|(to, _)| to)
    }

    pub(super) fn is_decided_ask(&self) -> bool {
        self.notice.category == Category::Ask && self.ended_at.is_some()
    }
}

impl Delivery {
    /// `None` if the notice is none of the recipient's business.
    pub fn of(notice: &Notice, to: &Recipient) -> Option<Self> {
        let is_asked_for = to.events.contains(&notice.category);
        let is_wanted = match &notice.audience {
            Audience::All | Audience::Patient { .. } => is_asked_for,
            Audience::Client(client) => {
                let is_named = client.name.as_ref().map(|name| *name == to.id.0);
                is_named.unwrap_or(client.token == to.token).then_some(is_asked_for)?
            }
            Audience::Heartbeats => to.heartbeats.then_some(true)?,
            Audience::Test(tested) => (*tested == to.id).then_some(true)?,
        };
        Some(Self {
            state: if is_wanted { DeliveryState::Pending } else { DeliveryState::Skipped },
            reason: (!is_wanted).then(|| format!("it does not want `{}`", notice.category)),
            at: None,
            shown: false,
            message_id: None,
        })
    }

    pub fn set(&mut self, state: DeliveryState, reason: Option<&str>, at: Option<Time>) {
        (self.state, self.reason, self.at) = (state, reason.map(Into::into), at);
    }
}
