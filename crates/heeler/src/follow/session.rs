//! Following a session: its output as it comes, and a line to steer it with.

use std::io::{self, IsTerminal};
use std::time::{Duration, Instant};

use crossterm::event::{Event as Input, KeyCode, KeyModifiers};
use heeler_core::api::ListAsks;
use heeler_core::attach::{Call, Event, Told};
use heeler_core::id::SessionId;
use heeler_core::session::{Group, SessionView, Status};
use tokio::signal::unix::SignalKind;
use tokio::time::sleep_until;

use super::asks::Asks;
use super::catch;
use crate::client::{Attachment, Client};
use crate::error::Result;
use crate::ui::{self, Draft, Keyboard, Ui};

/// An ask shows only as a line of the transcript, so asks are looked up this soon after any frame.
const LOOK_AFTER: Duration = Duration::from_millis(150);
/// An unfinished line is redrawn at the foot of the terminal until it is this many bytes long.
const LONGEST_TAIL: usize = 800;

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// Prints the transcript and nothing else.
    Reader,
    Watcher,
    /// Takes control, and steers from the keyboard.
    Driver,
}

struct Attached<'a> {
    ui: &'a Ui,
    client: &'a Client,
    session: SessionId,
    attachment: Attachment,
    role: Role,
    /// Another client has taken control.
    displaced: bool,
    working: bool,
    /// The newest event said that the agent has left.
    agent_left: bool,
    /// The session is over, and its last output may still be on the way.
    ended: Option<Box<SessionView>>,
    look_at: Option<Instant>,
    asks: Asks,
    draft: Draft,
    /// The transcript's unfinished last line.
    tail: String,
}

/// Why an attachment ends.
enum End {
    Detached,
    Session(Box<SessionView>),
    DaemonStopped,
}

pub async fn attach(
    ui: &Ui,
    client: &Client,
    session: SessionId,
    lines: Option<usize>,
    role: Role,
) -> Result {
    let attachment = Attachment::open(client, session, lines).await?;
    let (displaced, working, agent_left, look_at, asks, draft, tail) = Default::default();
    let mut attached = Attached {
        ui,
        client,
        session,
        attachment,
        role,
        displaced,
        working,
        agent_left,
        ended: None,
        look_at,
        asks,
        draft,
        tail,
    };
    let end = attached.until_end().await?;
    ui.erase()?;
    ui.print(&attached.tail)?;
    ui.note(&match end {
        _ if role == Role::Reader => return Ok(()),
        End::Detached => {
            format!("Detached; it goes on, and `heeler attach {session}` returns to it")
        }
        End::DaemonStopped => "The daemon has stopped".into(),
        End::Session(ended) => {
            let cause = ended.error.map(|error| format!(": {error}")).unwrap_or_default();
            format!("The session has ended as {}{cause}", ui::word(&ended.status))
        }
    })
}

