//! How far an attempt has come, and a conversation's way to the agent and to the core.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use heeler_core::agent::{Attempt, CallId, Failure, FailureClass, SessionEvent, Spec, TurnOutcome};
use heeler_core::time::Time;
use serde_json::Value;

use super::fault::login_advice;
use super::{Fault, Method, Request, message};
use crate::adapter::Outbox;

/// An id is made of the seat, the turn and the method, and not of a count of messages. So a version
/// of heeler that sends one more message still understands the replies in an older one's spool.
pub const IDS_PER_SEAT: u64 = 10_000_000;
const IDS_PER_TURN: u64 = 100;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Stage {
    Queued,
    Opening,
    Idle,
    Turn,
    Broken,
    Releasing,
    Released,
}

pub struct Progress<M, C> {
    pub attempt: Attempt,
    pub spec: Arc<Spec>,
    pub stage: Stage,
    pub vendor_id: Option<String>,
    /// It came before the conversation was open.
    pub prompt: Option<(u32, Arc<str>)>,
    pub turn: u32,
    /// The agent has been told to end this turn.
    pub interrupted: bool,
    pub closing: bool,
    /// heeler's requests that have no reply yet.
    pub calls: HashMap<u64, M>,
    /// The agent's requests that have no decision yet.
    pub asks: BTreeMap<CallId, Ask<C>>,
    seat: u64,
    /// How this turn ends, once heeler has decided to end it.
    verdict: Option<TurnOutcome>,
    times_asked: HashMap<String, u32>,
}

pub struct Ask<C> {
    pub id: Value,
    pub choices: C,
    is_reported: bool,
}

impl<M, C> Progress<M, C> {
    pub fn new(attempt: Attempt, seat: u64, spec: Arc<Spec>) -> Self {
        Self {
            attempt,
            spec,
            stage: Stage::Queued,
            vendor_id: None,
            prompt: None,
            turn: 0,
            interrupted: false,
            closing: false,
            calls: HashMap::new(),
            asks: BTreeMap::new(),
            seat,
            verdict: None,
            times_asked: HashMap::new(),
        }
    }
}

pub struct Link<'a, M, C> {
    pub(super) progress: &'a mut Progress<M, C>,
    pub now: Time,
    out: &'a mut Outbox,
}

impl<'a, M: Method, C> Link<'a, M, C> {
    pub(super) fn new(progress: &'a mut Progress<M, C>, now: Time, out: &'a mut Outbox) -> Self {
        Self { progress, now, out }
    }

    pub fn spec(&self) -> &Spec {
        &self.progress.spec
    }

    pub fn vendor_id(&self) -> Option<&str> {
        self.progress.vendor_id.as_deref()
    }

    /// From now on the agent's messages about this id come here.
    pub fn listen_to(&mut self, vendor_id: &str) {
        self.progress.vendor_id = Some(vendor_id.to_owned());
    }

    pub fn call(&mut self, method: M, params: Value) {
        let (name, number) = method.wire();
        let in_seat = (u64::from(self.progress.turn) * IDS_PER_TURN + number) % IDS_PER_SEAT;
        let id = self.progress.seat * IDS_PER_SEAT + in_seat;
        self.progress.calls.insert(id, method);
        self.out.send(&message::request(id, name, params));
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.out.send(&message::notification(method, params));
    }

    pub fn respond(&mut self, id: &Value, result: Value) {
        self.out.send(&message::response(id, result));
    }

    pub fn report(&mut self, event: SessionEvent) {
        self.out.report(self.progress.attempt, event);
    }

    /// Keeps a request until it is decided, and reports it. One that comes outside a turn, or in
    /// one that is being ended, is cancelled instead.
    pub fn ask(
        &mut self,
        request: &Request,
        call: &str,
        choices: C,
        event: impl FnOnce(CallId) -> SessionEvent,
    ) {
        // An agent may ask twice about one call.
        let times = self.progress.times_asked.entry(call.to_owned()).or_default();
        *times += 1;
        let call = CallId(if *times == 1 { call.to_owned() } else { format!("{call}#{times}") });
        let is_reported = self.is_working();
        self.progress
            .asks
            .insert(call.clone(), Ask { id: request.id.clone(), choices, is_reported });
        if is_reported {
            self.report(event(call));
        }
    }

    pub fn withdraw(&mut self, test: impl Fn(&Ask<C>) -> bool) -> Vec<Ask<C>> {
        let gone = self.progress.asks.extract_if(.., |_, ask| test(ask));
        let told = gone.map(|(call, ask)| {
            if ask.is_reported {
                self.out.report(self.progress.attempt, SessionEvent::Withdrawn { call });
            }
            ask
        });
        told.collect()
    }

    pub fn opened(&mut self, model: Option<String>) {
        if self.is_opening() {
            self.progress.stage = Stage::Idle;
        }
        let vendor_id = self.progress.vendor_id.clone().unwrap_or_default();
        self.report(SessionEvent::Opened { vendor_id, model });
    }

    pub fn broke(&mut self, failure: Failure) {
        self.progress.stage = Stage::Broken;
        self.report(SessionEvent::Broke(failure));
    }

    pub fn released(&mut self) {
        self.progress.stage = Stage::Released;
    }

    pub(super) fn begin_turn(&mut self, turn: u32) {
        self.progress.stage = Stage::Turn;
        self.progress.turn = turn;
        self.progress.interrupted = false;
    }

    pub fn is_opening(&self) -> bool {
        self.progress.stage == Stage::Opening
    }

    pub fn is_releasing(&self) -> bool {
        self.progress.stage == Stage::Releasing
    }

    pub fn is_in_turn(&self) -> bool {
        self.progress.stage == Stage::Turn
    }

    /// Has the turn interrupted. It ends with this outcome, whatever the agent then says.
    pub fn cut_short(&mut self, outcome: TurnOutcome) {
        if self.is_in_turn() {
            self.progress.verdict.get_or_insert(outcome);
        }
    }

    /// Cuts the turn short if the agent file allows no more than `made` requests to the model.
    pub fn limit_model_requests(&mut self, made: u32) {
        if let Some(most) = self.spec().profile.max_turns.filter(|most| made >= *most) {
            let why = format!("reached the agent file's maxTurns ({most}) without an answer");
            self.cut_short(TurnOutcome::Failed(FailureClass::Permanent.because(why)));
        }
    }

    pub(super) fn is_working(&self) -> bool {
        self.is_in_turn() && self.progress.verdict.is_none()
    }

    pub fn is_ending_turn(&self) -> bool {
        self.is_in_turn() && self.progress.verdict.is_some()
    }

    pub fn end_turn(&mut self, outcome: TurnOutcome) {
        if self.is_in_turn() {
            self.withdraw(|_| true);
            self.progress.stage = Stage::Idle;
            let outcome = self.progress.verdict.take().unwrap_or(outcome);
            self.report(SessionEvent::TurnEnded { turn: self.progress.turn, outcome });
        }
    }

    /// What an error of the agent calls for.
    pub fn blame(&self, fault: &Fault) -> Failure {
        self.explain(fault.class(self.now), &fault.message)
    }

    /// The agent's words, with the next step where there is one.
    pub fn explain(&self, class: FailureClass, cause: &str) -> Failure {
        if class == FailureClass::Login {
            let advice = login_advice(&self.spec().agent);
            return class.because(format!("{}. {advice}", cause.trim_end_matches('.')));
        }
        class.because(cause)
    }
}
