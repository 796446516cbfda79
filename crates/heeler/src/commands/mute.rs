use clap::Args;
use heeler_core::api::{HushSubject, HushView, ListHushes};
use heeler_core::notice::Hush;

use crate::client::Client;
use crate::error::{Result, cannot};
use crate::ui::{Ui, clock};

/// Send no more notices about something; they still reach the inbox
#[derive(Args)]
#[command(after_help = "Examples:\n  heeler mute 8hn2\n  heeler mute ./ --off\n  heeler mute")]
pub struct MuteArgs {
    /// The id of a run, session or notice, or a workspace's path with a slash in it [default: list
    /// what is muted or snoozed]
    subject: Option<String>,
    /// End its mute or snooze
    #[arg(long, requires = "subject")]
    off: bool,
}

pub async fn cmd_mute(ui: &Ui, client: &Client, args: MuteArgs) -> Result {
    if let Some(subject) = args.subject {
        return hush(ui, client, subject, (!args.off).then_some(Hush::Mute)).await;
    }
    let hushes = client.insist(&ListHushes {}).await?;
    ui.list(&hushes, "Nothing is muted or snoozed.", ["SUBJECT", "STATE"], |view| {
        [view.subject.to_string(), state(view)]
    })
}

pub async fn hush(ui: &Ui, client: &Client, mut id: String, hush: Option<Hush>) -> Result {
    if id.contains('/') {
        let missing = cannot(format!("find {id}"), "give the path of a workspace");
        id = std::fs::canonicalize(&id).map_err(missing)?.to_string_lossy().into();
    }
    let view = client.call(&HushSubject { id, hush }).await?;
    ui.done(&view, &format!("Notices about {} are {}", view.subject, state(&view)))
}

fn state(view: &HushView) -> String {
    match view.hush {
        Some(Hush::Mute) => "muted".into(),
        Some(Hush::Snooze { until }) => format!("snoozed until {}", clock(until)),
        None => "sent again".into(),
    }
}
