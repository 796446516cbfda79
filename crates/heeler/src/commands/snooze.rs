use clap::Args;
use heeler_core::notice::Hush;
use heeler_core::time::Millis;

use super::mute;
use crate::client::Client;
use crate::error::Result;
use crate::flags::duration;
use crate::ui::{Ui, now};

/// Hold back notices about something for a while; a problem that lasts is sent afterwards
#[derive(Args)]
#[command(after_help = "Examples:\n  heeler snooze 8hn2\n  heeler snooze 8hn2 30m")]
pub struct SnoozeArgs {
    /// The id of a run, session or notice, or a workspace's path with a slash in it
    subject: String,
    /// For how long, such as 30m or 2h
    #[arg(value_parser = duration, default_value = "1h")]
    time: Millis,
}

pub async fn cmd_snooze(ui: &Ui, client: &Client, args: SnoozeArgs) -> Result {
    let until = now() + args.time.into();
    mute::hush(ui, client, args.subject, Some(Hush::Snooze { until })).await
}
