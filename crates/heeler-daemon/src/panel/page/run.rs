//! An opened run.

use heeler_core::api::{ListAsks, ListRequests, RunTail, ShowRun};
use heeler_core::authority::Authority;
use heeler_core::refusal::Refusal;
use heeler_core::run::{Line, LineKind, RequestFilter, RequestGroup, RunState, RunView};
use heeler_core::time::Millis;
use maud::{Markup, html};

use super::{ask, request, review, totals};
use crate::panel::sheet::Sheet;
use crate::panel::widget;

const LOG_LINES: usize = 60;
const ROWS: usize = 60;
const FEWEST_ROWS_IN_A_PHASE: usize = 5;

const STATES: [(&str, &str); 5] = [
    ("", "All"),
    ("waiting", "Waiting"),
    ("claimed", "Claimed"),
    ("answered", "Answered"),
    ("failed", "Failed"),
];

pub async fn draw(sheet: &Sheet, id: &str) -> Result<Markup, Refusal> {
    let run = sheet.call(ShowRun { id: id.into(), requests: false }).await?;
    let filter = filter(sheet, &run);
    let (groups, log, mut asks) = tokio::try_join!(
        sheet.call(ListRequests { id: id.into(), filter: filter.clone() }),
        sheet.call(RunTail { id: id.into(), lines: LOG_LINES }),
        sheet.call(ListAsks {}),
    )?;
    asks.retain(|ask| ask.run == Some(run.id));
    Ok(html! {
        (sheet.part("totals", |id| header(sheet, id, &run)))
        (ask::cards(sheet, &asks))
        @if run.state == RunState::Finished { (sheet.part("result", |id| result(sheet, id, &run))) }
        (widget::filter("requests", &sheet.choices.q, &STATES, &sheet.choices.state))
        @if filter.phase.is_some() { button.more #back data-choose="phase=&skip=" { "Show all phases" } }
        @for group in &groups { (phase(sheet, &run, group, &filter)) }
        @if groups.is_empty() { p.none { "No requests" } }
        @if !log.is_empty() { (sheet.part("log", |id| lines(id, &run, &log))) }
    })
}

fn filter(sheet: &Sheet, run: &RunView) -> RequestFilter {
    let choices = &sheet.choices;
    let large_phases =
        run.phases.iter().filter(|it| it.counts.total as usize > FEWEST_ROWS_IN_A_PHASE);
    let sharing = if choices.phase.is_some() { 1 } else { large_phases.count().max(1) };
    RequestFilter {
        phase: choices.phase,
        state: choices.state(),
        text: choices.q.clone(),
        skip: choices.skip,
        limit: (ROWS / sharing).max(FEWEST_ROWS_IN_A_PHASE),
    }
}

fn header(sheet: &Sheet, id: &str, run: &RunView) -> Markup {
    let clock_start = (!run.state.is_at_rest()).then_some(run.started_at.0);
    html! {
        section.totals id=(id) data-timeline=[clock_start] {
            header {
                .title { h1 { (run.name) } (totals::state(run)) }
                @if sheet.offers(Authority::Manage) { .actions { (totals::actions(run)) } }
            }
            .facts { code { (run.id) } (totals::facts(run)) span { (run.directory.display()) } }
            .meters { (totals::progress(run)) (totals::spend(run)) }
            (totals::phases(run))
            (totals::reason(run))
            (review::link(run))
            @if sheet.offers(Authority::Manage) { (totals::raise_cap(run)) }
        }
    }
}

fn result(sheet: &Sheet, id: &str, run: &RunView) -> Markup {
    let most = if sheet.choices.all { usize::MAX } else { request::CHARACTERS };
    let (result, is_cut) = widget::value(&run.result, most);
    html! {
        section id=(id) {
            h2 { "Result" }
            .box { (result) @if is_cut { button data-choose="all=true" { "Show all" } } }
        }
    }
}

fn phase(sheet: &Sheet, run: &RunView, group: &RequestGroup, filter: &RequestFilter) -> Markup {
    let title = group.requests.first().and_then(|request| request.phase.as_deref());
    let page = |skip: usize| format!("phase={}&skip={skip}", group.phase);
    sheet.part(format_args!("phase-{}", group.phase), |id| {
        html! {
            section id=(id) {
                h2 { (title.unwrap_or("Requests")) }
                .list { @for request in &group.requests { (request::row(sheet, run, request)) } }
                .pager {
                    @if filter.skip > 0 {
                        button id={ (id) "-earlier" } data-choose=(page(filter.skip.saturating_sub(ROWS))) { "Earlier requests" }
                    }
                    @if group.more {
                        button id={ (id) "-later" } data-choose=(page(filter.skip + group.requests.len())) { "Later requests" }
                    }
                }
            }
        }
    })
}

fn lines(id: &str, run: &RunView, log: &[Line]) -> Markup {
    html! {
        section id=(id) {
            h2 { "Log" }
            ol.box.log {
                @for line in log {
                    li {
                        span.dim { (Millis::from(line.at.since(run.started_at))) }
                        @match &line.kind {
                            LineKind::Phase => strong { (line.text) },
                            LineKind::Failure(it) => span.bad {
                                (it.label) ", attempt " (it.attempt) "/" (it.attempts_allowed) ": " (line.text)
                            },
                            LineKind::Dropped => span.bad { "dropped: " (line.text) },
                            _ => span { (line.text) },
                        }
                    }
                }
            }
        }
    }
}
