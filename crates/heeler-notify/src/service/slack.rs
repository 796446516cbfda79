//! Slack's incoming webhooks, which can neither replace nor withdraw a message.

use heeler_core::notice::{Outcome, Push};
use serde_json::json;

use super::{Service, link};
use crate::http::{Call, Endpoint, Reply};
use crate::text::{fit, without_broadcasts, without_markup};

/// With the link, a message stays under the 4,000 characters at which Slack may split it.
const TEXT_BYTES: usize = 3000;
const GONE: [&str; 7] = [
    "no_service",
    "no_active_hooks",
    "invalid_token",
    "channel_not_found",
    "channel_is_archived",
    "action_prohibited",
    "team_disabled",
];

pub struct Slack {
    pub url: Endpoint,
}

impl Service for Slack {
    fn call(&self, Push { notice, .. }: &Push) -> Option<Call> {
        let text = without_broadcasts(&format!("{}\n{}", notice.title, notice.body));
        let mut text = fit(text.trim_end(), TEXT_BYTES, without_markup);
        text.extend(link(notice).map(|url| format!("\n<{}>", without_markup(url))));
        // Unfurling would have Slack fetch any URL that an agent wrote.
        let message = json!({
            "text": text,
            "mrkdwn": false,
            "parse": "none",
            "unfurl_links": false,
            "unfurl_media": false,
        });
        Some(Call::post(self.url.clone(), None, message))
    }

    fn outcome(&self, _: &Push, reply: &Reply) -> Outcome {
        match str::from_utf8(&reply.body).ok().map(str::trim) {
            Some(code) if GONE.contains(&code) => Outcome::Dead(reply.reason(Some(code))),
            code => reply.outcome(code),
        }
    }
}
