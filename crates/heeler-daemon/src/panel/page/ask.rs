//! An ask, with all that its binding covers and the ways to decide it.

use heeler_core::api::{DecideAsk, ListAsks};
use heeler_core::ask::{AskKind, AskView, Form, Verdict};
use heeler_core::authority::Authority;
use heeler_core::id::{Owner, SessionId};
use heeler_core::refusal::Refusal;
use maud::{Markup, html};

use crate::panel::sheet::Sheet;
use crate::panel::widget::{self, Action};

/// On a page that is about something else.
const MOST_CARDS: usize = 5;

pub async fn draw(sheet: &Sheet, id: &str) -> Result<Markup, Refusal> {
    let (id, owner) = sheet.daemon.find_ask(id).await?;
    let asks = sheet.call(ListAsks {}).await?;
    Ok(html! {
        @if let Some(ask) = asks.iter().find(|ask| ask.id == id) {
            header { h1 { "Needs you" } }
            (card(sheet, ask))
        } @else {
            .empty.calm {
                h1 { "This ask is no longer open" }
                p { a href=(widget::path_of(owner)) { "See the work that asked" } }
            }
        }
    })
}

pub fn cards(sheet: &Sheet, asks: &[AskView]) -> Markup {
    html! {
        @for ask in asks.iter().take(MOST_CARDS) { (card(sheet, ask)) }
        @if asks.len() > MOST_CARDS { a.more href="/" { "See all that needs you" } }
    }
}

pub fn card(sheet: &Sheet, ask: &AskView) -> Markup {
    sheet.part(format_args!("ask-{}", ask.id), |id| {
        html! {
            article.need id=(id) data-state="Needs input" {
                h2 { (ask.title) }
                .facts {
                    @match ask.session {
                        Some(session) => a href={ "/sessions/" (session) } { (ask.from) },
                        None => span { (ask.from) },
                    }
                    @if let Some(run) = ask.run { a href={ "/runs/" (run) } { "run " (run) } }
                    span { "waiting for " (widget::since(ask.opened_at)) }
                }
                @if ask.detail != ask.title { (widget::diff(ask.detail.lines())) }
                p.binding { "Binding " code { (ask.binding) } }
                .actions {
                    @if let Some(owner) = ask.run.map(Owner::Run).or(ask.session.map(SessionId::owner)) {
                        @if ask.kind == AskKind::Apply { a.button href={ "/review/" (owner) } { "Read the diff" } }
                    }
                    @if sheet.offers(Authority::Approve) { (actions(ask)) }
                }
            }
        }
    })
}

fn actions(ask: &AskView) -> Markup {
    let decide = |label: &str, verdict| {
        let binding = Some(ask.binding.to_string());
        Action::new(label, &DecideAsk { id: ask.id.to_string(), verdict, binding })
    };
    let answer = html! { input name="verdict.answer" aria-label="Your answer" placeholder="Your answer" required; };
    let reason = html! { input name="verdict.deny" aria-label="Reason to refuse" placeholder="Why not? (optional)"; };
    html! {
        @match &ask.form {
            Form::Approval => {
                (decide("Approve", Verdict::Approve).primary())
                @if let Some(like) = &ask.like {
                    (decide(&format!("Allow the like: {like}"), Verdict::ApproveLike(None)))
                }
            }
            Form::Choice(options) | Form::Text(options) => {
                @for option in options { (decide(option, Verdict::Answer(option.clone()))) }
                @if matches!(ask.form, Form::Text(_)) {
                    (decide("Answer", Verdict::Answer(String::new())).primary().with(answer))
                }
            }
        }
        (decide("Deny", Verdict::Deny(None)).with(reason))
    }
}
