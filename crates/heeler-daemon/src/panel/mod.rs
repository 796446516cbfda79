//! The panel: pages that are drawn here from the API's views, and kept true over server-sent events.
//!
//! A page's address gives HTML, or to an `EventSource` the parts of it that change. Its buttons
//! call the API itself, so nothing here acts.

mod asset;
mod frame;
mod live;
mod markdown;
mod page;
mod sheet;
mod widget;

use axum::extract::{Path, Query, State};
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::{MethodRouter, get};
use axum::{Extension, Router, middleware};
use heeler_core::authority::Principal;

use crate::Daemon;
use crate::api::Refused;
use page::{Choices, Page};
use sheet::Sheet;

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
    connect-src 'self'; manifest-src 'self'; worker-src 'self'; form-action 'self'; \
    base-uri 'none'; frame-ancestors 'none'";

pub fn router() -> Router<Daemon> {
    Router::new()
        .route("/", page(|()| Page::Needs))
        .route("/asks/{id}", page(Page::Ask))
        .route("/runs", page(|()| Page::Runs))
        .route("/runs/new", page(|()| Page::Start))
        .route("/runs/{id}", page(Page::Run))
        .route("/review/{id}", page(Page::Review))
        .route("/review/{id}/diff", get(page::review::diff))
        .route("/sessions", page(|()| Page::Sessions))
        .route("/sessions/{id}", page(Page::Session))
        .route("/conversations/{id}", page(Page::Conversation))
        .route("/settings", page(|()| Page::Settings))
        .route("/machine", page(|()| Page::Machine))
        .route("/requests/{id}", get(page::request::outcome))
        .merge(asset::router())
        .layer(middleware::map_response(confine))
}

fn page<P>(of: fn(P) -> Page) -> MethodRouter<Daemon>
where
    P: serde::de::DeserializeOwned + Send + 'static,
{
    get(
        async move |State(daemon): State<Daemon>,
                    Extension(by): Extension<Principal>,
                    Path(subject): Path<P>,
                    Query(choices): Query<Choices>,
                    headers: HeaderMap| {
            let (page, sheet) = (of(subject), Sheet::new(daemon, by, choices));
            if headers.get(header::ACCEPT).is_some_and(|accept| accept == "text/event-stream") {
                live::follow(page, sheet).await.into_response()
            } else {
                whole(&page, &sheet).await
            }
        },
    )
}

async fn whole(page: &Page, sheet: &Sheet) -> Response {
    let (body, refusal) = frame::draw(page, sheet).await;
    let status = refusal.map_or(StatusCode::OK, |it| Refused::from(it).into_response().status());
    (status, Html(frame::document(body).into_string())).into_response()
}

async fn confine(mut response: Response) -> Response {
    for (name, value) in [
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "same-origin"),
        (header::CACHE_CONTROL, "no-store"),
    ] {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}
