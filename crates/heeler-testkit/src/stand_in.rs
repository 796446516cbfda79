//! An HTTP server on this machine that stands in for a service, and records what it is sent.

use std::collections::VecDeque;
use std::path::Path;
use std::sync::{Arc, Mutex};

use axum::body::Bytes;
use axum::extract::State;
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::serve::Listener;
use serde_json::Value;
use tokio::net::{TcpListener, UnixListener};
use tokio::runtime::Builder;
use tokio::sync::oneshot;

use crate::{eventually, services};

/// Answers as the service that a path begins with would: `/slack`, `/discord`, `/ntfy` or `/expo`.
/// Any other path gets a 200.
pub struct StandIn {
    origin: String,
    log: Arc<Mutex<Log>>,
    _running: oneshot::Sender<()>,
}

#[derive(Default)]
struct Log {
    received: Vec<Received>,
    scripted: VecDeque<Answer>,
}

#[derive(Debug, Clone)]
pub struct Received {
    pub method: Method,
    pub uri: Uri,
    pub headers: HeaderMap,
    pub body: Value,
    pub bytes: Bytes,
}

pub enum Answer {
    Status(u16, String),
    /// With one header.
    Header(u16, &'static str, String),
    Never,
}

impl StandIn {
    /// On a free port of the loopback address.
    pub fn start() -> Self {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let origin = format!("http://{}", listener.local_addr().unwrap());
        Self::serve(origin, || TcpListener::from_std(listener).unwrap())
    }

    pub fn on_socket(path: &Path) -> Self {
        let listener = std::os::unix::net::UnixListener::bind(path).unwrap();
        listener.set_nonblocking(true).unwrap();
        Self::serve(String::new(), || UnixListener::from_std(listener).unwrap())
    }

    fn serve<L: Listener<Addr: std::fmt::Debug>>(
        origin: String,
        listener: impl FnOnce() -> L + Send + 'static,
    ) -> Self {
        let (log, (running, dropped)) = (Arc::default(), oneshot::channel());
        let router = axum::Router::new().fallback(answer).with_state(Arc::clone(&log));
        std::thread::spawn(move || {
            Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
                tokio::spawn(axum::serve(listener(), router).into_future());
                dropped.await.ok();
            });
        });
        Self { origin, log, _running: running }
    }

    pub fn url(&self, path: &str) -> String {
        format!("{}{path}", self.origin)
    }

    /// In place of its usual answer, once.
    pub fn will(&self, answer: Answer) {
        self.log.lock().unwrap().scripted.push_back(answer);
    }

    pub fn received(&self) -> Vec<Received> {
        self.log.lock().unwrap().received.clone()
    }

    #[track_caller]
    pub fn last(&self) -> Received {
        self.received().pop().expect("something was received")
    }

    #[track_caller]
    pub fn await_calls(&self, count: usize) -> Vec<Received> {
        eventually(&format!("{count} calls have come"), || self.received().len() >= count);
        self.received()
    }
}

async fn answer(
    State(log): State<Arc<Mutex<Log>>>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    let call = Received {
        method,
        uri,
        headers,
        body: serde_json::from_slice(&body).unwrap_or_default(),
        bytes: body,
    };
    let answer = {
        let mut log = log.lock().unwrap();
        log.received.push(call.clone());
        log.scripted.pop_front().unwrap_or_else(|| services::answer(&call))
    };
    let status = |code| StatusCode::from_u16(code).unwrap();
    match answer {
        Answer::Status(code, body) => {
            (status(code), [("content-type", "application/json")], body).into_response()
        }
        Answer::Header(code, name, value) => (status(code), [(name, value)]).into_response(),
        Answer::Never => std::future::pending().await,
    }
}
