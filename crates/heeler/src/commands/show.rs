use clap::Args;
use heeler_core::api::ShowRequest;
use heeler_core::card::Card;
use heeler_core::refusal::Code;
use heeler_core::run::{LOCAL, RequestView, RunState, RunView};
use heeler_core::session::SessionView;

use crate::client::{Client, Subject};
use crate::error::Result;
use crate::ui::{self, Ui};

/// Show a run with its requests, or a session
#[derive(Args)]
#[command(after_help = "Examples:\n  heeler show 7k2m\n  heeler show 7k2m --json")]
pub struct ShowArgs {
    /// A run, a request or a session, by its id or the start of it
    id: String,
}

pub async fn cmd_show(ui: &Ui, client: &Client, args: ShowArgs) -> Result {
    let subject = client.subject(&args.id, true).await;
    // A request that no agent has had is no session yet.
    if subject.as_ref().is_err_and(|refusal| refusal.code == Code::WrongState) {
        let request = client.insist(&ShowRequest { id: args.id }).await?;
        return ui.output(&request, || request.exchange().trim_end().into());
    }
    match subject? {
        Subject::Run(run) => ui.output(&run, || run_text(ui, &run)),
        Subject::Session(session) => ui.output(&session, || session_text(ui, &session)),
    }
}

fn run_text(ui: &Ui, run: &RunView) -> String {
    let mut card = if run.state.is_at_rest() {
        Card::terminal(run, &ui.look())
    } else {
        Card::heartbeat(run, &ui.look())
    };
    card.body.retain(|line| *line != heeler_core::card::inspect_command(run));
    let facts = [
        ("id", Some(run.id.to_string())),
        ("state", Some(ui::word(&run.state))),
        ("reason", run.reason.clone()),
        ("goes on at", run.continues_at.map(ui::clock)),
        ("agent", Some(ui::agent_of(run))),
        ("permissions", Some(run.policy.to_string())),
        ("directory", Some(run.directory.display().to_string())),
        ("started", Some(ui::clock(run.started_at))),
        ("started by", Some(run.started_by())),
    ];
    let mut parts = vec![format!("{card}\n"), fact_lines(ui, facts)];
    parts.extend(run.apply.iter().map(|it| format!("{}\n", Card::apply(it, run.id, &ui.look()))));
    if let Some(requests) = run.requests.as_ref().filter(|requests| !requests.is_empty()) {
        parts.push(ui.table(
            ["REQUEST", "STATE", "PHASE", "TIME", "LABEL"],
            requests.iter().map(request_row),
        ));
        let error =
            |it: &RequestView| Some(format!("{}: {}\n", it.id, ui.mask(it.error.as_ref()?)));
        parts.push(requests.iter().filter_map(error).collect());
    }
    if run.state == RunState::Finished {
        parts.push(ui::result_text(&run.result));
    }
    parts.retain(|part| !part.is_empty());
    parts.join("\n")
}

fn request_row(request: &RequestView) -> [String; 5] {
    let mut state = ui::word(&request.state);
    if let Some(runner) = request.runner.as_ref().filter(|runner| *runner != LOCAL) {
        state += &format!(" on {runner}");
    }
    if request.denied {
        state += ", denied";
    }
    if request.attempts > 1 {
        state += &format!(", attempt {}", request.attempts);
    }
    if request.expired_claims > 0 {
        state += &format!(", expired {}x", request.expired_claims);
    }
    if request.corrections > 0 {
        state += &format!(", corrected {}x", request.corrections);
    }
    [
        request.id.to_string(),
        state,
        request.phase.clone().unwrap_or_default(),
        request.elapsed_ms.to_string(),
        request.label.clone(),
    ]
}

fn session_text(ui: &Ui, session: &SessionView) -> String {
    fact_lines(
        ui,
        [
            ("id", Some(session.id.to_string())),
            ("name", Some(session.name.clone())),
            ("status", Some(ui::word(&session.status))),
            ("phase", session.phase.as_ref().map(ui::word)),
            ("error", session.error.clone()),
            ("run", session.run.map(|run| run.to_string())),
            ("agent", Some(session.agent.clone())),
            ("runner", session.runner.clone()),
            ("model", session.model.clone()),
            ("directory", Some(session.directory.display().to_string())),
            ("spent", Some(ui::spending(&session.usage))),
            ("started", Some(ui::clock(session.started_at))),
            ("active", Some(ui::ago(session.active_at))),
            ("vendor's id", session.vendor_id.clone()),
            ("opens with", session.vendor_command.as_deref().map(ui::shell_text)),
            ("last said", session.last_message.clone()),
        ],
    )
}

fn fact_lines<const N: usize>(ui: &Ui, facts: [(&str, Option<String>); N]) -> String {
    let line = |(name, value): (&str, Option<String>)| {
        Some(format!("{name:12} {}\n", ui.mask(&value?).replace('\n', &format!("\n{:13}", ""))))
    };
    facts.into_iter().filter_map(line).collect()
}
