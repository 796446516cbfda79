//! The client's side of the attach protocol: every frame of a session, once and in order.

use futures_util::{SinkExt, StreamExt};
use heeler_core::attach::{Call, Frame, Told};
use heeler_core::id::SessionId;
use heeler_core::refusal::Refusal;
use heeler_home::SocketPath;
use tokio::net::UnixStream;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use tokio_tungstenite::tungstenite::{self, Message};
use tokio_tungstenite::{WebSocketStream, client_async_with_config};

use super::{Client, Miss, unreadable};

pub struct Attachment {
    socket: WebSocketStream<UnixStream>,
    session: SessionId,
    lines: Option<usize>,
    /// The newest frame that was passed on.
    seq: Option<u64>,
    /// Frames are dropped until the reply to `bg-attach`, after which they come again.
    attaching: bool,
    /// The newest frame that there was at that reply.
    latest: u64,
}

impl Attachment {
    pub async fn open(
        client: &Client,
        session: SessionId,
        lines: Option<usize>,
    ) -> Result<Self, Refusal> {
        let socket = client.web_socket().await?;
        let mut attachment =
            Self { socket, session, lines, seq: None, attaching: false, latest: 0 };
        attachment.attach().await;
        Ok(attachment)
    }

    /// Goes on from the newest frame, with the next daemon if need be.
    pub async fn reopen(&mut self, client: &Client) -> Result<(), Refusal> {
        self.socket = client.web_socket().await?;
        self.attach().await;
        Ok(())
    }

    /// A failure shows at the next read.
    pub async fn send(&mut self, call: Call) {
        let frame = heeler_core::json::Json::of(&Frame { id: None, body: call });
        self.socket.send(Message::text(frame.text())).await.ok();
    }

    /// `None` once the connection has ended. Safe to cancel; give each frame to [`Self::admit`].
    pub async fn read(&mut self) -> Option<Told> {
        loop {
            // A newer daemon may push kinds of frame that this client has no use for.
            if let Message::Text(text) = self.socket.next().await?.ok()?
                && let Ok(Frame { body, .. }) = serde_json::from_str(&text)
            {
                return Some(body);
            }
        }
    }

    /// Drops what is repeated or out of order, and fetches what is missing.
    pub async fn admit(&mut self, mut told: Told) -> Result<Option<Told>, Refusal> {
        let next = self.seq.map_or(0, |seq| seq + 1);
        match &mut told {
            Told::Error(refusal) if self.seq.is_none() => return Err(refusal.clone()),
            Told::Attach { latest_seq, replay, log, .. } => {
                (self.attaching, self.latest) = (false, *latest_seq);
                match replay {
                    Some(replay) if !replay.replay_truncated => log.clear(),
                    _ => self.seq = Some(*latest_seq),
                }
            }
            Told::Log { seq, .. } | Told::Event { seq, .. } => {
                if !self.attaching && *seq > next {
                    self.attach().await;
                }
                if self.attaching || *seq < next {
                    return Ok(None);
                }
                self.seq = Some(*seq);
            }
            Told::Lag { recovery: Some(it), .. } if !self.attaching && it.latest_seq >= next => {
                self.attach().await;
            }
            _ => {}
        }
        Ok(Some(told))
    }

    /// Every frame that there was at the last [`Self::attach`] has been passed on.
    pub fn has_caught_up(&self) -> bool {
        !self.attaching && self.seq >= Some(self.latest)
    }

    pub async fn attach(&mut self) {
        self.attaching = true;
        let bg_id = self.session.to_string();
        self.send(Call::Attach { bg_id, lines: self.lines, since_seq: self.seq }).await;
    }
}

impl Client {
    async fn web_socket(&self) -> Result<WebSocketStream<UnixStream>, Refusal> {
        // A reply can hold a whole transcript.
        let config = WebSocketConfig::default().max_frame_size(None).max_message_size(None);
        let open = async || {
            let socket = SocketPath::new(&self.home.socket()).map_err(|_| Miss::Absent)?;
            let stream = UnixStream::connect(socket.path()).await.map_err(|_| Miss::Absent)?;
            match client_async_with_config("ws://localhost/ws", stream, Some(config)).await {
                Ok((socket, _)) => Ok(socket),
                Err(tungstenite::Error::Http(it)) => Err(Miss::Refused(unreadable(it.status()))),
                Err(_) => Err(Miss::Lost),
            }
        };
        self.retrying(true, open).await
    }
}
