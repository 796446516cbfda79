//! Sessions by group, and an opened one.

use heeler_core::api::{
    ListAsks, RecentSessions, ResumeSession, SessionLog, ShowSession, Steer, SteerSession,
};
use heeler_core::authority::Authority;
use heeler_core::id::SessionId;
use heeler_core::refusal::{Code, Refusal};
use heeler_core::session::{Group, SessionView, Status};
use heeler_core::text;
use maud::{Markup, html};

use super::{ask, transcript};
use crate::panel::sheet::Sheet;
use crate::panel::widget::{self, Action};

const PAGE: u32 = 50;
const MOST_SHOWN: u32 = 1000;
const LINES: u32 = 300;
const MESSAGE_COLUMNS: usize = 160;

pub async fn list(sheet: &Sheet) -> Result<Markup, Refusal> {
    let limit = sheet.choices.shown.unwrap_or(PAGE).min(MOST_SHOWN);
    let sessions = sheet.call(RecentSessions { limit }).await?;
    Ok(html! {
        header { h1 { "Sessions" } }
        @for group in sessions.chunk_by(|a, b| a.group == b.group) {
            @let name = group_name(group[0].group);
            section id={ "group-" (group[0].group as u8) } {
                h2 { (name) " " span.dim { (group.len()) } }
                ol.list { @for session in group { (row(sheet, session)) } }
            }
        }
        @if sessions.is_empty() {
            .empty { h2 { "No sessions yet" } p { "Start one with " code { "heeler start PROMPT" } "." } }
        }
        @if sessions.len() >= limit as usize && limit < MOST_SHOWN {
            button.more #earlier data-choose={ "shown=" (limit + PAGE) } { "Show earlier sessions" }
        }
    })
}

fn group_name(group: Group) -> &'static str {
    match group {
        Group::NeedsInput => "Needs input",
        Group::Working => "Working",
        Group::Idle => "Idle",
        Group::Completed => "Completed",
        Group::Stopped => "Stopped",
        Group::Failed => "Failed",
    }
}

fn row(sheet: &Sheet, session: &SessionView) -> Markup {
    let last = session.error.as_ref().or(session.last_message.as_ref());
    sheet.part(format_args!("session-{}", session.id), |id| {
        html! {
            li.session id=(id) {
                .title {
                    a.cover href={ "/sessions/" (session.id) } { (session.name) }
                    (widget::state(group_name(session.group)))
                }
                .facts { (facts(session)) }
                @if let Some(last) = last { p.last { (text::cut(&text::flatten(last), MESSAGE_COLUMNS)) } }
            }
        }
    })
}

fn facts(session: &SessionView) -> Markup {
    html! {
        span { (session.agent) @if let Some(model) = &session.model { " (" (model) ")" } }
        @if let Some(runner) = &session.runner { span { "on " (runner) } }
        @if let Some(run) = session.run { a href={ "/runs/" (run) } { "run " (run) } }
        @else { span { (session.directory.display()) } }
        span { (widget::ago(session.active_at)) }
        (widget::spending(&session.usage))
    }
}

pub async fn of_conversation(sheet: &Sheet, id: &str) -> Result<Markup, Refusal> {
    let sessions = sheet.call(RecentSessions { limit: MOST_SHOWN }).await?;
    let is_it = |it: &&SessionView| it.vendor_id.as_ref().is_some_and(|own| hex::encode(own) == id);
    let session = sessions.iter().find(is_it).ok_or_else(|| {
        Code::NotFound
            .because("heeler does not watch that conversation")
            .hint("`heeler watch install` lets it see agents that you start by hand")
    })?;
    draw(sheet, &session.id.to_string()).await
}

pub async fn draw(sheet: &Sheet, id: &str) -> Result<Markup, Refusal> {
    let lines = sheet.choices.shown.unwrap_or(LINES) as usize;
    let log = sheet.call(SessionLog { id: id.into(), lines: Some(lines) }).await?;
    let session = match sheet.call(ShowSession { id: id.into() }).await {
        // A request that no agent had, such as a rehearsed one, has only its prompt and answer.
        Err(refusal) if refusal.code == Code::WrongState => {
            return Ok(html! { header { h1 { "Request " (id) } } (transcript::draw(sheet, &log)) });
        }
        session => session?,
    };
    let mut asks = sheet.call(ListAsks {}).await?;
    asks.retain(|ask| ask.session == Some(session.id));
    Ok(html! {
        (sheet.part("totals", |id| header(sheet, id, &session)))
        @if log.lines().count() >= lines {
            button.more #earlier data-choose={ "shown=" (lines * 2) } { "Show earlier output" }
        }
        (transcript::draw(sheet, &log))
        (ask::cards(sheet, &asks))
        (sheet.part("steer", |id| html! { .steer id=(id) { (message_box(sheet, &session)) } }))
    })
}

fn header(sheet: &Sheet, id: &str, session: &SessionView) -> Markup {
    let is_running = session.status == Status::Running;
    html! {
        section.totals id=(id) {
            header {
                .title { h1 { (session.name) } (widget::state(group_name(session.group))) }
                .actions {
                    @if sheet.offers(Authority::Steer) && session.interactive && session.group == Group::Working {
                        (steer("Interrupt", session.id, Steer::Interrupt))
                    }
                    @if is_running && sheet.offers(Authority::Manage) { (stop(session.id)) }
                }
            }
            .facts { code { (session.id) } (facts(session)) (widget::starter(session.starter)) }
            @if let Some(error) = &session.error { p.reason data-state="Failed" { (error) } }
        }
    }
}

fn steer(label: &str, session: SessionId, steer: Steer) -> Action {
    Action::new(label, &SteerSession { id: session.to_string(), steer })
}

pub fn stop(session: SessionId) -> Action {
    steer("Stop", session, Steer::Stop).asking("Stop this session, and end its agent?")
}

pub fn nudge(session: SessionId) -> Action {
    let words = "Go on. If something is in the way, say what, and try another approach.";
    let own_words = html! { input name="steer.nudge" aria-label="Message" placeholder="With what words? (optional)"; };
    steer("Nudge", session, Steer::Nudge(words.into())).primary().with(own_words)
}

fn message(name: &str) -> Markup {
    html! { textarea name=(name) rows="1" required aria-label="Message" placeholder="Message the agent" {} }
}

fn message_box(sheet: &Sheet, session: &SessionView) -> Markup {
    let resume = ResumeSession { id: session.id.to_string(), text: None, environment: None };
    let may_resume = session.status != Status::Running && session.run.is_none();
    html! {
        @if session.interactive && sheet.offers(Authority::Steer) {
            (steer("Send", session.id, Steer::Send(String::new())).primary().with(message("steer.send")))
        } @else if may_resume && sheet.offers(Authority::Manage) {
            (Action::new("Resume", &resume).with(message("text")))
        }
    }
}
