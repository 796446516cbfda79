//! Reviewing the change that a run's or a session's worktrees hold.

use axum::Extension;
use axum::extract::{Path, Query, State};
use axum::response::Html;
use heeler_core::api::{ApplyChange, Selection, ShowDiff, ShowRun};
use heeler_core::apply::{ApplyState, ApplyView, DiffView};
use heeler_core::authority::{Authority, Principal};
use heeler_core::digest::Digest;
use heeler_core::id::Owner;
use heeler_core::refusal::Refusal;
use heeler_core::run::RunView;
use heeler_core::text;
use maud::{Markup, html};

use super::Choices;
use crate::Daemon;
use crate::panel::sheet::Sheet;
use crate::panel::widget::{self, Action};

/// A longer diff is shown only when it is asked for, and cannot be applied before that.
const LINES: usize = 5000;

pub async fn draw(sheet: &Sheet, id: &str) -> Result<Markup, Refusal> {
    let owner = sheet.daemon.find_owner(id).await?;
    let run = match owner {
        Owner::Run(run) => {
            Some(sheet.call(ShowRun { id: run.to_string(), requests: false }).await?)
        }
        Owner::Session(_) => None,
    };
    let apply = run.as_ref().and_then(|run| run.apply.as_ref());
    Ok(html! {
        header {
            .title {
                h1 { "Review " a href=(widget::path_of(owner)) { (run.as_ref().map_or(id, |run| &run.name)) } }
                @if let Some(apply) = apply { (state(apply)) }
            }
        }
        @if let Some(error) = apply.and_then(|it| it.error.as_ref()) { p.reason data-state="Failed" { (error) } }
        // Git is asked again only when the address changes, and not at each drawing.
        section #change data-source={ "/review/" (owner) "/diff?of=" (Digest::of(&apply)) } { p.dim { "Reading the diff…" } }
    })
}

fn state(apply: &ApplyView) -> Markup {
    let (colour, name) = match apply.state {
        ApplyState::AwaitingApproval => ("Needs input", "Awaiting approval"),
        ApplyState::Running => ("Running", "Applying"),
        ApplyState::Applied => ("Finished", "Applied"),
        ApplyState::NeedsReview => ("Paused", "Needs review"),
        ApplyState::Failed => ("Failed", "Not applied"),
    };
    html! { span.state data-state=(colour) { (name) } }
}

pub fn link(run: &RunView) -> Markup {
    html! {
        @if let Some(apply) = &run.apply {
            p.title { a.button href={ "/review/" (run.id) } { "Review the changes" } (state(apply)) }
        }
    }
}

pub async fn diff(
    State(daemon): State<Daemon>,
    Extension(by): Extension<Principal>,
    Path(id): Path<String>,
    Query(choices): Query<Choices>,
) -> Html<String> {
    let selection = Selection { id, ..Selection::default() };
    let sheet = Sheet::new(daemon, by, choices);
    let markup =
        match sheet.call(ShowDiff { selection: selection.clone(), by_request: false }).await {
            Ok(diff) => change(&sheet, selection, &diff),
            Err(refusal) => widget::refusal(&refusal),
        };
    Html(markup.into_string())
}

fn change(sheet: &Sheet, selection: Selection, diff: &DiffView) -> Markup {
    let text = text::visible(&diff.text.replace('\t', "    "));
    let lines: Vec<_> = text.lines().collect();
    let files = lines.chunk_by(|_, next| !next.starts_with("diff --git "));
    let whole = format!("/review/{}/diff?all=true", selection.id);
    let apply = ApplyChange { selection, hash: diff.hash.to_string(), branch: None };
    html! {
        .facts {
            (widget::counted(diff.files.len() as u32, "file"))
            @for patch in diff.patches.iter().filter(|it| it.included) { span { (patch.label) } }
        }
        p.binding { "Hash " code { (diff.hash) } }
        @for file in &diff.conflicts { p.reason data-state="Paused" { "Patches overlap in " (file) } }
        @if lines.len() > LINES && !sheet.choices.all {
            button.more data-load=(whole) { "Show all " (lines.len()) " lines" }
        } @else {
            @for file in files {
                details.box open {
                    summary { code { (file[0].rsplit_once(" b/").map_or(file[0], |(_, path)| path)) } }
                    (widget::diff(file[1..].iter().copied()))
                }
            }
            @if sheet.offers(Authority::Approve) && !diff.files.is_empty() {
                .steer { (Action::new("Apply", &apply).primary()) }
            }
        }
    }
}
