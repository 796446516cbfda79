use clap::Args;
use futures_util::TryStreamExt;
use heeler_core::api::{RunLog, RunTail, SessionLog, WatchRun};
use heeler_core::refusal::{Code, Refusal};
use heeler_core::run::Line;
use heeler_core::session::Status;

use crate::client::{Client, Subject};
use crate::error::Result;
use crate::follow::{self, Role};
use crate::ui::{self, Ui};

/// Print a run's log, or the transcript of a request or a session
#[derive(Args)]
#[command(after_help = "Examples:\n  heeler logs 7k2m --follow\n  heeler logs 7k2m0c4hd8-3")]
pub struct LogsArgs {
    /// A run, a request or a session, by its id or the start of it
    id: String,
    /// Keep printing until it ends
    #[arg(long, short, conflicts_with = "json")]
    follow: bool,
    /// Only the last N lines so far
    #[arg(long, short = 'n', value_name = "N")]
    lines: Option<usize>,
}

pub async fn cmd_logs(ui: &Ui, client: &Client, args: LogsArgs) -> Result {
    match client.subject(&args.id, false).await {
        Ok(Subject::Run(run)) => run_log(ui, client, run.id.to_string(), args).await,
        Ok(Subject::Session(session)) if args.follow && session.status == Status::Running => {
            let lines = args.lines.unwrap_or(u32::MAX as usize);
            follow::attach(ui, client, session.id, Some(lines), Role::Reader).await
        }
        // A request that needed no conversation has a transcript all the same.
        Ok(Subject::Session(_)) | Err(Refusal { code: Code::WrongState, .. }) => {
            let log = client.insist(&SessionLog { id: args.id, lines: args.lines }).await?;
            ui.output(&log, || log.clone())
        }
        Err(refusal) => Err(refusal.into()),
    }
}

async fn run_log(ui: &Ui, client: &Client, id: String, args: LogsArgs) -> Result {
    let log = match args.lines.filter(|_| !args.follow) {
        Some(lines) => client.insist(&RunTail { id: id.clone(), lines }).await?,
        None => client.insist(&RunLog { id: id.clone() }).await?,
    };
    let newest = &log[args.lines.map_or(0, |lines| log.len().saturating_sub(lines))..];
    let masked = |line: &Line| Line { text: ui.mask(&line.text), ..line.clone() };
    ui.output(&newest.iter().map(masked).collect::<Vec<_>>(), || log_text(ui, newest))?;
    if args.follow {
        let mut updates = client.watch(WatchRun { id, since: Some(log.len()) });
        while let Some(update) = updates.try_next().await? {
            ui.print(&log_text(ui, &update.lines))?;
        }
    }
    Ok(())
}

fn log_text(ui: &Ui, lines: &[Line]) -> String {
    lines
        .iter()
        .map(|line| format!("{}  {}\n", ui::clock(line.at), ui.mask(&ui::line_text(line))))
        .collect()
}
