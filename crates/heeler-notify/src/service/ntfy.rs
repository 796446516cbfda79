//! ntfy. Text goes in the JSON body, never in a header. Replacing and withdrawing need server 2.16.

use heeler_core::card::Tone;
use heeler_core::notice::{Category, Manner, Push};
use serde_json::json;

use super::{Service, link};
use crate::http::{Call, Endpoint, Token};
use crate::text::{as_is, fit};

/// A whole message over 4,096 bytes is cut on its way to a phone, or becomes an attachment.
const TITLE_BYTES: usize = 250;
const BODY_BYTES: usize = 3000;

pub struct Ntfy {
    server: Endpoint,
    topic: String,
    token: Option<Token>,
}

impl Ntfy {
    /// From the topic's URL.
    pub fn new(mut url: Endpoint, token: Option<Token>) -> Result<Self, &'static str> {
        let path = url.0.path().trim_end_matches('/').to_owned();
        let (root, topic) = path.rsplit_once('/').unwrap_or_default();
        let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"-_".contains(&byte);
        if !(1..=64).contains(&topic.len()) || !topic.bytes().all(is_allowed) {
            return Err("an ntfy URL ends with its topic: up to 64 letters, digits, - and _");
        }
        url.0.set_path(&format!("{root}/"));
        Ok(Self { server: url, topic: topic.into(), token })
    }
}

impl Service for Ntfy {
    fn call(&self, Push { manner, notice, collapse_id, .. }: &Push) -> Option<Call> {
        let priority = match (manner, notice.category) {
            (Manner::Withdraw, _) => {
                let url = self.server.below(&[&self.topic, collapse_id]);
                return Some(Call::delete(url, self.token.clone()));
            }
            (Manner::Silent, _) => 2,
            (Manner::Alerting, Category::Ask) => 4,
            (Manner::Alerting, _) => 3,
        };
        // An empty message would be shown as "triggered".
        let body = if notice.body.trim().is_empty() { &notice.title } else { &notice.body };
        let mut message = json!({
            "topic": self.topic,
            "sequence_id": collapse_id,
            "title": fit(&notice.title, TITLE_BYTES, as_is),
            "message": fit(body, BODY_BYTES, as_is),
            "priority": priority,
            "tags": emoji(notice.tone),
        });
        if let Some(url) = link(notice) {
            message["click"] = url.into();
        }
        Some(Call::post(self.server.clone(), self.token.clone(), message))
    }
}

fn emoji(tone: Tone) -> &'static [&'static str] {
    match tone {
        Tone::Info => &[],
        Tone::Success => &["white_check_mark"],
        Tone::Warning => &["warning"],
        Tone::Error => &["x"],
    }
}
