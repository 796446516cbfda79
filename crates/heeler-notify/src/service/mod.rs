//! The services that are reached over HTTP, a file for each.

mod discord;
pub mod expo;
mod ntfy;
mod slack;
mod webhook;

use heeler_core::notice::{NoticeView, Outcome, Push};

pub use discord::Discord;
pub use ntfy::Ntfy;
pub use slack::Slack;
pub use webhook::Webhook;

use crate::http::{Call, Reply, TIMEOUT};

/// What is left of a message's room goes to the title and the body.
const LONGEST_LINK: usize = 400;
/// A device that is off for longer is not told.
pub const TTL_SECONDS: u32 = 24 * 3600;

pub trait Service: Send + Sync {
    /// `None` if there is nothing to do.
    fn call(&self, push: &Push) -> Option<Call>;

    fn outcome(&self, _: &Push, reply: &Reply) -> Outcome {
        reply.outcome(None)
    }
}

pub async fn deliver(service: &dyn Service, push: &Push) -> Outcome {
    let Some(call) = service.call(push) else { return Outcome::Sent(None) };
    match call.send(TIMEOUT).await {
        Ok(reply) => service.outcome(push, &reply),
        Err(reason) => Outcome::retry(reason),
    }
}

/// The page that a notice opens, if it is one that needs no escaping in any service.
pub fn link(notice: &NoticeView) -> Option<&str> {
    let is_plain = |byte: u8| byte.is_ascii_graphic() && !br#"<>"\|`"#.contains(&byte);
    let is_web = |url: &&str| url.starts_with("https://") || url.starts_with("http://");
    let url = notice.url.as_deref().filter(is_web)?;
    (url.len() <= LONGEST_LINK && url.bytes().all(is_plain)).then_some(url)
}
