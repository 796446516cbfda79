//! A request's row, and what it opens to.

use axum::Extension;
use axum::extract::{Path, Query, State};
use axum::response::Html;
use heeler_core::api::ShowRequest;
use heeler_core::authority::Principal;
use heeler_core::run::{LOCAL, RequestState, RequestTimes, RequestView, RunView};
use heeler_core::text;
use heeler_core::time::Time;
use maud::{Markup, html};

use super::Choices;
use crate::Daemon;
use crate::api::Refused;
use crate::panel::sheet::Sheet;
use crate::panel::widget;

/// Of an answer, until all of it is asked for.
pub const CHARACTERS: usize = 4000;
const ERROR_COLUMNS: usize = 160;

pub fn row(sheet: &Sheet, run: &RunView, request: &RequestView) -> Markup {
    let RequestTimes { opened_at, claimed_at, .. } = request.times;
    let is_live = !run.state.is_at_rest();
    let (state, time) = match request.state {
        RequestState::Waiting => ("Waiting", html! { @if is_live { (widget::since(opened_at)) } }),
        RequestState::Claimed => ("Claimed", widget::since(claimed_at.unwrap_or(opened_at))),
        RequestState::Answered => ("Answered", html! { (request.elapsed_ms) }),
        RequestState::Failed => ("Failed", html! { (request.elapsed_ms) }),
        RequestState::Cancelled => ("Cancelled", Markup::default()),
    };
    sheet.part(format_args!("request-{}", request.id), |id| {
        html! {
            .request id=(id) {
                details {
                    summary {
                        (widget::state(state))
                        span.label { (request.label) }
                        (bar(run, request, state))
                        span.took { (time) }
                        span.facts { (troubles(run, request)) }
                    }
                    // The state is in the address, so that an opened row is read again on a change.
                    .outcome data-source={ "/requests/" (request.id) "?state=" (state) } {}
                }
                (worker(request))
            }
        }
    })
}

fn troubles(run: &RunView, request: &RequestView) -> Markup {
    let working = run.working.iter().find(|it| it.id == request.id);
    html! {
        @if working.is_some_and(|it| it.asking) { span.warn { "waits for you" } }
        @if working.is_some_and(|it| it.idle) { span.warn { "idle" } }
        @if request.attempts > 1 { (widget::counted(request.attempts, "attempt")) }
        (widget::counted(request.expired_claims, "expired claim"))
        (widget::counted(request.corrections, "correction"))
        @if request.denied { span { "a tool was refused" } }
        @if let Some(error) = &request.error { span.bad { (text::cut(error, ERROR_COLUMNS)) } }
    }
}

fn worker(request: &RequestView) -> Markup {
    let name = html! {
        @match request.runner.as_deref() {
            Some(LOCAL) => (request.agent),
            Some(runner) => { (request.agent) "@" (runner) }
            None => {}
        }
    };
    html! {
        span.worker {
            @if request.has_session {
                a href={ "/sessions/" (request.id) } title=[&request.model] { (name) }
            } @else {
                (name)
            }
        }
    }
}

/// Its wait and its work, in milliseconds from the run's start. An end that is left out is now.
fn bar(run: &RunView, request: &RequestView, state: &str) -> Markup {
    let RequestTimes { opened_at, claimed_at, ended_at } = request.times;
    let ended_at = ended_at.or(run.state.is_at_rest().then(|| claimed_at.unwrap_or(opened_at)));
    let offset = |time: Time| time.since(run.started_at).as_millis();
    html! {
        span.bar data-state=(state) data-opened=(offset(opened_at))
            data-claimed=[claimed_at.or(ended_at).map(offset)] data-ended=[ended_at.map(offset)] {}
    }
}

pub async fn outcome(
    State(daemon): State<Daemon>,
    Extension(by): Extension<Principal>,
    Path(id): Path<String>,
    Query(choices): Query<Choices>,
) -> Result<Html<String>, Refused> {
    let request = daemon.call(by, ShowRequest { id }).await?;
    let most = if choices.all { usize::MAX } else { CHARACTERS };
    let (answer, is_cut) = widget::value(&request.answer, most);
    let markup = html! {
        @if let Some(error) = &request.error {
            pre.bad { (error) }
        } @else if request.state == RequestState::Answered {
            (answer)
            @if is_cut { button data-load={ "/requests/" (request.id) "?all=true" } { "Show all" } }
        } @else {
            p.dim { "No answer yet." }
        }
        details.tool { summary { "Prompt" } pre { (text::cut(&request.prompt, most)) } }
        .facts { code { (request.id) } @if let Some(model) = &request.model { span { (model) } } (widget::spending(&request.usage)) }
    };
    Ok(Html(markup.into_string()))
}
