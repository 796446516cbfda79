//! The commands, a file for each.

mod answer;
mod apply;
mod approve;
mod asks;
mod attach;
mod audit;
mod away;
mod backup;
mod cancel;
mod channel;
mod check;
mod completions;
mod daemon;
mod demo;
mod deny;
mod devices;
mod diff;
mod discard;
mod doctor;
mod export;
mod gc;
mod handover;
mod inbox;
mod interrupt;
mod logs;
mod ls;
mod man;
mod mcp;
mod mute;
mod new;
mod open;
mod openapi;
mod overview;
mod pair;
mod pause;
mod rename;
mod replay;
mod report;
mod restore;
mod resume;
mod retry;
mod rules;
mod run;
mod runner;
mod runners;
mod runs;
mod send;
mod service;
mod show;
mod skip;
mod snooze;
mod start;
mod stop;
mod token;
mod top;
mod trust;
mod wait;
mod watch;
mod work;
mod workflows;

use clap::{Parser, Subcommand};
use heeler_home::Home;

use crate::client::Client;
use crate::error::{Result, cannot};
use crate::ui::Ui;

/// Run many coding agents from workflow scripts, and lose none of their work
///
/// Without a command, it shows what needs you and what to do next.
#[derive(Parser)]
#[command(name = "heeler", version, max_term_width = 100)]
#[command(
    after_help = "Examples:\n  heeler demo\n  heeler doctor\n  heeler run review.js --agent codex"
)]
pub struct Cli {
    /// Print one JSON value on standard output, and nothing else
    #[arg(long, global = true, display_order = 100)]
    pub json: bool,
    #[command(subcommand)]
    command: Option<Command>,
}

impl Cli {
    pub fn run(self, ui: &Ui) -> Result {
        match self.command {
            Some(command) => command.run(ui),
            None => as_client(ui, (), overview::cmd_overview),
        }
    }
}

#[derive(Subcommand)]
pub enum Command {
    Demo(demo::DemoArgs),
    Doctor(doctor::DoctorArgs),
    Run(run::RunArgs),
    Runs(runs::RunsArgs),
    Show(show::ShowArgs),
    Wait(wait::WaitArgs),
    Pause(pause::PauseArgs),
    Resume(resume::ResumeArgs),
    Cancel(cancel::CancelArgs),
    Diff(diff::DiffArgs),
    Apply(apply::ApplyArgs),
    Discard(discard::DiscardArgs),
    Logs(logs::LogsArgs),
    Skip(skip::SkipArgs),
    Retry(retry::RetryArgs),
    Workflows(workflows::WorkflowsArgs),
    New(new::NewArgs),
    Check(check::CheckArgs),
    Start(start::StartArgs),
    Ls(ls::LsArgs),
    Attach(attach::AttachArgs),
    Send(send::SendArgs),
    Interrupt(interrupt::InterruptArgs),
    Stop(stop::StopArgs),
    Rename(rename::RenameArgs),
    Handover(handover::HandoverArgs),
    Asks(asks::AsksArgs),
    Approve(approve::ApproveArgs),
    Deny(deny::DenyArgs),
    Answer(answer::AnswerArgs),
    Rules(rules::RulesArgs),
    Channel(channel::ChannelArgs),
    Top(top::TopArgs),
    Open(open::OpenArgs),
    Pair(pair::PairArgs),
    Devices(devices::DevicesArgs),
    Inbox(inbox::InboxArgs),
    Snooze(snooze::SnoozeArgs),
    Mute(mute::MuteArgs),
    Report(report::ReportArgs),
    Replay(replay::ReplayArgs),
    Watch(watch::WatchArgs),
    Away(away::AwayArgs),
    Work(work::WorkArgs),
    Token(token::TokenArgs),
    Audit(audit::AuditArgs),
    Trust(trust::TrustArgs),
    Gc(gc::GcArgs),
    Export(export::ExportArgs),
    Backup(backup::BackupArgs),
    Restore(restore::RestoreArgs),
    Mcp(mcp::McpArgs),
    Openapi(openapi::OpenapiArgs),
    Runner(runner::RunnerArgs),
    Runners(runners::RunnersArgs),
    Daemon(daemon::DaemonArgs),
    Service(service::ServiceArgs),
    Completions(completions::CompletionsArgs),
    Man(man::ManArgs),
    #[command(hide = true)]
    ScriptedAgent(demo::AgentArgs),
}

