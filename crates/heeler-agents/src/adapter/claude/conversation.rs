//! One attempt's stay in the process, from its first prompt to its close.

use std::mem;
use std::sync::Arc;

use heeler_core::agent::*;
use heeler_core::time::Time;
use serde_json::json;

use super::failure::{Trouble, cause};
use super::gate::{Gate, Held, Stage};
use super::output::Output;
use super::wire::{self, Ending, Hook, Lifecycle, Line, Request, Response, Retry, System};
use super::{Voice, launch};

pub struct Conversation {
    spec: Arc<Spec>,
    state: State,
    closing: bool,
    turn: Option<Turn>,
    gate: Gate,
    output: Output,
    trouble: Trouble,
}

/// A prompt is held back until the process is known to be fit for it.
#[derive(PartialEq)]
enum State {
    Greeting,
    Clearing { uuid: String, was_reset: bool },
    Ready,
    Broken,
}

struct Turn {
    number: u32,
    uuid: String,
    unsent: Option<Arc<str>>,
    /// Claude Code is done with the prompt. The turn ends when it is idle as well.
    done: bool,
    /// From the newest result.
    failure: Option<Failure>,
    /// heeler cut the turn short, with this outcome.
    verdict: Option<TurnOutcome>,
}

impl Conversation {
    /// The first conversation of a process.
    pub fn greet(spec: Arc<Spec>, voice: &mut Voice) -> Self {
        voice.send(&wire::initialize(launch::native_schema(&spec), spec.profile.skills.as_deref()));
        Self::new(spec, State::Greeting)
    }

    /// A later one. All that survives `/clear` is in the launch, and so is the same for both.
    pub fn clear(spec: Arc<Spec>, voice: &mut Voice) -> Self {
        let uuid = wire::uuid(&voice.attempt);
        voice.send(&wire::command(&uuid, "/clear"));
        Self::new(spec, State::Clearing { uuid, was_reset: false })
    }

    fn new(spec: Arc<Spec>, state: State) -> Self {
        let (gate, output, trouble) = Default::default();
        Self { spec, state, closing: false, turn: None, gate, output, trouble }
    }

    pub fn is_broken(&self) -> bool {
        self.state == State::Broken
    }

    pub fn prompt(&mut self, number: u32, text: &Arc<str>, voice: &mut Voice) {
        let uuid = wire::uuid(&(voice.attempt, number, text));
        let unsent = Some(text.clone());
        self.turn = Some(Turn { number, uuid, unsent, done: false, failure: None, verdict: None });
    }

    pub fn interrupt(&mut self, number: u32, voice: &mut Voice) {
        if self.turn.as_ref().is_some_and(|turn| turn.number == number) {
            self.cut_short(TurnOutcome::Interrupted, voice);
        }
    }

    pub fn decide(&mut self, call: &CallId, decision: &Decision, voice: &mut Voice) {
        self.gate.decide(call, decision, voice);
    }

    pub fn close(&mut self, busy: bool, voice: &mut Voice) {
        self.closing = true;
        if self.turn.is_some() {
            self.cut_short(TurnOutcome::Interrupted, voice);
        } else if busy && self.state == State::Ready {
            voice.send(&wire::interrupt());
        }
    }

    /// Does what the last order or line has made possible, and tells whether it has closed.
    pub fn advance(&mut self, busy: bool, voice: &mut Voice) -> bool {
        if let Some(turn) = &mut self.turn
            && self.state == State::Ready
            && let Some(text) = turn.unsent.take()
        {
            self.output.answer = Default::default();
            voice.send(&wire::prompt(&turn.uuid, &text));
        }
        if let Some(turn) = self.turn.take_if(|turn| turn.done && !busy) {
            self.end(turn, voice);
        }
        let at_rest = self.state == State::Ready && self.turn.is_none() && !busy;
        self.closing && (at_rest || self.is_broken())
    }

    pub fn handle_line(&mut self, line: Line, at: Time, voice: &mut Voice) {
        match line {
            Line::ControlRequest { request_id, request } => self.answer(request_id, request, voice),
            _ if self.is_broken() => {}
            Line::System(System::Init { session_id, model, mode }) => {
                voice.report(SessionEvent::Opened { vendor_id: session_id, model: Some(model) });
                self.check_mode(&mode, voice);
            }
            line if self.state != State::Ready => self.get_ready(line, voice),
            Line::System(System::ApiRetry(retry)) => self.handle_retry(&retry, at, voice),
            Line::StreamEvent { event, parent_tool_use_id: None } => {
                self.output.handle_stream(event, voice);
            }
            Line::Assistant(assistant) => match assistant.error {
                Some(error) => self.trouble.error = Some(error),
                None => self.output.handle_assistant(assistant, voice),
            },
            Line::User(user) => self.output.handle_user(user, voice),
            Line::Result(ending) => self.handle_ending(ending, voice),
            Line::CommandLifecycle { command_uuid, state: Lifecycle::Over } => {
                if let Some(turn) = &mut self.turn {
                    turn.done |= turn.uuid == command_uuid;
                }
            }
            Line::RateLimitEvent { rate_limit_info } => self.trouble.note(rate_limit_info),
            Line::ControlCancelRequest { request_id } => self.gate.withdraw(&request_id, voice),
            _ => {}
        }
    }