impl Attached<'_> {
    async fn until_end(&mut self) -> Result<End> {
        let mut ctrl_c = catch(SignalKind::interrupt());
        let mut keyboard = (self.role == Role::Driver).then(Keyboard::take).transpose()?;
        self.take_control().await;
        loop {
            let look = sleep_until(self.look_at.unwrap_or_else(Instant::now).into());
            let end = tokio::select! {
                told = self.attachment.read() => match told {
                    Some(told) => self.hear(told).await?,
                    None => self.reopen().await?,
                },
                input = Keyboard::next(keyboard.as_mut()) => self.press(&input).await?,
                () = look, if self.look_at.is_some() => {
                    self.look_at = None;
                    let bg_id = self.session.to_string();
                    self.attachment.send(Call::View { bg_id, lines: Some(0) }).await;
                    None
                }
                _ = ctrl_c.recv() => Some(End::Detached),
            };
            let ended = self.ended.take_if(|_| self.attachment.has_caught_up());
            match end.or(ended.map(End::Session)) {
                Some(end) => return Ok(end),
                None => self.draw()?,
            }
        }
    }

    async fn hear(&mut self, told: Told) -> Result<Option<End>> {
        match self.attachment.admit(told).await? {
            Some(Told::Attach { log, replay, .. }) => {
                if replay.is_some_and(|replay| replay.replay_truncated) {
                    self.ui.warn("Some output was missed; here is the newest")?;
                }
                self.print(&log)?;
            }
            Some(Told::Log { chunk, .. }) => self.print(&chunk)?,
            Some(Told::Event { event, .. }) => self.agent_left = event == Event::TransportClosed,
            Some(Told::View { session, .. }) => return self.see(session).await.map(|()| None),
            Some(Told::Control { controlling, by, .. }) => {
                self.displaced = !controlling;
                by.iter().try_for_each(|by| self.ui.warn(&format!("Control was taken by {by}")))?;
            }
            Some(Told::Error(refusal)) => {
                self.ui.warn(&refusal.in_full())?;
                return Ok(None);
            }
            _ => {}
        }
        self.look_at.get_or_insert(Instant::now() + LOOK_AFTER);
        Ok(None)
    }

    async fn see(&mut self, session: SessionView) -> Result {
        if session.status != Status::Running {
            if self.ended.replace(session.into()).is_none() {
                self.attachment.attach().await;
            }
            return Ok(());
        }
        self.working = session.group != Group::Idle;
        let mut open = Vec::new();
        if session.group == Group::NeedsInput && self.role != Role::Reader {
            open = self.client.insist(&ListAsks {}).await?;
            open.retain(|ask| ask.session == Some(self.session));
        }
        self.asks.update(self.ui, &open, self.role == Role::Driver)?;
        Ok(())
    }

    async fn reopen(&mut self) -> Result<Option<End>> {
        // `daemon stop` ends the agent first; a crash or an upgrade leaves it working.
        if self.agent_left {
            return Ok(Some(End::DaemonStopped));
        }
        self.attachment.reopen(self.client).await?;
        if !self.displaced {
            self.take_control().await;
        }
        Ok(None)
    }

    async fn take_control(&mut self) {
        if self.role == Role::Driver {
            let bg_id = self.session.to_string();
            self.attachment.send(Call::Control { bg_id, release: false }).await;
        }
    }

    async fn press(&mut self, input: &Input) -> Result<Option<End>> {
        let bg_id = self.session.to_string();
        let key = input.as_key_event().map(|it| (it.code, it.modifiers == KeyModifiers::CONTROL));
        match key {
            Some((KeyCode::Char('d'), true)) => return Ok(Some(End::Detached)),
            Some((KeyCode::Char('t'), true)) => self.take_control().await,
            Some((KeyCode::Esc, _)) => self.attachment.send(Call::StopTurn { bg_id }).await,
            _ if self.is_deciding() => {
                self.asks.press(self.ui, self.client, input).await?;
                if self.asks.offer.is_none() {
                    self.look_at = Some(Instant::now());
                }
            }
            _ => {
                self.asks.offer.iter_mut().for_each(|offer| offer.hold(Instant::now()));
                if let Some(text) = self.draft.edit(input).filter(|text| !text.trim().is_empty()) {
                    self.attachment.send(Call::Prompt { bg_id, text }).await;
                }
            }
        }
        Ok(None)
    }

    /// A line that was begun before an ask came is finished first.
    fn is_deciding(&self) -> bool {
        self.asks.offer.is_some() && self.draft.is_empty()
    }

    fn print(&mut self, chunk: &str) -> Result {
        if self.role != Role::Driver || !io::stdout().is_terminal() {
            return self.ui.stream(chunk);
        }
        self.tail.push_str(chunk);
        let whole = self.tail.rfind('\n').map_or(0, |end| end + 1);
        let whole = if self.tail.len() - whole > LONGEST_TAIL { self.tail.len() } else { whole };
        let tail = self.tail.split_off(whole);
        self.ui.print(&std::mem::replace(&mut self.tail, tail))
    }

    fn draw(&self) -> Result {
        if self.role != Role::Driver {
            return Ok(());
        }
        let prompt = match &self.asks.offer {
            Some(offer) if self.is_deciding() => offer.prompt(self.ui),
            offer => {
                let keys = match (offer, self.displaced, self.working) {
                    (Some(_), ..) => "an ask waits: send or clear this line first",
                    (_, true, _) => "watching · Ctrl-T takes control · Ctrl-D detaches",
                    (.., true) => "working · Enter sends · Esc interrupts · Ctrl-D detaches",
                    (.., false) => "idle · Enter sends · Ctrl-D detaches",
                };
                [self.ui.look().line("", keys, ""), self.draft.shown("> ", self.ui)]
            }
        };
        self.ui.draw(None, &[&[self.tail.replace('\t', "    ")], &prompt[..]].concat())
    }
}
