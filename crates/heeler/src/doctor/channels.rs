//! Each channel and device, judged by its last delivery. Nothing is sent.

use heeler_core::api::ListNotices;
use heeler_core::notice::{DeliveryState, DeliveryView, ListChannels, NoticeView, RecipientId};

use super::{Check, State};
use crate::client::Client;

/// None without a daemon, whose own check says why there is none.
pub async fn check(client: &Client) -> Vec<Check> {
    let recipients = client.call_if_there(&ListChannels {}).await;
    let notices = client.call_if_there(&ListNotices { limit: None }).await;
    match recipients.and_then(|recipients| Ok(recipients.zip(notices?))) {
        Ok(None) => Vec::new(),
        Ok(Some((recipients, _))) if recipients.is_empty() => {
            let check = State::Off.of("channels", "none, so notices reach only `heeler inbox`");
            vec![check.fix("`heeler channel add` or `heeler pair` adds one")]
        }
        Ok(Some((all, notices))) => all.iter().map(|it| channel(&it.name, &notices)).collect(),
        Err(refusal) => vec![Check::failed("channels", &refusal)],
    }
}

fn channel(to: &RecipientId, newest_first: &[NoticeView]) -> Check {
    let (name, test) = (format!("channel {to}"), format!("`heeler channel test {to}`"));
    let deliveries = newest_first.iter().flat_map(|notice| &notice.deliveries);
    match deliveries.filter(|delivery| delivery.to == *to).find_map(outcome) {
        Some(Ok(())) => State::Ok.of(name, "its last notice arrived"),
        Some(Err(why)) => State::Warning
            .of(name, format!("its last notice did not arrive: {why}"))
            .fix(format!("correct its address, and try it with {test}")),
        None => State::Ok.of(name, "it has had no notice lately").fix(format!("{test} tries it")),
    }
}

/// `None` if it has not been tried.
fn outcome(delivery: &DeliveryView) -> Option<Result<(), &str>> {
    match delivery.state {
        DeliveryState::Sent | DeliveryState::Withdrawing | DeliveryState::Withdrawn => Some(Ok(())),
        DeliveryState::Failed | DeliveryState::Pending => delivery.reason.as_deref().map(Err),
        DeliveryState::Held | DeliveryState::Skipped => None,
    }
}
