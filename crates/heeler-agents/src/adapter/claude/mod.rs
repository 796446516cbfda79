//! Claude Code, over stream-json. A process holds one conversation at a time, and is cleared for
//! the next.

mod conversation;
mod failure;
mod gate;
mod launch;
mod meter;
mod output;
mod repository;
pub(crate) mod tool;
mod wire;

use heeler_core::agent::{Attempt, Order, SessionEvent};
use heeler_core::time::Time;
use serde_json::Value;

use self::conversation::Conversation;
pub use self::launch::launch;
use self::wire::{Activity, Envelope, Line, System};
use super::{Adapter, NotProtocol, Outbox};

#[derive(Default)]
pub struct Claude {
    current: Option<(Attempt, Conversation)>,
    used: bool,
    busy: bool,
    /// It broke, or has run a background task, whose report could reach a later conversation.
    spoiled: bool,
}

/// The outbox, as one attempt sees it.
struct Voice<'a> {
    attempt: Attempt,
    out: &'a mut Outbox,
}

impl Voice<'_> {
    fn send(&mut self, message: &Value) {
        self.out.send(message);
    }

    fn report(&mut self, event: SessionEvent) {
        self.out.report(self.attempt, event);
    }
}

impl Claude {
    fn advance(&mut self, out: &mut Outbox) {
        let Some((attempt, conversation)) = &mut self.current else { return };
        self.spoiled |= conversation.is_broken();
        if conversation.advance(self.busy, &mut Voice { attempt: *attempt, out }) {
            out.report(*attempt, SessionEvent::Closed);
            self.current = None;
        }
    }
}

impl Adapter for Claude {
    fn handle_order(&mut self, attempt: Attempt, order: &Order, out: &mut Outbox) {
        let voice = &mut Voice { attempt, out };
        let current = self.current.as_mut().filter(|(open, _)| *open == attempt);
        match (order, current.map(|(_, conversation)| conversation)) {
            (Order::Open(spec), _) => {
                let open = if self.used { Conversation::clear } else { Conversation::greet };
                self.current = Some((attempt, open(spec.clone(), voice)));
                self.used = true;
            }
            (Order::Prompt { turn, text }, Some(it)) => it.prompt(*turn, text, voice),
            (Order::Interrupt { turn }, Some(it)) => it.interrupt(*turn, voice),
            (Order::Decide { call, decision }, Some(it)) => it.decide(call, decision, voice),
            (Order::Close, Some(it)) => it.close(self.busy, voice),
            (_, None) => {}
        }
        self.advance(out);
    }

    fn handle_line(&mut self, line: &str, at: Time, out: &mut Outbox) -> Result<(), NotProtocol> {
        match (serde_json::from_str(line), &mut self.current) {
            (Ok(Line::System(System::SessionStateChanged { state })), _) => {
                self.busy = state == Activity::Busy;
            }
            (Ok(Line::System(System::BackgroundTasksChanged { tasks })), _) => {
                self.spoiled |= !tasks.is_empty();
            }
            (Ok(line), Some((attempt, conversation))) => {
                conversation.handle_line(line, at, &mut Voice { attempt: *attempt, out });
            }
            _ => {
                let envelope: Envelope = serde_json::from_str(line).map_err(|_| NotProtocol)?;
                if let Some(id) = envelope.request_id.filter(|_| envelope.kind == "control_request")
                {
                    out.send(&wire::refusal(&id));
                }
            }
        }
        self.advance(out);
        Ok(())
    }

    fn is_clean(&self) -> bool {
        self.current.is_none() && !self.busy && !self.spoiled
    }
}
