//! Who is calling, told from how the call arrived.

use std::io;

use axum::extract::connect_info::Connected;
use axum::extract::{ConnectInfo, Request, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use axum::serve::{IncomingStream, Listener};
use heeler_agents::Caller;
use heeler_core::api::GUEST_HEADER;
use heeler_core::authority::{Deed, Principal};
use heeler_core::command::Command;
use heeler_core::refusal::{Code, Refusal};
use tokio::net::{TcpListener, TcpStream, UnixListener, UnixStream};

use super::site::text;
use super::{Refused, enter};
use crate::Daemon;

#[derive(Debug, Clone, Copy)]
pub enum Arrival {
    /// On the Unix socket, from a process that was this principal's when it connected.
    Local(Principal),
    Network,
}

pub struct Socket {
    listener: UnixListener,
    daemon: Daemon,
}

pub struct Network(pub TcpListener);

impl Socket {
    pub fn new(listener: UnixListener, daemon: Daemon) -> Self {
        Self { listener, daemon }
    }

    fn principal(&self, stream: &UnixStream) -> Option<Principal> {
        let peer = stream
            .peer_cred()
            .ok()
            .filter(|peer| peer.uid() == rustix::process::getuid().as_raw())?;
        let pid = peer.pid()?.try_into().ok()?;
        // First, as the pool makes sure that the caller is still there.
        let watched = self.daemon.post.followed.caller(pid);
        match self.daemon.pool.caller(pid) {
            Caller::Agent(owner) => Some(Principal::Agent(owner)),
            Caller::Outside => Some(watched.map_or(Principal::User, Principal::Guest)),
            Caller::Unknown => None,
        }
    }
}

impl Listener for Socket {
    type Io = UnixStream;
    type Addr = Arrival;

    async fn accept(&mut self) -> (UnixStream, Arrival) {
        let (stream, _) = Listener::accept(&mut self.listener).await;
        let principal = self.principal(&stream).unwrap_or(Principal::Unknown);
        (stream, Arrival::Local(principal))
    }

    fn local_addr(&self) -> io::Result<Arrival> {
        Ok(Arrival::Local(Principal::System))
    }
}

impl Listener for Network {
    type Io = TcpStream;
    type Addr = Arrival;

    async fn accept(&mut self) -> (TcpStream, Arrival) {
        let (stream, _) = Listener::accept(&mut self.0).await;
        // Frames are small, and must not wait for the next.
        stream.set_nodelay(true).ok();
        (stream, Arrival::Network)
    }

    fn local_addr(&self) -> io::Result<Arrival> {
        Ok(Arrival::Network)
    }
}

impl Connected<IncomingStream<'_, Socket>> for Arrival {
    fn connect_info(stream: IncomingStream<'_, Socket>) -> Self {
        *stream.remote_addr()
    }
}

impl Connected<IncomingStream<'_, Network>> for Arrival {
    fn connect_info(_: IncomingStream<'_, Network>) -> Self {
        Self::Network
    }
}

/// Turns away a foreign `Host` or `Origin`.
pub async fn check_site(
    State(daemon): State<Daemon>,
    ConnectInfo(arrival): ConnectInfo<Arrival>,
    request: Request,
    next: Next,
) -> Result<Response, Refused> {
    if matches!(arrival, Arrival::Network) {
        daemon.site().await?.check(request.headers())?;
    }
    Ok(next.run(request).await)
}

/// Gives the request its principal, or turns it away.
pub async fn admit(
    State(daemon): State<Daemon>,
    ConnectInfo(arrival): ConnectInfo<Arrival>,
    mut request: Request,
    next: Next,
) -> Result<Response, Refused> {
    let headers = request.headers();
    let only_reads = request.method().is_safe() && !headers.contains_key(header::UPGRADE);
    let token = text(headers, header::AUTHORIZATION).and_then(|value| {
        let (scheme, token) = value.split_once(' ')?;
        scheme.eq_ignore_ascii_case("bearer").then(|| token.trim().to_owned())
    });
    let guest = headers.get(GUEST_HEADER).map(|value| {
        let stem = value.to_str().ok().and_then(|text| text.parse().ok());
        stem.map_or(Principal::Unknown, Principal::Guest)
    });
    let principal = match (arrival, token) {
        // A caller may lower its own authority, and never raise it.
        (Arrival::Local(Principal::User), _) if let Some(guest) = guest => guest,
        // A token gives an agent nothing more.
        (Arrival::Local(Principal::User) | Arrival::Network, token @ Some(_)) => {
            daemon.holder_of(token).await?
        }
        (Arrival::Local(principal), _) => principal,
        (Arrival::Network, None) => {
            let cookie = daemon.token_in_cookie(headers);
            if cookie.is_some() && !only_reads {
                require_origin(headers)?;
            }
            daemon.holder_of(cookie).await?
        }
    };
    // Reads bring no command to the core, and a worker's token allows none.
    if principal.is_worker() && !request.uri().path().starts_with("/api/work.") {
        daemon.mailbox.command(principal, Command::Intend(Deed::Read)).await?;
    }
    if principal != Principal::Unknown {
        request.extensions_mut().insert(principal);
        return Ok(next.run(request).await);
    }
    if only_reads && text(headers, header::ACCEPT).is_some_and(|it| it.contains("text/html")) {
        return Ok((StatusCode::UNAUTHORIZED, enter::page()).into_response());
    }
    let refusal = Code::Unauthenticated.because("heeler cannot tell who is calling");
    Err(refusal.hint("send a token from `heeler token create` as Authorization: Bearer").into())
}

/// A browser adds its cookie to a call from any page, so the call must say from which.
/// [`check_site`] has refused a foreign one.
pub fn require_origin(headers: &HeaderMap) -> Result<(), Refusal> {
    if headers.contains_key(header::ORIGIN) {
        return Ok(());
    }
    Err(Code::Forbidden
        .because("a browser's call must name its Origin")
        .hint("outside the panel, send a token as Authorization: Bearer"))
}

impl Daemon {
    pub(super) async fn holder_of(&self, token: Option<String>) -> Result<Principal, Refusal> {
        let Some(token) = token else { return Ok(Principal::Unknown) };
        self.mailbox.read(move |core| core.bearer(&token)).await
    }
}
