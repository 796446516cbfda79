//! What is around every page.

use heeler_core::refusal::Refusal;
use maud::{DOCTYPE, Markup, html};

use super::asset::EDITION;
use super::page::{self, Page};
use super::sheet::Sheet;
use super::widget;

const SECTIONS: [(&str, &str); 5] = [
    ("/", "Needs you"),
    ("/runs", "Workflows"),
    ("/sessions", "Sessions"),
    ("/machine", "Machine"),
    ("/settings", "Settings"),
];

/// The navigation and the page; or, in the page's place, why it cannot be shown.
pub async fn draw(page: &Page, sheet: &Sheet) -> (Markup, Option<Refusal>) {
    let drawn = page.draw(sheet).await;
    let refusal = drawn.as_ref().err().cloned();
    let content = drawn.unwrap_or_else(|refusal| widget::refusal(&refusal));
    let waiting = page::needs::count(sheet).await.unwrap_or_default();
    let body = html! {
        (sheet.part("sections", |id| navigation(id, page.section(), waiting)))
        (sheet.part("page", |id| html! {
            main id=(id) tabindex="-1" data-edition=(*EDITION) { (content) }
        }))
    };
    (body, refusal)
}

fn navigation(id: &str, current: &str, waiting: usize) -> Markup {
    html! {
        nav id=(id) aria-label="Sections" {
            span.brand { img src="/icon.svg" alt="" width="24" height="24"; "heeler" }
            @for (path, name) in SECTIONS {
                a href=(path) aria-current=[(path == current).then_some("page")] {
                    (name)
                    @if path == "/" && waiting > 0 { " " span.waiting { (waiting) } }
                }
            }
        }
    }
}

pub fn document(body: Markup) -> Markup {
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1, viewport-fit=cover";
                meta name="color-scheme" content="light dark";
                title { "heeler" }
                link rel="stylesheet" href={ "/panel.css?" (*EDITION) };
                link rel="icon" href="/icon.svg";
                link rel="apple-touch-icon" href="/icon.png";
                link rel="manifest" href="/manifest.json" crossorigin="use-credentials";
                script type="module" src={ "/panel.js?" (*EDITION) } {}
            }
            body data-link="connecting" {
                a.skip href="#page" { "Skip to the page" }
                (body)
                p #link role="status" {}
                p #refused role="alert" {}
            }
        }
    }
}