impl Command {
    fn run(self, ui: &Ui) -> Result {
        match self {
            Self::Demo(args) => block_on(demo::cmd_demo(ui, args)),
            Self::Doctor(args) => as_client(ui, args, doctor::cmd_doctor),
            Self::Run(args) => as_client(ui, args, run::cmd_run),
            Self::Runs(args) => as_client(ui, args, runs::cmd_runs),
            Self::Show(args) => as_client(ui, args, show::cmd_show),
            Self::Wait(args) => as_client(ui, args, wait::cmd_wait),
            Self::Pause(args) => as_client(ui, args, pause::cmd_pause),
            Self::Resume(args) => as_client(ui, args, resume::cmd_resume),
            Self::Cancel(args) => as_client(ui, args, cancel::cmd_cancel),
            Self::Diff(args) => as_client(ui, args, diff::cmd_diff),
            Self::Apply(args) => as_client(ui, args, apply::cmd_apply),
            Self::Discard(args) => as_client(ui, args, discard::cmd_discard),
            Self::Logs(args) => as_client(ui, args, logs::cmd_logs),
            Self::Skip(args) => as_client(ui, args, skip::cmd_skip),
            Self::Retry(args) => as_client(ui, args, retry::cmd_retry),
            Self::Workflows(args) => as_client(ui, args, workflows::cmd_workflows),
            Self::New(args) => as_client(ui, args, new::cmd_new),
            Self::Check(args) => as_client(ui, args, check::cmd_check),
            Self::Start(args) => as_client(ui, args, start::cmd_start),
            Self::Ls(args) => as_client(ui, args, ls::cmd_ls),
            Self::Attach(args) => as_client(ui, args, attach::cmd_attach),
            Self::Send(args) => as_client(ui, args, send::cmd_send),
            Self::Interrupt(args) => as_client(ui, args, interrupt::cmd_interrupt),
            Self::Stop(args) => as_client(ui, args, stop::cmd_stop),
            Self::Rename(args) => as_client(ui, args, rename::cmd_rename),
            Self::Handover(args) => as_client(ui, args, handover::cmd_handover),
            Self::Asks(args) => as_client(ui, args, asks::cmd_asks),
            Self::Approve(args) => as_client(ui, args, approve::cmd_approve),
            Self::Deny(args) => as_client(ui, args, deny::cmd_deny),
            Self::Answer(args) => as_client(ui, args, answer::cmd_answer),
            Self::Rules(args) => as_client(ui, args, rules::cmd_rules),
            Self::Channel(args) => as_client(ui, args, channel::cmd_channel),
            Self::Top(args) => as_client(ui, args, top::cmd_top),
            Self::Open(args) => as_client(ui, args, open::cmd_open),
            Self::Pair(args) => as_client(ui, args, pair::cmd_pair),
            Self::Devices(args) => as_client(ui, args, devices::cmd_devices),
            Self::Inbox(args) => as_client(ui, args, inbox::cmd_inbox),
            Self::Snooze(args) => as_client(ui, args, snooze::cmd_snooze),
            Self::Mute(args) => as_client(ui, args, mute::cmd_mute),
            Self::Report(args) => as_client(ui, args, report::cmd_report),
            Self::Replay(args) => replay::cmd_replay(ui, args),
            Self::Watch(args) => as_client(ui, args, watch::cmd_watch),
            Self::Away(args) => as_client(ui, args, away::cmd_away),
            Self::Work(args) => as_client(ui, args, work::cmd_work),
            Self::Token(args) => as_client(ui, args, token::cmd_token),
            Self::Audit(args) => as_client(ui, args, audit::cmd_audit),
            Self::Trust(args) => as_client(ui, args, trust::cmd_trust),
            Self::Gc(args) => as_client(ui, args, gc::cmd_gc),
            Self::Export(args) => as_client(ui, args, export::cmd_export),
            Self::Backup(args) => as_client(ui, args, backup::cmd_backup),
            Self::Restore(args) => as_client(ui, args, restore::cmd_restore),
            Self::Mcp(args) => as_client(ui, args, mcp::cmd_mcp),
            Self::Openapi(args) => openapi::cmd_openapi(ui, args),
            Self::Runner(args) => block_on(runner::cmd_runner(args)),
            Self::Runners(args) => as_client(ui, args, runners::cmd_runners),
            Self::Daemon(args) => daemon::cmd_daemon(ui, args),
            Self::Service(args) => service::cmd_service(ui, args),
            Self::Completions(args) => completions::cmd_completions(ui, args),
            Self::Man(args) => man::cmd_man(ui, args),
            Self::ScriptedAgent(args) => demo::cmd_scripted_agent(args),
        }
    }
}

/// Runs a command that talks to this home's daemon.
fn as_client<A>(ui: &Ui, args: A, command: impl AsyncFnOnce(&Ui, &Client, A) -> Result) -> Result {
    let home = Home::find().map_err(cannot("find heeler's home", "set HOME or HEELER_HOME"))?;
    block_on(command(ui, &Client::new(home)?, args))
}

fn block_on(command: impl Future<Output = Result>) -> Result {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let runtime = runtime.map_err(cannot("start", "check the limit on open files"))?;
    let outcome = runtime.block_on(command);
    // A wait for the daemon's lock cannot be cancelled, and must not hold up the exit.
    runtime.shutdown_background();
    outcome
}
