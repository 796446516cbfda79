//! Discord's webhooks.

use heeler_core::notice::{Manner, NoticeView, Outcome, Push};
use reqwest::Method;
use serde::Deserialize;
use serde_json::json;

use super::{Service, link};
use crate::http::{Call, Endpoint, Reply, wait_of};
use crate::text::{fit, without_broadcasts};

/// With the link, these stay under a message's 2,000 characters.
const TITLE_BYTES: usize = 250;
const BODY_BYTES: usize = 1300;

const NO_PREVIEWS: u32 = 4;
const NO_ALERT: u32 = 4096;
const UNKNOWN_MESSAGE: u32 = 10008;

pub struct Discord {
    pub url: Endpoint,
}

#[derive(Default, Deserialize)]
struct Answer {
    id: Option<String>,
    code: Option<u32>,
    retry_after: Option<f64>,
}

impl Service for Discord {
    fn call(&self, push: &Push) -> Option<Call> {
        let earlier = push.earlier.as_deref().map(|id| self.url.below(&["messages", id]));
        let message = |flags: u32| {
            let content = content(&push.notice);
            json!({ "content": content, "allowed_mentions": { "parse": [] }, "flags": flags })
        };
        match (push.manner, earlier) {
            (Manner::Withdraw, earlier) => Some(Call::delete(earlier?, None)),
            // An edit alerts nobody, so only a silent push can be one.
            (Manner::Silent, Some(url)) => {
                Some(Call { method: Method::PATCH, ..Call::post(url, None, message(NO_PREVIEWS)) })
            }
            (manner, _) => {
                let mut url = self.url.clone();
                url.0.query_pairs_mut().append_pair("wait", "true");
                let silence = if manner == Manner::Silent { NO_ALERT } else { 0 };
                Some(Call::post(url, None, message(NO_PREVIEWS | silence)))
            }
        }
    }

    fn outcome(&self, push: &Push, reply: &Reply) -> Outcome {
        let answer: Answer = reply.json();
        match reply.status.as_u16() {
            200..300 => Outcome::Sent(answer.id),
            // A person has deleted it, and would not want it back.
            404 if answer.code == Some(UNKNOWN_MESSAGE) => Outcome::Sent(push.earlier.clone()),
            // Discord blocks an address that goes on calling.
            401 | 404 => Outcome::Dead(reply.reason(None)),
            429 => Outcome::Retry {
                after: answer.retry_after.and_then(wait_of).max(reply.retry_after),
                reason: reply.reason(None),
            },
            _ => reply.outcome(None),
        }
    }
}

fn content(notice: &NoticeView) -> String {
    let part = |text, bytes| fit(&without_broadcasts(text), bytes, without_markdown);
    let (title, body) = (part(&notice.title, TITLE_BYTES), part(&notice.body, BODY_BYTES));
    let mut content = format!("**{title}**\n{body}");
    content.extend(link(notice).map(|url| format!("\n<{url}>")));
    content
}

fn without_markdown(text: &str) -> String {
    let escaped = |it: char| r"\*_~`|#->[]<@".contains(it).then_some('\\').into_iter().chain([it]);
    text.chars().flat_map(escaped).collect()
}
