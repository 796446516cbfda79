//! Web Push (RFC 8030), for browsers and installed web apps.

mod guard;
mod seal;
mod vapid;

use heeler_core::digest::Digest;
use heeler_core::notice::{Category, Manner, Outcome, Push, Subscription};
use jiff::Timestamp;
use reqwest::header::{AUTHORIZATION, CONTENT_ENCODING};
use reqwest::{Client, StatusCode};
use serde_json::json;

pub use guard::{Guard, Unfit};
pub use vapid::{Contact, VapidKey};

use crate::http::{TIMEOUT, exchange};
use crate::service::{TTL_SECONDS, link};
use crate::text::{as_is, fit};
use seal::Reader;

/// With the link and the tag, these stay under the 3,993 bytes that every service takes.
const TITLE_BYTES: usize = 250;
const BODY_BYTES: usize = 2500;

pub struct WebPush {
    pub key: VapidKey,
    pub contact: Option<Contact>,
    pub guard: Guard,
}

impl WebPush {
    /// Why nothing could ever be sent to it. A name that does not resolve now may do so later.
    pub async fn check(&self, subscription: &Subscription) -> Result<(), &'static str> {
        Reader::new(&subscription.keys)?.seal(b"")?;
        match self.guard.admit(&subscription.endpoint).await {
            Err(Unfit::Refused(why)) => Err(why),
            Ok(_) | Err(Unfit::Unresolved) => Ok(()),
        }
    }

    pub async fn deliver(&self, subscription: &Subscription, push: &Push) -> Outcome {
        self.send(subscription, push).await.unwrap_or_else(|unfit| match unfit {
            Unfit::Refused(why) => Outcome::Rejected(why.into()),
            Unfit::Unresolved => Outcome::retry("its name does not resolve"),
        })
    }

    async fn send(&self, subscription: &Subscription, push: &Push) -> Result<Outcome, Unfit> {
        let (url, builder) = self.guard.admit(&subscription.endpoint).await?;
        let body = Reader::new(&subscription.keys)?.seal(payload(push).as_bytes())?;
        let authorization = self.key.vouch(&url, self.contact.as_ref(), Timestamp::now())?;
        let urgency = match (push.manner, push.notice.category) {
            (Manner::Alerting, Category::Ask) => "high",
            (Manner::Alerting, _) => "normal",
            _ => "low",
        };
        let request = |client: &Client| {
            (client.post(url).body(body))
                .header(AUTHORIZATION, authorization)
                .header(CONTENT_ENCODING, "aes128gcm")
                .header("ttl", TTL_SECONDS)
                .header("urgency", urgency)
                .header("topic", topic(push))
        };
        Ok(match exchange(builder.timeout(TIMEOUT), request).await {
            Ok(reply) if reply.status == StatusCode::NOT_FOUND => Outcome::Dead(reply.reason(None)),
            Ok(reply) => reply.outcome(None),
            Err(reason) => Outcome::retry(reason),
        })
    }
}

/// Replaces a message that is still on its way. Some services decode it, so it is whole base64.
fn topic(push: &Push) -> String {
    format!("{:.32}", Digest::of_bytes(&push.collapse_id))
}

/// What the panel's service worker shows.
fn payload(Push { notice, manner, collapse_id, .. }: &Push) -> String {
    let payload = json!({
        "title": fit(&notice.title, TITLE_BYTES, as_is),
        "body": fit(&notice.body, BODY_BYTES, as_is),
        "tag": collapse_id,
        "url": link(notice).map_or_else(|| notice.subject.path(), Into::into),
        "silent": *manner != Manner::Alerting,
    });
    payload.to_string()
}
