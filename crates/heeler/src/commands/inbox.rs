use clap::Args;
use heeler_core::api::ListNotices;
use heeler_core::notice::{DeliveryState, DeliveryView, NoticeView};

use crate::client::Client;
use crate::error::Result;
use crate::ui::{Ui, ago, clock};

/// List notices, newest first, each with where it went or why not
#[derive(Args)]
#[command(after_help = "Examples:\n  heeler inbox\n  heeler inbox --limit 5 --json")]
pub struct InboxArgs {
    /// Show at most this many [default: 20, or 200 with --json]
    #[arg(long, value_name = "N")]
    limit: Option<u32>,
}

const ON_SCREEN: u32 = 20;

pub async fn cmd_inbox(ui: &Ui, client: &Client, args: InboxArgs) -> Result {
    let limit = args.limit.or((!ui.json).then_some(ON_SCREEN));
    let notices = client.insist(&ListNotices { limit }).await?;
    if notices.is_empty() && !ui.json {
        return ui.note("No notices.");
    }
    ui.output(&notices, || {
        ui.look().spell(&ui.mask(&notices.iter().map(describe).collect::<Vec<_>>().join("\n")))
    })
}

fn describe(notice: &NoticeView) -> String {
    let NoticeView { id, category, title, subject, .. } = notice;
    let over = if notice.ended_at.is_some() { " · over" } else { "" };
    let mut lines = vec![format!("{category} · {subject} · {}{over}", ago(notice.at))];
    lines.extend(notice.body.lines().map(String::from).chain(notice.url.clone()));
    lines.extend(notice.deliveries.iter().map(fate));
    if notice.deliveries.is_empty() {
        lines.push("» not sent: there was no channel or device for it".into());
    }
    format!("{id}  {title}\n  {}\n", lines.join("\n  "))
}

fn fate(DeliveryView { to, state, reason, at }: &DeliveryView) -> String {
    let when = at.map(|at| match state {
        DeliveryState::Sent | DeliveryState::Withdrawn => format!(" at {}", clock(at)),
        _ => format!(" until {}", clock(at)),
    });
    let why = reason.as_ref().map(|reason| format!(" ({reason})"));
    format!("» {to}: {state}{}{}", when.unwrap_or_default(), why.unwrap_or_default())
}
