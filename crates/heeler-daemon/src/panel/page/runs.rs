//! The list of runs.

use heeler_core::api::SearchRuns;
use heeler_core::authority::Authority;
use heeler_core::refusal::Refusal;
use heeler_core::run::RunView;
use maud::{Markup, html};

use super::totals;
use crate::panel::sheet::Sheet;
use crate::panel::widget;

const PAGE: u32 = 30;
/// Past this, the newest give way to the earlier ones.
const MOST_SHOWN: u32 = 10 * PAGE;

const STATES: [(&str, &str); 6] = [
    ("", "All"),
    ("running", "Under way"),
    ("paused", "Paused"),
    ("finished", "Finished"),
    ("failed", "Failed"),
    ("cancelled", "Cancelled"),
];

pub async fn draw(sheet: &Sheet) -> Result<Markup, Refusal> {
    let choices = &sheet.choices;
    let shown = choices.shown.unwrap_or(PAGE);
    let limit = shown.min(MOST_SHOWN);
    let (text, state) = (choices.q.clone(), choices.state());
    let mut runs =
        sheet.call(SearchRuns { text, state, skip: shown - limit, limit: limit + 1 }).await?;
    let has_earlier = runs.len() > limit as usize;
    runs.truncate(limit as usize);
    Ok(html! {
        header {
            h1 { "Workflows" }
            @if sheet.offers(Authority::Manage) { a.button href="/runs/new" { "Start a run" } }
        }
        (widget::filter("runs", &choices.q, &STATES, &choices.state))
        @if !runs.is_empty() {
            ol.list #runs { @for run in &runs { (card(sheet, run)) } }
        } @else if choices.q.is_empty() && state.is_none() {
            .empty { h2 { "No runs yet" } p { "Start one with " code { "heeler run SCRIPT" } "." } }
        } @else {
            .empty { h2 { "No run fits" } }
        }
        @if has_earlier {
            button.more #earlier data-choose={ "shown=" (shown.saturating_add(PAGE)) } { "Show earlier runs" }
        }
    })
}

pub fn card(sheet: &Sheet, run: &RunView) -> Markup {
    sheet.part(format_args!("run-{}", run.id), |id| {
        html! {
            li.run id=(id) {
                .title { a.cover href={ "/runs/" (run.id) } { (run.name) } (totals::state(run)) }
                .facts { (totals::facts(run)) }
                (totals::progress(run))
                (totals::phases(run))
                (totals::reason(run))
            }
        }
    })
}
