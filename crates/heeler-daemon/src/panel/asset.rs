//! The files of the panel, which are part of the binary.

use std::sync::LazyLock;

use axum::Router;
use axum::http::header;
use axum::routing::get;
use heeler_core::digest::Digest;

use crate::Daemon;

const SCRIPT: &str = concat!(
    include_str!("assets/morph.js"),
    include_str!("assets/clock.js"),
    include_str!("assets/live.js"),
    include_str!("assets/act.js"),
    include_str!("assets/push.js"),
);
const STYLE: &str = include_str!("assets/panel.css");

/// In the address of the script and the style sheet, so that a browser may keep them for good.
pub static EDITION: LazyLock<String> =
    LazyLock::new(|| format!("{:.12}", Digest::of_bytes([SCRIPT, STYLE].concat()).to_string()));

const FOR_GOOD: &str = "private, max-age=31536000, immutable";
const FOR_A_DAY: &str = "private, max-age=86400";

pub fn router() -> Router<Daemon> {
    let file = |kind: &'static str, kept: &'static str, content: &'static [u8]| {
        get(async move || ([(header::CONTENT_TYPE, kind), (header::CACHE_CONTROL, kept)], content))
    };
    let (script, manifest) = ("text/javascript; charset=utf-8", "application/manifest+json");
    Router::new()
        .route("/panel.js", file(script, FOR_GOOD, SCRIPT.as_bytes()))
        .route("/panel.css", file("text/css; charset=utf-8", FOR_GOOD, STYLE.as_bytes()))
        .route("/worker.js", file(script, "no-cache", include_bytes!("assets/worker/worker.js")))
        .route("/manifest.json", file(manifest, FOR_A_DAY, include_bytes!("assets/manifest.json")))
        .route("/icon.svg", file("image/svg+xml", FOR_A_DAY, include_bytes!("assets/icon.svg")))
        .route("/icon.png", file("image/png", FOR_A_DAY, include_bytes!("assets/icon.png")))
}
