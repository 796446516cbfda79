//! One process: its greeting, and a seat for each attempt in it.

use std::collections::BTreeMap;

use heeler_core::agent::{Attempt, Order, SessionEvent, TurnOutcome};
use heeler_core::time::Time;
use serde_json::Value;

use super::link::{IDS_PER_SEAT, Progress, Stage};
use super::message::{self, Message};
use super::{Conversation, Fault, Link, LinkOf, Protocol, Reply, Request};
use crate::adapter::{Adapter, NotProtocol, Outbox};

/// The first seat's ids begin above it.
const GREETING_ID: u64 = 1;

pub struct Client<P: Protocol> {
    protocol: P,
    greeting: Greeting,
    /// Numbered in the order of their `Open`.
    seats: BTreeMap<u64, Seat<P::Conversation>>,
    next_seat: u64,
    /// When the latest line was spooled.
    now: Time,
}

enum Greeting {
    Unsent,
    Sent,
    Answered,
    Failed(Fault),
}

struct Seat<C: Conversation> {
    progress: Progress<C::Method, C::Choices>,
    /// `None` until it is begun.
    conversation: Option<C>,
}

impl<P: Protocol> Client<P> {
    pub fn new(protocol: P) -> Self {
        let (greeting, now) = (Greeting::Unsent, Time::default());
        Self { protocol, greeting, seats: BTreeMap::new(), next_seat: 0, now }
    }

    fn find(&self, test: impl Fn(&Seat<P::Conversation>) -> bool) -> Option<u64> {
        self.seats.iter().find(|(_, seat)| test(seat)).map(|(number, _)| *number)
    }

    fn addressee(&self, params: &Value) -> Option<u64> {
        let Some(id) = params[P::ROUTE].as_str() else {
            // If there has only ever been one, a careless agent can mean no other.
            return (self.next_seat == 1).then_some(0);
        };
        self.find(|seat| seat.progress.vendor_id.as_deref() == Some(id))
    }

    /// Lets a conversation act, and then does whatever that has made possible.
    fn with<T>(
        &mut self,
        number: u64,
        out: &mut Outbox,
        act: impl FnOnce(&mut P::Conversation, &mut LinkOf<P::Conversation>) -> Option<T>,
    ) -> Option<T> {
        let Seat { progress, conversation } = self.seats.get_mut(&number)?;
        let (conversation, link) =
            (conversation.as_mut()?, &mut Link::new(progress, self.now, out));
        let result = act(conversation, link);
        advance(conversation, link);
        if progress.stage == Stage::Released {
            out.report(progress.attempt, SessionEvent::Closed);
            self.seats.remove(&number);
        }
        result
    }

    fn begin_queued(&mut self, out: &mut Outbox) {
        let mut opening = false;
        for Seat { progress, conversation } in self.seats.values_mut() {
            let must_wait = opening && self.protocol.opens_in_turn();
            let (spec, stage) = (progress.spec.clone(), progress.stage);
            let link = &mut Link::new(progress, self.now, out);
            match &self.greeting {
                Greeting::Failed(fault) if stage == Stage::Queued => link.broke(link.blame(fault)),
                Greeting::Answered if stage == Stage::Queued && !must_wait => {
                    link.progress.stage = Stage::Opening;
                    *conversation = Some(self.protocol.open(&spec, link));
                }
                _ => {}
            }
            opening |= progress.stage == Stage::Opening && !progress.closing;
        }
    }

    fn handle_reply(&mut self, id: u64, reply: Reply, out: &mut Outbox) {
        if id == GREETING_ID {
            let greeted = reply.and_then(|reply| self.protocol.greeted(&reply, out));
            self.greeting = greeted.map_or_else(Greeting::Failed, |()| Greeting::Answered);
        } else {
            self.with(id / IDS_PER_SEAT, out, |conversation, link| {
                let method = link.progress.calls.remove(&id)?;
                conversation.handle_reply(method, reply, link);
                Some(())
            });
        }
        self.begin_queued(out);
    }

