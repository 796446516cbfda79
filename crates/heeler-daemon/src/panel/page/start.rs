//! Starting a saved workflow.

use std::path::Path;

use heeler_core::api::{Limits, ListSaved, StartSaved};
use heeler_core::authority::Authority;
use heeler_core::refusal::{Code, Refusal};
use maud::{Markup, html};

use crate::panel::sheet::Sheet;
use crate::panel::widget::Action;

pub async fn draw(sheet: &Sheet) -> Result<Markup, Refusal> {
    // Asking the core would put a refusal in the audit log at each drawing.
    if !sheet.offers(Authority::Manage) {
        return Err(Code::Forbidden.because("this device may not start a run"));
    }
    let saved = sheet.call(ListSaved {}).await?;
    Ok(html! {
        header { h1 { "Start a run" } }
        p.dim { "It gets the environment of the terminal where you last started work or opened the panel." }
        @for place in &saved {
            h2.path { (place.directory.display()) }
            .list { @for (name, about) in &place.workflows { (workflow(&place.directory, name, about)) } }
        }
        @if saved.is_empty() {
            .empty {
                h2 { "No directory to work in" }
                p { "Start the first run from a terminal, with " code { "heeler run" } "." }
            }
        }
    })
}

fn workflow(directory: &Path, name: &str, about: &str) -> Markup {
    let call = StartSaved {
        name: name.into(),
        directory: directory.into(),
        args: None,
        agent: None,
        limits: Limits::default(),
    };
    let fields = html! {
        label.wide { "Arguments, as JSON" input name="args" data-json autocomplete="off"; }
        label { "Agent" input name="agent" placeholder="default" autocapitalize="off"; }
        label { "Cap in dollars" input type="number" name="limits.caps.cost" min="0" step="any"; }
    };
    html! {
        details.saved {
            summary { strong { (name) } " " span.dim { (about) } }
            (Action::new("Start", &call).primary().with(fields).opening("/runs/"))
        }
    }
}
