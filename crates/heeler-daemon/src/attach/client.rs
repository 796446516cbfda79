//! Answers one client's calls. Authority is checked by the routes that they go through.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::io;

use heeler_core::api::{ListSessions, ResumeSession, ShowSession, Steer, SteerSession};
use heeler_core::attach::{Call, Hello, Replay, Told, VERSION};
use heeler_core::authority::Principal;
use heeler_core::command::Command;
use heeler_core::id::SessionId;
use heeler_core::refusal::{Code, Refusal};
use heeler_core::session::SessionView;

use super::control::Control;
use super::stream::Stream;
use crate::Daemon;
use crate::api::Handle;
use crate::transcript::Tail;

const LOG_LINES: usize = 100;
const LOG_BYTES: usize = 256 << 10;

pub struct Client {
    daemon: Daemon,
    principal: Principal,
    pub streams: BTreeMap<SessionId, Stream>,
    pub control: Control,
}

impl Client {
    pub fn new(daemon: Daemon, principal: Principal) -> Self {
        let control = Control::new(&daemon.controls, principal);
        Self { daemon, principal, streams: BTreeMap::new(), control }
    }

    pub async fn answer(&mut self, call: Call) -> Result<Told, Refusal> {
        Ok(match call {
            Call::List { all } => {
                Told::List { sessions: self.call(ListSessions { all: all == Some(true) }).await? }
            }
            Call::View { bg_id, lines } => {
                self.view(self.find(bg_id).await?, lines).map_err(unreadable)?
            }
            Call::Attach { bg_id, lines, since_seq } => {
                // Refuses a session that is only reported, of which nothing would ever come.
                self.daemon.find_session(&bg_id).await?;
                self.attach(self.find(bg_id).await?, lines, since_seq).map_err(unreadable)?
            }
            Call::Detach { bg_id } => {
                let bg_id = self.find(bg_id).await?.id;
                self.streams.remove(&bg_id);
                self.control.release(bg_id);
                Told::Detach { bg_id }
            }
            Call::Prompt { bg_id, text } => {
                Told::Prompt { bg_id: self.steer(bg_id, Steer::Send(text)).await?.id, sent: true }
            }
            Call::StopTurn { bg_id } => {
                Told::StopTurn { bg_id: self.steer(bg_id, Steer::Interrupt).await?.id, sent: true }
            }
            Call::Stop { bg_id } => Told::Stop { session: self.steer(bg_id, Steer::Stop).await? },
            Call::Rename { bg_id: id, title } => {
                let rename = SteerSession { id, steer: Steer::Rename(title) };
                Told::Rename { session: self.call(rename).await? }
            }
            Call::Resume { bg_id, text } => {
                let resume = ResumeSession { id: self.free(bg_id).await?, text, environment: None };
                Told::Resume { session: self.call(resume).await? }
            }
            Call::Control { bg_id, release } => {
                let bg_id = self.find(bg_id).await?.id;
                if release {
                    self.control.release(bg_id);
                } else if let Some(before) = self.control.take(bg_id)? {
                    let displace = Command::Displace(bg_id, before);
                    // It has control, whether or not the notice can be stored.
                    self.daemon.mailbox.command(self.principal, displace).await.ok();
                }
                Told::Control { bg_id, controlling: !release, by: None }
            }
        })
    }

    fn view(&self, session: SessionView, lines: Option<usize>) -> io::Result<Told> {
        let tail = self.daemon.transcripts.reader(session.id)?.tail();
        Ok(Told::View { log: self.log(session.id, tail, lines)?, session })
    }

    fn attach(
        &mut self,
        session: SessionView,
        lines: Option<usize>,
        since: Option<u64>,
    ) -> io::Result<Told> {
        let bg_id = session.id;
        let reader = self.daemon.transcripts.reader(bg_id)?;
        let tail = reader.tail();
        let log = self.log(bg_id, tail, lines)?;
        let replay = match (self.streams.entry(bg_id), since) {
            (Entry::Occupied(_), None) => {
                Some(Replay { reattached: true, replayed: 0, replay_truncated: false })
            }
            (entry, _) => {
                let stream = entry.or_insert_with(|| Stream::new(bg_id, reader));
                let replay = stream.replay(since.unwrap_or(tail.seq), tail)?;
                since.map(|_| replay)
            }
        };
        let hello = Hello { version: VERSION, session };
        Ok(Told::Attach { bg_id, hello, log, latest_seq: tail.seq, replay })
    }

    fn log(&self, session: SessionId, tail: Tail, lines: Option<usize>) -> io::Result<String> {
        self.daemon.transcripts.text(session, tail, lines.unwrap_or(LOG_LINES), LOG_BYTES)
    }

    async fn steer(&self, id: String, steer: Steer) -> Result<SessionView, Refusal> {
        self.call(SteerSession { id: self.free(id).await?, steer }).await
    }

    /// The whole id of a session that no other client controls.
    async fn free(&self, id: String) -> Result<String, Refusal> {
        let session = self.find(id).await?.id;
        self.control.check(session)?;
        Ok(session.to_string())
    }

    async fn find(&self, id: String) -> Result<SessionView, Refusal> {
        self.call(ShowSession { id }).await
    }

    async fn call<R: Handle>(&self, route: R) -> Result<R::Reply, Refusal> {
        self.daemon.call(self.principal, route).await
    }
}

pub fn unreadable(error: io::Error) -> Refusal {
    Code::Store.because(format!("cannot read the transcript: {error}"))
}
