//! The HTTP API, the same on the Unix socket and on the network.

mod ask;
mod authority;
mod change;
mod channel;
mod daemon;
mod door;
mod enter;
mod find;
mod hook;
mod isolation;
mod machine;
mod need;
mod notice;
mod place;
mod push;
mod request;
mod run;
mod saved;
mod session;
mod site;
mod upkeep;
mod watch;
mod worker;

use axum::body::Bytes;
use axum::extract::rejection::BytesRejection;
use axum::extract::{DefaultBodyLimit, State};
use axum::http::{Method, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodRouter, get, post};
use axum::{Extension, Json, Router, middleware};
use heeler_core::api::{self, Route};
use heeler_core::authority::Principal;
use heeler_core::refusal::{Code, Refusal};
use tokio::net::{TcpListener, UnixListener};

use crate::Daemon;
use door::{Arrival, Network, Socket};
pub(crate) use place::blocking;
pub(crate) use worker::Claimants;

const LARGEST_BODY: usize = 16 << 20;

/// What the daemon does for a route. Authority is the core's to check.
pub trait Handle: Route {
    fn handle(
        self,
        daemon: &Daemon,
        by: Principal,
    ) -> impl Future<Output = Result<Self::Reply, Refusal>> + Send;
}

pub async fn serve(daemon: Daemon, socket: UnixListener, network: TcpListener) {
    let service = || router(daemon.clone()).into_make_service_with_connect_info::<Arrival>();
    let exit = || daemon.signals.exit.clone().cancelled_owned();
    let local = axum::serve(Socket::new(socket, daemon.clone()), service());
    let remote = axum::serve(Network(network), service());
    _ = tokio::join!(local.with_graceful_shutdown(exit()), remote.with_graceful_shutdown(exit()));
}

fn router(daemon: Daemon) -> Router {
    plain_routes()
        .route(&path::<api::WatchRun>(), post(watch::run))
        .route(&path::<api::WatchChanges>(), post(need::watch))
        .route("/api/openapi.json", get(async || Json(heeler_core::openapi::document())))
        .merge(crate::panel::router())
        .route("/ws", get(crate::attach::upgrade))
        .fallback(async || {
            Refused(
                Code::NotFound
                    .because("the API has no such route")
                    .hint("/api/openapi.json lists them"),
            )
        })
        .layer(DefaultBodyLimit::max(LARGEST_BODY))
        .layer(middleware::from_fn_with_state(daemon.clone(), door::admit))
        .merge(enter::router())
        .method_not_allowed_fallback(wrong_method)
        .layer(middleware::from_fn_with_state(daemon.clone(), door::check_site))
        .with_state(daemon)
}

fn plain_routes() -> Router<Daemon> {
    use heeler_core::api::*;
    use heeler_core::oversight::Tiding;
    use heeler_core::run::worker;
    use heeler_core::{notice, upkeep};

    macro_rules! serve {
        ({ $($name:literal: $body:ty => $reply:ty,)* } $others:tt) => {
            Router::new()$(.route(&path::<$body>(), handler::<$body>()))*
        };
    }
    heeler_core::with_routes!(serve)
}

async fn wrong_method(method: Method) -> impl IntoResponse {
    let refusal = Code::BadInput.because(format!("this route takes no {method}"));
    (StatusCode::METHOD_NOT_ALLOWED, Json(refusal.hint("use a method that the Allow header names")))
}

fn path<R: Route>() -> String {
    format!("/api/{}", R::NAME)
}

type Body = Result<Bytes, BytesRejection>;

fn handler<R: Handle>() -> MethodRouter<Daemon> {
    post(async |State(daemon): State<Daemon>, Extension(by): Extension<Principal>, body: Body| {
        Ok::<_, Refused>(Json(daemon.call(by, parse::<R>(body)?).await?))
    })
}

fn parse<R: Route>(body: Body) -> Result<R, Refusal> {
    let body = body.map_err(|_| {
        Code::TooLarge.because(format!("a call with a token may hold {} MiB", LARGEST_BODY >> 20))
    })?;
    let read = match body.trim_ascii_start() {
        [] => serde_json::from_slice(b"{}"),
        // serde would take it for the fields in their order.
        [b'[', ..] => Err(serde::de::Error::custom("expected an object")),
        json => serde_json::from_slice(json),
    };
    read.map_err(|error| Code::BadInput.because(format!("bad body for {}: {error}", R::NAME)))
}

pub(crate) struct Refused(Refusal);

impl From<Refusal> for Refused {
    fn from(refusal: Refusal) -> Self {
        Self(refusal)
    }
}

impl IntoResponse for Refused {
    fn into_response(self) -> Response {
        let status = match self.0.code {
            Code::BadInput
            | Code::BadScript
            | Code::BadConfig
            | Code::Ambiguous
            | Code::Unsupported => StatusCode::BAD_REQUEST,
            Code::NotFound => StatusCode::NOT_FOUND,
            Code::WrongState | Code::AlreadyDecided | Code::BindingMismatch => StatusCode::CONFLICT,
            Code::Unauthenticated => StatusCode::UNAUTHORIZED,
            Code::Forbidden => StatusCode::FORBIDDEN,
            Code::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            Code::Store => StatusCode::INSUFFICIENT_STORAGE,
            Code::Unavailable => StatusCode::SERVICE_UNAVAILABLE,
        };
        (status, Json(self.0)).into_response()
    }
}
