//! Expo's push service, for phones. A ticket says that Expo has a message, and a later receipt
//! whether Apple or Google took it.

use std::collections::BTreeMap;

use heeler_core::digest::Digest;
use heeler_core::notice::{Address, Manner, Outcome, Push, Recipient};
use serde::Deserialize;
use serde_json::json;

use super::{Service, TTL_SECONDS, link};
use crate::http::{Call, Endpoint, Reply, TIMEOUT, Token};
use crate::text::{as_is, fit};

/// With the link, the subject and the token, these stay under a message's 4,096 bytes.
const TITLE_BYTES: usize = 250;
const BODY_BYTES: usize = 1500;
const LONGEST_SUBJECT: usize = 1000;
const LONGEST_TOKEN: usize = 200;

#[derive(Clone)]
pub struct Expo {
    server: Endpoint,
    /// For a project that has turned on push security.
    access: Option<Token>,
}

#[derive(Default, Deserialize)]
struct Answer<T> {
    data: Option<T>,
    #[serde(default)]
    errors: Vec<Fault>,
}

#[derive(Deserialize)]
struct Fault {
    code: String,
}

/// A ticket or a receipt. Its `message` is not read, as that repeats the push token.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Slip {
    status: Status,
    id: Option<String>,
    details: Details,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Status {
    Ok,
    #[default]
    Error,
}

#[derive(Default, Deserialize)]
struct Details {
    error: Option<String>,
}

/// The device that a push token names, wanting every notice.
pub fn device(token: &str) -> Result<Recipient, &'static str> {
    let opened = ["ExponentPushToken[", "ExpoPushToken["].map(|start| token.strip_prefix(start));
    let inner = opened.into_iter().flatten().next().and_then(|rest| rest.strip_suffix(']'));
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"-_+/=.".contains(&byte);
    inner
        .filter(|it| (1..=LONGEST_TOKEN).contains(&it.len()) && it.bytes().all(is_allowed))
        .ok_or("the token is no Expo push token, such as ExponentPushToken[…]")?;
    Ok(Recipient::new(
        format!("phone.{:.10}", Digest::of_bytes(token)),
        Address::Expo(token.into()),
    ))
}

impl Expo {
    /// Without a server, it is Expo's own.
    pub fn new(server: Option<Endpoint>, access: Option<Token>) -> Self {
        let own = || Endpoint("https://exp.host".parse().expect("it is a URL"));
        Self { server: server.unwrap_or_else(own), access }
    }

    /// `Outcome::Sent` holds the ticket's id.
    pub async fn deliver(&self, push: &Push) -> Outcome {
        super::deliver(self, push).await
    }

    /// `None` if there is no receipt yet, or it cannot be fetched.
    pub async fn receipt(&self, ticket: &str) -> Option<Outcome> {
        let call = self.post("getReceipts", json!({ "ids": [ticket] }));
        let reply = call.send(TIMEOUT).await.ok()?;
        let receipt = reply.json::<Answer<BTreeMap<String, Slip>>>().data?.remove(ticket)?;
        Some(receipt.outcome())
    }

    fn post(&self, route: &str, body: serde_json::Value) -> Call {
        Call::post(
            self.server.below(&["--", "api", "v2", "push", route]),
            self.access.clone(),
            body,
        )
    }
}

impl Service for Expo {
    fn call(&self, Push { to, manner, notice, collapse_id, .. }: &Push) -> Option<Call> {
        let Address::Expo(token) = &to.address else { return None };
        let subject = json!(notice.subject);
        let mut message = json!({
            "to": token,
            "title": fit(&notice.title, TITLE_BYTES, as_is),
            "body": fit(&notice.body, BODY_BYTES, as_is),
            "data": {
                "id": notice.id,
                "category": notice.category,
                "subject": (subject.to_string().len() <= LONGEST_SUBJECT).then_some(&subject),
                "url": link(notice),
            },
            // iOS replaces a shown message by the first, and Android by the second.
            "collapseId": collapse_id,
            "tag": collapse_id,
            "ttl": TTL_SECONDS,
        });
        if *manner == Manner::Alerting {
            (message["priority"], message["sound"]) = ("high".into(), "default".into());
        } else {
            (message["priority"], message["interruptionLevel"]) =
                ("normal".into(), "passive".into());
        }
        Some(self.post("send", json!([message])))
    }

    fn outcome(&self, _: &Push, reply: &Reply) -> Outcome {
        let Answer::<Vec<Slip>> { data, errors } = reply.json();
        let code = errors.first().map(|fault| &*fault.code);
        match (data.and_then(|mut tickets| tickets.pop()), reply.outcome(code)) {
            (Some(ticket), Outcome::Sent(_)) => ticket.outcome(),
            (None, Outcome::Sent(_)) => Outcome::retry("Expo gave no ticket"),
            // Only a ticket or a receipt can say that a device is gone.
            (_, Outcome::Dead(reason)) => Outcome::Rejected(reason),
            (_, failure) => failure,
        }
    }
}

impl Slip {
    fn outcome(self) -> Outcome {
        match (self.status, self.details.error.as_deref()) {
            (Status::Ok, _) => Outcome::Sent(self.id),
            (_, Some("DeviceNotRegistered")) => {
                Outcome::Dead("the device is no longer registered".into())
            }
            (_, Some("MessageRateExceeded")) => Outcome::retry("the device gets too many pushes"),
            (_, Some("InvalidCredentials" | "MismatchSenderId")) => {
                Outcome::Rejected("the app's push credentials are wrong".into())
            }
            (_, Some("MessageTooBig")) => Outcome::Rejected("it is too large for Expo".into()),
            _ => Outcome::Rejected("Expo refused it".into()),
        }
    }
}
