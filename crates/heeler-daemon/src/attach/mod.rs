//! The server of the attach protocol, which `docs/attach.md` describes.

mod client;
mod control;
mod stream;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::time::Duration;

use axum::Extension;
use axum::extract::State;
use axum::extract::ws::{Message, WebSocket, WebSocketUpgrade};
use axum::response::Response;
use futures_util::SinkExt;
use futures_util::future::select_all;
use heeler_core::attach::{Call, FRAME_LIMIT, Frame, Told};
use heeler_core::authority::Principal;
use heeler_core::id::SessionId;
use heeler_core::refusal::{Code, Refusal};
use heeler_core::text;
use serde::Deserialize;
use tokio::time::{Instant, timeout};
use tokio_tungstenite::tungstenite;

use crate::Daemon;
use client::Client;
pub use control::Controls;
use stream::Stream;

/// How long a client may block one write.
const PATIENCE: Duration = Duration::from_secs(30);
const BUFFER: usize = 16 << 10;

pub async fn upgrade(
    State(daemon): State<Daemon>,
    Extension(principal): Extension<Principal>,
    upgrade: WebSocketUpgrade,
) -> Response {
    // A frame somewhat over the limit is still read, so that its refusal can carry its `id`.
    upgrade
        .max_frame_size(4 * FRAME_LIMIT)
        .max_message_size(4 * FRAME_LIMIT)
        .read_buffer_size(BUFFER)
        .write_buffer_size(BUFFER)
        .on_upgrade(move |socket| serve(socket, daemon, principal))
}

/// Until the client leaves, or its token is revoked.
async fn serve(socket: WebSocket, daemon: Daemon, principal: Principal) {
    let client = Client::new(daemon.clone(), principal);
    let mut connection = Connection { socket, client, waited: Duration::ZERO };
    tokio::select! {
        () = async { while connection.step().await.is_ok() {} } => {}
        () = daemon.revocation(principal) => {}
    }
}

struct Connection {
    socket: WebSocket,
    client: Client,
    /// How long the last pushes took to send, if more were due by then.
    waited: Duration,
}

/// As much of a frame as its reply needs, whatever is wrong with the rest.
#[derive(Deserialize)]
struct Labelled {
    id: Option<serde_json::Value>,
}

/// The connection is over.
struct Closed;

impl Connection {
    async fn step(&mut self) -> Result<(), Closed> {
        tokio::select! {
            message = self.socket.recv() => match message.ok_or(Closed)? {
                Ok(Message::Text(text)) => self.answer(text.as_bytes()).await,
                Ok(Message::Binary(bytes)) => self.answer(&bytes).await,
                Ok(_) => Ok(()),
                Err(error) => self.close(unreceivable(error)).await,
            },
            () = any_ready(&mut self.client.streams) => self.push().await,
            told = self.client.control.displaced() => self.send(None, vec![told]).await,
        }
    }

    async fn answer(&mut self, bytes: &[u8]) -> Result<(), Closed> {
        let id = serde_json::from_slice::<Labelled>(bytes).ok().and_then(|it| it.id);
        let told = async { self.client.answer(parse(bytes)?).await }.await;
        self.send(id, vec![told.unwrap_or_else(Told::Error)]).await
    }

    /// A few frames of each stream, so that none starves another.
    async fn push(&mut self) -> Result<(), Closed> {
        let (waited, started) = (self.waited, Instant::now());
        for session in self.due().collect::<Vec<_>>() {
            match self
                .client
                .streams
                .get_mut(&session)
                .map(|stream| stream.next(waited))
                .transpose()
            {
                Ok(frames) => self.send(None, frames.unwrap_or_default()).await?,
                Err(error) => return self.close(client::unreadable(error)).await,
            }
        }
        let more_is_due = self.due().next().is_some();
        self.waited = if more_is_due { started.elapsed() } else { Duration::ZERO };
        Ok(())
    }

    fn due(&self) -> impl Iterator<Item = SessionId> {
        let behind = self.client.streams.iter().filter(|(_, stream)| stream.reader.behind() > 0);
        behind.map(|(session, _)| *session)
    }

    async fn send(
        &mut self,
        id: Option<serde_json::Value>,
        frames: Vec<Told>,
    ) -> Result<(), Closed> {
        let sending = async {
            for body in frames {
                let text =
                    serde_json::to_string(&Frame { id: id.clone(), body }).map_err(|_| Closed)?;
                self.socket.feed(Message::text(text)).await.map_err(|_| Closed)?;
            }
            self.socket.flush().await.map_err(|_| Closed)
        };
        timeout(PATIENCE, sending).await.map_err(|_| Closed)?
    }

    async fn close(&mut self, refusal: Refusal) -> Result<(), Closed> {
        self.send(None, vec![Told::Error(refusal)]).await.and(Err(Closed))
    }
}

async fn any_ready(streams: &mut BTreeMap<SessionId, Stream>) {
    if streams.is_empty() {
        return std::future::pending().await;
    }
    select_all(streams.values_mut().map(|stream| Box::pin(stream.reader.ready()))).await;
}

fn parse(bytes: &[u8]) -> Result<Call, Refusal> {
    if bytes.len() > FRAME_LIMIT {
        return Err(too_large());
    }
    serde_json::from_slice(bytes).map_err(|error| {
        let why = text::cut(&text::flatten(&error.to_string()), 300);
        Code::BadInput.because(format!("not a request of the attach protocol: {why}"))
    })
}

fn unreceivable(error: axum::Error) -> Refusal {
    match error.into_inner().downcast::<tungstenite::Error>().as_deref() {
        Ok(tungstenite::Error::Capacity(_)) => too_large(),
        _ => Code::BadInput.because("not a valid WebSocket frame"),
    }
}

fn too_large() -> Refusal {
    Code::TooLarge.because(format!("a frame may be {} MiB at most", FRAME_LIMIT >> 20))
}
