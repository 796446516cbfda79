use std::path::PathBuf;

use clap::Args;
use heeler_core::api::{Limits, ResumeRun, ResumeSession, WatchRun};
use heeler_core::id::{RunId, SessionId};
use heeler_core::refusal::Code;
use tokio::signal::unix::SignalKind;

use crate::client::{Client, Subject};
use crate::error::{Result, cannot};
use crate::flags::{LimitFlags, PresenceFlags};
use crate::follow::{self, Follow, OnCtrlC};
use crate::ui::Ui;

/// Go on with a run, or with a session that has ended
///
/// A run is replayed, so only changed, failed and unfinished requests are paid for. Waits and exits
/// as `heeler run` does.
#[derive(Args)]
#[command(
    after_help = "Examples:\n  heeler resume 7k2m --script review.js --max-cost 10\n  heeler resume 9xq4 \"Now add tests\""
)]
pub struct ResumeArgs {
    /// A run or a session, by its id or the start of it
    id: String,
    /// For a session: its next prompt
    text: Option<String>,
    /// Replay the run against this edited script
    #[arg(long, value_name = "FILE")]
    script: Option<PathBuf>,
    #[command(flatten)]
    presence: PresenceFlags,
    #[command(flatten)]
    limits: LimitFlags,
}

pub async fn cmd_resume(ui: &Ui, client: &Client, args: ResumeArgs) -> Result {
    match client.subject(&args.id, false).await? {
        Subject::Run(run) => resume_run(ui, client, run.id, args).await,
        Subject::Session(session) => resume_session(ui, client, session.id, args).await,
    }
}

async fn resume_run(ui: &Ui, client: &Client, id: RunId, args: ResumeArgs) -> Result {
    if args.text.is_some() {
        let refusal = Code::BadInput.because(format!("{id} is a run, which takes no text"));
        return Err(refusal.hint("give an edited script with --script FILE").into());
    }
    let script = args.script.map(std::path::absolute).transpose();
    let resume = ResumeRun {
        id: id.to_string(),
        script: script.map_err(cannot("find the script", "give its full path"))?,
        limits: args.limits.into(),
        unattended: args.presence.unattended,
        tied: args.presence.tied(),
        place: client.place()?,
    };
    let ctrl_c = follow::catch(SignalKind::interrupt());
    let resumed = client.insist(&resume).await?;
    follow::announce(ui, &resumed.run)?;
    if args.presence.detach {
        return follow::detach(ui, &resumed.run);
    }
    let watch = WatchRun { id: resume.id, since: Some(resumed.next - resumed.lines.len()) };
    Follow::new(ui, client).until_rest(watch, ctrl_c, OnCtrlC::Pause).await
}

async fn resume_session(ui: &Ui, client: &Client, id: SessionId, args: ResumeArgs) -> Result {
    let limited = Limits::from(args.limits) != Limits::default();
    if limited || args.script.is_some() || args.presence.unattended {
        let refusal = Code::BadInput.because(format!("{id} is a session, which takes only a text"));
        return Err(refusal.hint("leave out --script, --unattended and the limits").into());
    }
    let environment = Some(client.environment());
    let session =
        client.call(&ResumeSession { id: id.to_string(), text: args.text, environment }).await?;
    ui.done(&session, &format!("Resumed; step in with `heeler attach {id}`"))
}
