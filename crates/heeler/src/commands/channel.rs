use clap::{Args, Subcommand};
use heeler_core::notice::{
    AddChannel, Category, ChannelEntry, ChannelKind, ListChannels, QuietHours, RecipientView,
    RemoveChannel, StuckMinutes, TestChannel,
};
use heeler_core::refusal::Code;

use crate::client::Client;
use crate::error::Result;
use crate::flags::one_of;
use crate::ui::Ui;

/// Choose where notices are sent
#[derive(Args)]
#[command(
    after_help = "Examples:\n  heeler channel\n  heeler channel add ntfy https://ntfy.sh/TOPIC"
)]
pub struct ChannelArgs {
    #[command(subcommand)]
    command: Option<ChannelCommand>,
}

#[derive(Subcommand)]
enum ChannelCommand {
    /// Add a channel to config, and send it a test
    #[command(after_help = "Examples:\n  heeler channel add ntfy https://ntfy.sh/TOPIC\n  \
        heeler channel add slack https://hooks.slack.com/services/... --events ask,failed")]
    Add(AddArgs),
    /// List channels and devices
    #[command(after_help = "Example:\n  heeler channel list")]
    List,
    /// Send a test, and tell how it went
    #[command(after_help = "Example:\n  heeler channel test ntfy")]
    Test {
        /// The name of a channel or a device
        name: String,
    },
    /// Remove a channel or a device
    #[command(after_help = "Example:\n  heeler channel remove desktop")]
    Remove {
        /// The name of a channel or a device
        name: String,
    },
}

#[derive(Args)]
struct AddArgs {
    /// The service
    #[arg(value_parser = one_of::<ChannelKind>(&["desktop", "ntfy", "slack", "discord", "webhook"]))]
    kind: ChannelKind,
    /// The webhook's URL, or the ntfy topic's
    url: Option<String>,
    /// The name that config and the inbox use [default: the kind]
    #[arg(long)]
    name: Option<String>,
    /// A bearer token, for ntfy or a webhook
    #[arg(long)]
    token: Option<String>,
    /// Send only these categories, such as ask,failed,stuck
    #[arg(long, value_name = "CATEGORIES", value_delimiter = ',', value_parser = category)]
    events: Option<Vec<Category>>,
    /// Count an agent as stuck after this many minutes, from 1 to 240
    #[arg(long, value_name = "MINUTES", value_parser = minutes)]
    stuck_minutes: Option<StuckMinutes>,
    /// Send nothing in these hours: 22:00-07:00 here, or "22:00-07:00 Europe/Oslo"
    #[arg(long, value_name = "HOURS", value_parser = quiet_hours)]
    quiet_hours: Option<QuietHours>,
    /// Also send each run's progress, as one message that is updated
    #[arg(long)]
    heartbeats: bool,
}

pub async fn cmd_channel(ui: &Ui, client: &Client, args: ChannelArgs) -> Result {
    match args.command.unwrap_or(ChannelCommand::List) {
        ChannelCommand::Add(args) => {
            let name = client.call(&AddChannel::from(args)).await?.name;
            ui.note(&format!("Added {name} to {}", client.home().config_file().display()))?;
            test(ui, client, name.0).await
        }
        ChannelCommand::List => {
            let recipients = client.insist(&ListChannels {}).await?;
            let empty = "No channels. `heeler channel add` adds one.";
            ui.list(&recipients, empty, ["NAME", "KIND", "EVENTS"], row)
        }
        ChannelCommand::Test { name } => test(ui, client, name).await,
        ChannelCommand::Remove { name } => {
            ui.done(&client.call(&RemoveChannel { name }).await?, "Removed")
        }
    }
}

async fn test(ui: &Ui, client: &Client, name: String) -> Result {
    let delivery = client.call(&TestChannel { name }).await?;
    let to = &delivery.to;
    let Some(reason) = &delivery.reason else {
        return ui.output(&delivery, || format!("Sent a test to {to}"));
    };
    Err(Code::Unavailable
        .because(format!("the test did not reach {to}: {reason}"))
        .hint(format!(
            "`heeler channel test {to}` tries again; `heeler channel remove {to}` drops it"
        ))
        .into())
}

fn row(recipient: &RecipientView) -> [String; 3] {
    let events: Vec<_> = recipient.events.iter().map(Category::to_string).collect();
    let kind = recipient.kind.map_or("device".into(), |kind| kind.to_string());
    [recipient.name.to_string(), kind, events.join(",")]
}

impl From<AddArgs> for AddChannel {
    fn from(args: AddArgs) -> Self {
        let channel = ChannelEntry {
            kind: args.kind,
            url: args.url,
            token: args.token,
            events: args.events.map(|events| events.into_iter().collect()),
            stuck_minutes: args.stuck_minutes,
            quiet_hours: args.quiet_hours,
            heartbeats: args.heartbeats.then_some(true),
        };
        Self { name: args.name, channel }
    }
}

fn category(text: &str) -> serde_json::Result<Category> {
    serde_json::from_value(text.trim().to_lowercase().into())
}

fn minutes(text: &str) -> std::result::Result<StuckMinutes, String> {
    text.parse::<i64>().map_err(|_| "give a whole number of minutes")?.try_into()
}

fn quiet_hours(text: &str) -> std::result::Result<QuietHours, String> {
    let here = jiff::tz::TimeZone::system();
    let (hours, zone) = (text.split_once(' ').or(here.iana_name().map(|zone| (text, zone))))
        .ok_or("add a time zone, as in \"22:00-07:00 Europe/Oslo\"")?;
    let (start, end) = hours.split_once('-').ok_or("give a start and an end, as in 22:00-07:00")?;
    QuietHours::new(start, end, zone.trim())
}
