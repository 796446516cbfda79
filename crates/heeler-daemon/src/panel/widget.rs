//! The small things that several pages show.

use std::fmt::Display;

use heeler_core::api::Route;
use heeler_core::authority::Principal;
use heeler_core::card;
use heeler_core::id::Owner;
use heeler_core::json::Json;
use heeler_core::refusal::Refusal;
use heeler_core::time::Time;
use heeler_core::usage::UsageView;
use maud::{Markup, Render, html};
use serde_json::Value;

use super::markdown::markdown;

/// A form that makes one call of the API.
///
/// Each field that is filled in sets the part of the call's body that its name gives, such as
/// `verdict.answer`.
pub struct Action {
    route: &'static str,
    body: Json,
    label: String,
    class: &'static str,
    question: Option<&'static str>,
    opens: Option<&'static str>,
    fields: Markup,
}

impl Action {
    pub fn new<R: Route>(label: impl Display, call: &R) -> Self {
        Self {
            route: R::NAME,
            body: Json::of(call),
            label: label.to_string(),
            class: "",
            question: None,
            opens: None,
            fields: Markup::default(),
        }
    }

    pub fn primary(self) -> Self {
        Self { class: "primary", ..self }
    }

    /// For what cannot be undone.
    pub fn asking(self, question: &'static str) -> Self {
        Self { class: "danger", question: Some(question), ..self }
    }

    /// Goes on to this path, followed by the reply's id.
    pub fn opening(self, path: &'static str) -> Self {
        Self { opens: Some(path), ..self }
    }

    pub fn with(self, fields: Markup) -> Self {
        Self { fields, ..self }
    }
}

impl Render for Action {
    fn render(&self) -> Markup {
        html! {
            form.action method="post" data-route=(self.route) data-body=(self.body.text())
                data-question=[self.question] data-opens=[self.opens] {
                (self.fields)
                button class=(self.class) { (self.label) }
            }
        }
    }
}

/// Each state has a colour, by its name.
pub fn state(name: &str) -> Markup {
    html! { span.state data-state=(name) { (name) } }
}

/// The browser counts on from here, so that time alone redraws nothing.
pub fn since(time: Time) -> Markup {
    html! { time data-since=(time.0) {} }
}

pub fn ago(time: Time) -> Markup {
    html! { time data-ago=(time.0) {} }
}

pub fn spending(usage: &UsageView) -> Markup {
    let has_spent = usage.tokens > 0 || usage.cost_usd.is_some();
    html! { @if has_spent { @for fact in card::spending(usage) { span { (fact) } } } }
}

pub fn path_of(owner: Owner) -> String {
    match owner {
        Owner::Run(run) => format!("/runs/{run}"),
        Owner::Session(session) => format!("/sessions/{session}"),
    }
}

pub fn starter(by: Principal) -> Markup {
    let path = by.agent().map(path_of);
    html! { span { "by " @if let Some(path) = path { a href=(path) { (by) } } @else { (by) } } }
}

pub fn counted(count: u32, noun: &str) -> Markup {
    html! { @if count > 0 { span { (count) " " (noun) @if count > 1 { "s" } } } }
}

pub fn refusal(refusal: &Refusal) -> Markup {
    html! {
        .empty {
            h1.sentence { (refusal.message) }
            @if let Some(hint) = &refusal.hint { p.sentence { (hint) } }
        }
    }
}

/// A string as Markdown and anything else as JSON, up to `most` characters. Says if it was cut.
pub fn value(json: &Json, most: usize) -> (Markup, bool) {
    let (mut text, is_prose) = match serde_json::from_str(json.text()) {
        Ok(Value::String(text)) => (text, true),
        Ok(value) => (format!("{value:#}"), false),
        Err(_) => (json.text().into(), false),
    };
    let end = text.char_indices().nth(most).map(|(at, _)| at);
    text.truncate(end.unwrap_or(text.len()));
    (
        if is_prose {
            markdown(&text)
        } else {
            html! { pre { (text) } }
        },
        end.is_some(),
    )
}

pub fn diff<'a>(lines: impl IntoIterator<Item = &'a str>) -> Markup {
    let kind = |line: &str| match line.as_bytes() {
        [b'+', b'+', b'+', b' ', ..] | [b'-', b'-', b'-', b' ', ..] | [b'@', b'@', ..] => {
            Some("hunk")
        }
        [b'+', ..] => Some("added"),
        [b'-', ..] => Some("removed"),
        _ => None,
    };
    html! { pre.diff { @for line in lines { span class=[kind(line)] { (line) "\n" } } } }
}

/// A search box and a row of states. Both set the address's query, without leaving the page.
pub fn filter(noun: &str, text: &str, states: &[(&str, &str)], chosen: &str) -> Markup {
    html! {
        form.filter #filter role="search" {
            fieldset aria-label="State" {
                @for (value, name) in states {
                    label { input type="radio" name="state" value=(value) checked[*value == chosen]; (name) }
                }
            }
            input type="search" name="q" value=(text) placeholder={ "Search " (noun) }
                aria-label={ "Search " (noun) } aria-keyshortcuts="/";
        }
    }
}
