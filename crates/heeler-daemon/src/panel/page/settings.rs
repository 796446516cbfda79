//! Which notices this device is pushed.

use heeler_core::authority::Authority;
use heeler_core::notice::{Category, RecipientView, ShowSubscription, TestChannel, Unsubscribe};
use heeler_core::refusal::Refusal;
use maud::{Markup, html};
use serde_json::json;

use crate::panel::sheet::Sheet;
use crate::panel::widget::Action;

/// A browser must show every push, so the silent `started` is not offered.
const CATEGORIES: [(Category, &str); 8] = [
    (Category::Ask, "An agent needs a decision"),
    (Category::Failed, "A run or a session failed"),
    (Category::Stuck, "An agent is stuck"),
    (Category::Looping, "An agent goes in circles"),
    (Category::Budget, "A cap or a quota is nearly spent"),
    (Category::Machine, "Disk or memory is short"),
    (Category::Control, "Another takes over what this device controls"),
    (Category::Finished, "Work has finished"),
];

pub async fn draw(sheet: &Sheet) -> Result<Markup, Refusal> {
    let device = sheet.call(ShowSubscription {}).await?;
    Ok(html! {
        header {
            .title {
                h1 { "Notices on this device" }
                @if device.is_some() { span.state data-state="Finished" { "On" } } @else { span.state data-state { "Off" } }
            }
            @if let Some(device) = &device {
                .actions {
                    @if sheet.offers(Authority::Manage) {
                        (Action::new("Send a test", &TestChannel { name: device.name.to_string() }))
                    }
                    (Action::new("Turn off", &Unsubscribe {}))
                }
            }
        }
        (choices(device.as_ref()))
    })
}

/// The script adds the browser's subscription, which only it can get.
fn choices(device: Option<&RecipientView>) -> Markup {
    let stuck = json!(device.and_then(|it| it.stuck_minutes));
    let quiet = json!(device.and_then(|it| it.quiet_hours.as_ref()));
    html! {
        form.box #notices method="post" {
            fieldset {
                legend { "Tell me when" }
                @for (category, words) in CATEGORIES {
                    @let is_wanted = device.is_none_or(|it| it.events.contains(&category));
                    label { input type="checkbox" name="events" value=(category) checked[is_wanted]; " " (words) }
                }
            }
            .action {
                label { "Minutes until stuck" input type="number" name="stuck" min="1" max="240" value=[stuck.as_u64()]; }
                label { "Quiet from" input type="time" name="start" value=[quiet["start"].as_str()]; }
                label { "Quiet until" input type="time" name="end" value=[quiet["end"].as_str()]; }
            }
            button.primary { @if device.is_some() { "Save" } @else { "Turn on" } }
        }
    }
}
