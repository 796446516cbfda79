//! Who is calling, told from how the call arrived.

use std::io;
use std::net::{IpAddr, SocketAddr};

use axum::extract::connect_info::Connected;
use axum::extract::{ConnectInfo, Request, State};
use axum::http::{HeaderMap, header};
use axum::middleware::Next;
use axum::response::Response;
use axum::serve::{IncomingStream, Listener};
use heeler_agents::{Caller, Pool};
use heeler_core::authority::Principal;
use heeler_core::refusal::{Code, Refusal};
use tokio::net::{TcpListener, TcpStream, UnixListener, UnixStream};

use super::Refused;
use crate::Daemon;

#[derive(Debug, Clone, Copy)]
pub enum Arrival {
    /// On the Unix socket, from a process that was this principal's when it connected.
    Local(Principal),
    Network,
}

pub struct Socket {
    listener: UnixListener,
    pool: Pool,
}

pub struct Network(pub TcpListener);

impl Socket {
    pub fn new(listener: UnixListener, pool: Pool) -> Self {
        Self { listener, pool }
    }

    fn principal(&self, stream: &UnixStream) -> Option<Principal> {
        let peer = stream
            .peer_cred()
            .ok()
            .filter(|peer| peer.uid() == rustix::process::getuid().as_raw())?;
        match self.pool.caller(peer.pid()?.try_into().ok()?) {
            Caller::Agent(owner) => Some(Principal::Agent(owner)),
            Caller::Outside => Some(Principal::User),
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

/// Gives the request its principal, or turns it away.
pub async fn admit(
    State(daemon): State<Daemon>,
    ConnectInfo(arrival): ConnectInfo<Arrival>,
    mut request: Request,
    next: Next,
) -> Result<Response, Refused> {
    let token = text(request.headers(), header::AUTHORIZATION).map(|value| {
        let (scheme, token) = value.split_once(' ').unwrap_or_default();
        if scheme.eq_ignore_ascii_case("bearer") { token.trim().to_owned() } else { String::new() }
    });
    if matches!(arrival, Arrival::Network) {
        check_site(request.headers(), daemon.address)?;
    }
    let principal = match (arrival, token) {
        // A token gives an agent nothing more.
        (Arrival::Local(Principal::User) | Arrival::Network, Some(token)) => {
            daemon.mailbox.read(move |core| core.bearer(&token)).await?
        }
        (Arrival::Local(principal), _) => principal,
        (Arrival::Network, None) => Principal::Unknown,
    };
    if principal == Principal::Unknown {
        let refusal = Code::Unauthenticated.because("heeler cannot tell who is calling");
        return Err(refusal
            .hint("send a token from `heeler token create` as Authorization: Bearer")
            .into());
    }
    request.extensions_mut().insert(principal);
    Ok(next.run(request).await)
}

/// Keeps out a web page, also one whose own name has been pointed at this machine.
fn check_site(headers: &HeaderMap, address: SocketAddr) -> Result<(), Refusal> {
    let host = text(headers, header::HOST).unwrap_or_default();
    let name = host.strip_suffix(&format!(":{}", address.port())).unwrap_or(host);
    let is_own =
        |ip: IpAddr| ip.is_loopback() || ip == address.ip() || address.ip().is_unspecified();
    let host_is_own =
        name == "localhost" || name.trim_matches(['[', ']']).parse().is_ok_and(is_own);
    let origin_is_own =
        headers.get(header::ORIGIN).is_none_or(|origin| *origin == format!("http://{host}"));
    if host_is_own && origin_is_own {
        return Ok(());
    }
    Err(Code::Forbidden
        .because("the call names a foreign Host or Origin")
        .hint(format!("call http://{address}")))
}

fn text(headers: &HeaderMap, name: header::HeaderName) -> Option<&str> {
    headers.get(name)?.to_str().ok()
}
