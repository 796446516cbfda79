//! The first screen: what needs a person, with its evidence and its actions.

use heeler_core::api::{ContinueRun, Limits, ListNeeds};
use heeler_core::authority::Authority;
use heeler_core::card::Tone;
use heeler_core::need::{self, Happening, Need, NeedsView};
use heeler_core::refusal::Refusal;
use maud::{Markup, html};

use super::{ask, session, totals};
use crate::panel::sheet::Sheet;
use crate::panel::widget::{self, Action};

const MOST_SHOWN: usize = 30;

pub async fn count(sheet: &Sheet) -> Result<usize, Refusal> {
    Ok(sheet.call(ListNeeds { since: None }).await?.needs.len())
}

pub async fn draw(sheet: &Sheet) -> Result<Markup, Refusal> {
    let NeedsView { needs, meanwhile } = sheet.call(ListNeeds { since: None }).await?;
    Ok(html! {
        @if needs.is_empty() {
            .empty.calm { h1 { "Nothing needs you" } p { "No ask is open, and nothing is stuck." } }
        } @else {
            header { h1 { "Needs you" } }
        }
        @for need in needs.iter().take(MOST_SHOWN) {
            @match &need.ask {
                Some(ask) => (ask::card(sheet, ask)),
                None => (problem(sheet, need)),
            }
        }
        @if needs.len() > MOST_SHOWN { p.none { (needs.len() - MOST_SHOWN) " more come after these." } }
        @if !meanwhile.is_empty() { (sheet.part("meanwhile", |id| happenings(id, &meanwhile))) }
    })
}

fn colour(tone: Tone) -> &'static str {
    match tone {
        Tone::Info => "Running",
        Tone::Success => "Finished",
        Tone::Warning => "Paused",
        Tone::Error => "Failed",
    }
}

fn problem(sheet: &Sheet, need: &Need) -> Markup {
    let key = hex::encode(need.subject.to_string());
    sheet.part(format_args!("{}-{key}", need.category), |id| {
        html! {
            article.need id=(id) data-state=(colour(need.tone)) {
                h2 { (need.title) }
                .facts { a href=(need.subject.path()) { (need.subject) } span { "for " (widget::since(need.since)) } }
                @if !need.evidence.is_empty() { (widget::diff(need.evidence.lines())) }
                .actions { @for action in &need.actions { @if let Some(it) = offered(sheet, need, *action) { (it) } } }
            }
        }
    })
}

fn offered(sheet: &Sheet, need: &Need, action: need::Action) -> Option<Action> {
    let needed = if action == need::Action::Nudge { Authority::Steer } else { Authority::Manage };
    let resume = |label, limits| {
        Some(Action::new(label, &ContinueRun { id: need.run?.to_string(), limits }))
    };
    match sheet.offers(needed).then_some(action)? {
        need::Action::Nudge => need.session.map(session::nudge),
        need::Action::Stop => need.session.map(session::stop),
        need::Action::Resume => resume("Resume", Limits::default()).map(Action::primary),
        need::Action::RaiseCap(limits) => {
            Some(resume("Raise the cap", limits)?.primary().with(totals::limit_fields(&limits)))
        }
        need::Action::Cancel => need.run.map(totals::cancel),
        need::Action::Approve | need::Action::Answer | need::Action::Deny => None,
    }
}

fn happenings(id: &str, meanwhile: &[Happening]) -> Markup {
    html! {
        section id=(id) {
            h2 { "While you were away" }
            ol.list {
                @for it in meanwhile {
                    li.happening {
                        span.state data-state=(colour(it.tone)) {}
                        a.cover href=(it.subject.path()) { (it.title) }
                        span.facts { (widget::ago(it.at)) }
                    }
                }
            }
        }
    }
}