    fn get_ready(&mut self, line: Line, voice: &mut Voice) {
        match (&mut self.state, line) {
            (State::Greeting, Line::ControlResponse { response }) => self.greeted(response, voice),
            (State::Greeting, Line::Result(ending)) => {
                let class = match self.spec.start {
                    Start::Fresh => FailureClass::Permanent,
                    Start::Resume(_) | Start::Fork(_) => FailureClass::CannotResume,
                };
                self.fail(class.because(cause(&ending)), voice);
            }
            (State::Clearing { was_reset, .. }, Line::ConversationReset {}) => *was_reset = true,
            (State::Clearing { uuid, was_reset }, Line::Result(ending))
                if ending.user_message_uuid.as_ref() == Some(uuid) =>
            {
                if *was_reset {
                    self.state = State::Ready;
                } else {
                    let cause = "Claude Code did not clear its last conversation";
                    self.fail(FailureClass::Transient.because(cause), voice);
                }
            }
            _ => {}
        }
    }

    fn greeted(&mut self, response: Response, voice: &mut Voice) {
        match response.response.and_then(|greeting| greeting.current_permission_mode) {
            Some(mode) => {
                self.state = State::Ready;
                self.check_mode(&mode, voice);
            }
            None => {
                let cause =
                    response.error.as_deref().unwrap_or("it is too old; run `claude update`");
                let message = format!("Claude Code cannot work with heeler: {cause}");
                self.fail(FailureClass::Permanent.because(message), voice);
            }
        }
    }

    fn check_mode(&mut self, mode: &str, voice: &mut Voice) {
        if mode != launch::MODE_AS_REPORTED {
            let message = format!(
                "Claude Code is in the permission mode {mode}, which heeler did not ask for. \
                 Remove what sets it from the agent's command in config"
            );
            self.fail(FailureClass::Refused.because(message), voice);
        }
    }

    fn answer(&mut self, request_id: String, request: Request, voice: &mut Voice) {
        let (stage, call) = match request {
            Request::CanUseTool(call) => (Stage::Prompt, call),
            Request::HookCallback { input: Hook::PreToolUse(call) } => (Stage::Hook, call),
            Request::HookCallback { input: Hook::Stop {} } => {
                // Left alone, Claude Code would correct an answer in prose, and heeler not count it.
                let carry_on = self.output.answer.structured.is_some();
                return voice.send(&wire::reply(&request_id, json!({"continue": carry_on})));
            }
        };
        let held = Held { request_id, stage, call };
        if self.state == State::Ready && !self.closing {
            self.gate.admit(held, &self.spec, voice);
        } else {
            held.deny("The session is over", voice);
        }
    }

    fn handle_retry(&mut self, retry: &Retry, at: Time, voice: &mut Voice) {
        let failure = self.trouble.of_retry(retry, at);
        // One retry may renew a token. The other nine would take minutes to say the same.
        if failure.class == FailureClass::Login && retry.attempt > 1 {
            self.cut_short(TurnOutcome::Failed(failure), voice);
        } else {
            voice.report(SessionEvent::Retrying(failure));
        }
    }

    fn handle_ending(&mut self, ending: Ending, voice: &mut Voice) {
        // An answer that fails Claude Code's own check is still the core's to judge.
        let failed = ending.is_error && ending.subtype != "error_max_structured_output_retries";
        let failure = failed.then(|| self.trouble.of_ending(&ending));
        self.output.meter.bill(ending.model_usage_since_last_result.into_values());
        voice.report(SessionEvent::Usage(self.output.meter.total()));
        if !ending.result.is_empty() {
            self.output.answer.prose = ending.result;
        }
        if let Some(turn) = &mut self.turn {
            turn.failure = failure;
        }
    }

    fn cut_short(&mut self, verdict: TurnOutcome, voice: &mut Voice) {
        let Some(turn) = self.turn.as_mut().filter(|turn| turn.verdict.is_none()) else { return };
        turn.verdict = Some(verdict);
        match turn.unsent.take() {
            Some(_) => turn.done = true,
            None => voice.send(&wire::interrupt()),
        }
    }

    fn end(&mut self, turn: Turn, voice: &mut Voice) {
        if turn.verdict.is_some() {
            // Tokens may have streamed after the last result, and were reported without a cost.
            voice.report(SessionEvent::Usage(self.output.meter.total()));
        }
        self.gate.withdraw_all(voice);
        let answer = mem::take(&mut self.output.answer);
        let said = TurnOutcome::Said(answer.structured.unwrap_or(answer.prose).into());
        let outcome = turn.verdict.or(turn.failure.map(TurnOutcome::Failed)).unwrap_or(said);
        voice.report(SessionEvent::TurnEnded { turn: turn.number, outcome });
    }

    fn fail(&mut self, failure: Failure, voice: &mut Voice) {
        self.cut_short(TurnOutcome::Interrupted, voice);
        self.turn = None;
        self.state = State::Broken;
        voice.report(SessionEvent::Broke(failure));
    }
}
