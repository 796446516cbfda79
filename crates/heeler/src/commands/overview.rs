use heeler_core::api::{ListNeeds, ListSessions, SearchRuns};
use heeler_core::ask::AskKind;
use heeler_core::need::{Action, Need, NeedsView};
use heeler_core::run::{RunState, RunView};
use heeler_core::time::Time;

use crate::client::Client;
use crate::error::Result;
use crate::ui::{self, Ui};

/// Of each list. `heeler top` has them all.
const MOST: usize = 8;

const FIRST_STEPS: &str = "\
heeler runs many coding agents from workflow scripts. To begin:

  heeler demo       see it at work, at no cost
  heeler doctor     check your agents and set-up
  heeler workflows  list what there is to run
  heeler --help     list every command";

const NEXT_STEPS: &str = "Next:
  heeler run NAME  run one of `heeler workflows`
  heeler top       see everything, live
  heeler open      the same in a browser
  heeler --help    list every command";

pub async fn cmd_overview(ui: &Ui, client: &Client, (): ()) -> Result {
    // A first look starts no daemon.
    if !client.home().private().exists() {
        return ui.output(&NeedsView::default(), || FIRST_STEPS.into());
    }
    let view = client.insist(&ListNeeds { since: None }).await?;
    let under_way =
        SearchRuns { state: Some(RunState::Running), limit: u32::MAX, ..Default::default() };
    let runs = client.insist(&under_way).await?;
    let mut sessions = client.insist(&ListSessions { all: false }).await?;
    sessions.retain(|session| session.run.is_none());

    let needs = view.needs.iter().map(|need| need_lines(ui, need));
    let at_work = runs.iter().map(|run| run_line(ui, run)).chain(sessions.iter().map(|it| {
        ui.look_out().line(
            &format!("  {} ", it.id),
            &it.name,
            &format!(" · {}", ui::word(&it.group)),
        )
    }));
    let meanwhile = view.meanwhile.iter().map(|it| dated(ui, &it.title, it.at));
    let parts = [
        section("Needs you", needs).or(Some("Nothing needs you.".into())),
        section("Under way", at_work),
        section("In the last day", meanwhile),
        Some(NEXT_STEPS.into()),
    ];
    ui.output(&view, || parts.into_iter().flatten().collect::<Vec<_>>().join("\n\n"))
}

fn section(heading: &str, mut lines: impl Iterator<Item = String>) -> Option<String> {
    let mut shown: Vec<_> = lines.by_ref().take(MOST).collect();
    shown.extend(Some(lines.count()).filter(|more| *more > 0).map(|it| format!("  and {it} more")));
    (!shown.is_empty()).then(|| format!("{heading}:\n{}", shown.join("\n")))
}

fn need_lines(ui: &Ui, need: &Need) -> String {
    let cause = need.evidence.lines().next().filter(|_| need.ask.is_none());
    let cause = cause.map(|cause| ui.look_out().line("\n    ", cause, ""));
    let command = next_command(need).map(|command| format!("\n    {command}"));
    [Some(dated(ui, &need.title, need.since)), cause, command].into_iter().flatten().collect()
}

fn dated(ui: &Ui, title: &str, at: Time) -> String {
    ui.look_out().line("  ", title, &format!(" · {}", ui::ago(at)))
}

fn run_line(ui: &Ui, run: &RunView) -> String {
    ui.look_out().line(&format!("  {} ", run.id), &run.name, &format!(" · {}", ui::answered(run)))
}

/// An ask is decided where all that it covers is shown.
fn next_command(need: &Need) -> Option<String> {
    let applies = need.ask.as_ref().is_some_and(|ask| ask.kind == AskKind::Apply);
    match (need.actions.first(), need.session, need.run) {
        (_, _, Some(run)) if applies => Some(format!("heeler diff {run}")),
        (Some(Action::Approve | Action::Answer), ..) => Some("heeler asks".into()),
        (Some(Action::Resume), _, Some(run)) => Some(format!("heeler resume {run}")),
        (Some(Action::RaiseCap(limits)), _, Some(run)) => {
            Some(format!("heeler resume {run}{}", crate::flags::limit_flags(limits)))
        }
        (_, Some(session), _) => Some(format!("heeler attach {session}")),
        (_, None, run) => run.map(|run| format!("heeler show {run}")),
    }
}
