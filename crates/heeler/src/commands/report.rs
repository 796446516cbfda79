use std::path::PathBuf;

use clap::{Args, Subcommand};
use heeler_core::oversight::{News, Tiding};

use crate::client::Client;
use crate::error::{Result, cannot};
use crate::stdin;
use crate::ui::Ui;

/// Of a check's output. Its first error comes early.
const OUTPUT_BYTES: u64 = 1 << 20;

/// Tell heeler what another tool does, so that the same rules watch it
#[derive(Args)]
#[command(after_help = "Examples:\n  heeler report phase working --session nightly\n  \
                        heeler report check build --failed --output - < build.log")]
pub struct ReportArgs {
    /// Any name for the session that this is about [default: the workspace's name]
    #[arg(long, global = true, value_name = "NAME")]
    session: Option<String>,
    /// The workspace
    #[arg(long, global = true, value_name = "PATH", default_value = ".")]
    workspace: PathBuf,
    #[command(subcommand)]
    news: NewsArgs,
}

#[derive(Subcommand)]
enum NewsArgs {
    /// Something happened, such as a build or a reload
    #[command(after_help = "Example:\n  heeler report activity 'building the app'")]
    Activity {
        /// What, in a few words
        text: Option<String>,
    },
    /// The session is working, idle or blocked; only one that is working can be stuck
    #[command(after_help = "Example:\n  heeler report phase idle 'All 40 files are migrated'")]
    Phase {
        /// starting, working, idle, needs-input or waiting-permission
        phase: String,
        /// Its last message, or what it waits for
        message: Option<String>,
    },
    /// A build, test or lint passed or failed
    #[command(after_help = "Example:\n  heeler report check tests --passed")]
    #[command(group = clap::ArgGroup::new("result").required(true))]
    Check {
        /// The same each time that this check runs
        name: String,
        /// It passed
        #[arg(long, group = "result")]
        passed: bool,
        /// It failed
        #[arg(long, group = "result")]
        failed: bool,
        /// What it printed, or - to read that from standard input
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        output: Option<String>,
    },
    /// The session has ended
    #[command(after_help = "Example:\n  heeler report ended --error 'out of memory'")]
    Ended {
        /// Why it failed, if it did
        #[arg(long, value_name = "TEXT")]
        error: Option<String>,
    },
    /// The workspace is warming up
    #[command(after_help = "Example:\n  heeler report warming")]
    Warming,
    /// The workspace is stopping
    #[command(after_help = "Example:\n  heeler report stopping")]
    Stopping,
    /// A resource is now driven by the session that --session names, or else by a person
    #[command(after_help = "Example:\n  heeler report drives simulator --client phone")]
    Drives {
        /// Any name, such as that of a device, a browser or a dev server
        resource: String,
        /// The person's device or channel, which is told when another takes over
        #[arg(long, value_name = "NAME")]
        client: Option<String>,
    },
    /// Nobody drives a resource any longer
    #[command(after_help = "Example:\n  heeler report releases simulator")]
    Releases {
        /// Its name
        resource: String,
    },
}

pub async fn cmd_report(ui: &Ui, client: &Client, args: ReportArgs) -> Result {
    let missing = cannot(format!("find {}", args.workspace.display()), "give another --workspace");
    let workspace = args.workspace.canonicalize().map_err(missing)?;
    // Only this process knows the secrets of its environment.
    let mask = |text: Option<String>| text.map(|text| ui.mask(&text));
    let news = match args.news {
        NewsArgs::Activity { text } => News::Activity { text: mask(text) },
        NewsArgs::Phase { phase, message } => News::Phase { phase, message: mask(message) },
        NewsArgs::Check { name, passed, output, .. } => {
            let output = match output.unwrap_or_default() {
                dash if dash == "-" => piped()?,
                given => given,
            };
            News::Check { name: ui.mask(&name), passed, output: ui.mask(&output) }
        }
        NewsArgs::Ended { error } => News::Ended { error: mask(error) },
        NewsArgs::Warming => News::Warming,
        NewsArgs::Stopping => News::Stopping,
        NewsArgs::Drives { resource, client } => News::Drives { resource, client },
        NewsArgs::Releases { resource } => News::Releases { resource },
    };
    client.call(&Tiding { workspace, session: args.session, news }).await?;
    ui.output(&(), String::new)
}

fn piped() -> Result<String> {
    let bytes = stdin::head(OUTPUT_BYTES).map_err(cannot("read the output", "pipe it in"))?;
    Ok(String::from_utf8_lossy(&bytes).into())
}