    fn handle_request(&mut self, request: &Request, out: &mut Outbox) {
        let understood = self.addressee(request.params).and_then(|number| {
            self.with(number, out, |conversation, link| conversation.handle_request(request, link))
        });
        if understood.is_none() {
            out.send(&message::not_found(request.id));
        }
    }
}

/// Carries out the orders that were waiting for the conversation to reach its present stage.
fn advance<C: Conversation>(conversation: &mut C, link: &mut LinkOf<C>) {
    if link.progress.stage == Stage::Idle && !link.progress.closing {
        if let Some((turn, text)) = link.progress.prompt.take() {
            link.begin_turn(turn);
            conversation.prompt(&text, link);
        }
    } else if link.is_ending_turn() && !std::mem::replace(&mut link.progress.interrupted, true) {
        conversation.interrupt(link);
    }
    if !link.is_working() {
        for ask in link.withdraw(|_| true) {
            link.respond(&ask.id, conversation.answer(ask.choices, None));
        }
    }
    if link.progress.closing && matches!(link.progress.stage, Stage::Idle | Stage::Broken) {
        link.progress.stage = Stage::Releasing;
        conversation.release(link);
    }
}

impl<P: Protocol> Adapter for Client<P> {
    fn handle_order(&mut self, attempt: Attempt, order: &Order, out: &mut Outbox) {
        if let Order::Open(spec) = order {
            let progress = Progress::new(attempt, self.next_seat, spec.clone());
            self.seats.insert(self.next_seat, Seat { progress, conversation: None });
            self.next_seat += 1;
            if matches!(self.greeting, Greeting::Unsent) {
                out.send(&message::request(GREETING_ID, "initialize", self.protocol.greeting()));
                self.greeting = Greeting::Sent;
            }
        }
        let Some(number) = self.find(|seat| seat.progress.attempt == attempt) else { return };
        let Some(Seat { progress, conversation }) = self.seats.get_mut(&number) else { return };
        let mut link = Link::new(progress, self.now, out);
        match (order, conversation) {
            (Order::Prompt { turn, text }, _) => link.progress.prompt = Some((*turn, text.clone())),
            (Order::Interrupt { turn }, _) => {
                if link.progress.prompt.take_if(|(waiting, _)| waiting == turn).is_some() {
                    let outcome = TurnOutcome::Interrupted;
                    link.report(SessionEvent::TurnEnded { turn: *turn, outcome });
                } else if link.progress.turn == *turn {
                    link.cut_short(TurnOutcome::Interrupted);
                }
            }
            (Order::Decide { call, decision }, Some(conversation)) => {
                if let Some(ask) = link.progress.asks.remove(call) {
                    link.respond(&ask.id, conversation.answer(ask.choices, Some(decision)));
                }
            }
            (Order::Close, Some(_)) => {
                link.progress.closing = true;
                link.cut_short(TurnOutcome::Interrupted);
            }
            (Order::Close, None) => {
                link.report(SessionEvent::Closed);
                self.seats.remove(&number);
            }
            (Order::Open(_) | Order::Decide { .. }, _) => {}
        }
        self.with(number, out, |_, _| Some(()));
        self.begin_queued(out);
    }

    fn handle_line(&mut self, line: &str, at: Time, out: &mut Outbox) -> Result<(), NotProtocol> {
        self.now = at;
        match Message::parse(line).ok_or(NotProtocol)? {
            Message::Reply { id, reply } => self.handle_reply(id, reply, out),
            Message::Request { id, method, params } => {
                self.handle_request(&Request { id: &id, method: &method, params: &params }, out);
            }
            Message::Notification { method, params } => {
                let numbers: Vec<_> = match P::BROADCASTS.contains(&method.as_str()) {
                    true => self.seats.keys().copied().collect(),
                    false => self.addressee(&params).into_iter().collect(),
                };
                for number in numbers {
                    self.with(number, out, |conversation, link| {
                        conversation.handle_notification(&method, &params, link);
                        Some(())
                    });
                }
            }
            Message::Stray => {}
        }
        Ok(())
    }

    fn is_clean(&self) -> bool {
        self.seats.is_empty()
    }
}
