//! One Codex thread, from its start until Codex lets go of it.

use heeler_core::agent::{
    Decision, Effort, Failure, FailureClass, SessionEvent, Spec, Start, TurnOutcome,
};
use heeler_core::time::Time;
use heeler_core::usage::Usage;
use serde_json::{Value, json};

use super::failure;
use super::schema::Strict;
use super::settings::{self, Access};
use super::turn::{Turn, Wanted};
use crate::adapter::rpc::{self, Conversation, Fault, Reply, Request};

pub const RATE_LIMITS: &str = "account/rateLimits/updated";

pub type Link<'a> = rpc::Link<'a, Method, Wanted>;

#[derive(Clone, Copy)]
pub enum Method {
    ReadAccount,
    ReadConfig,
    Start,
    Resume,
    Fork,
    SetAccess,
    StartTurn,
    Interrupt,
    /// Ends the thread's commands, which outlive an interrupt.
    EndCommands,
    Unsubscribe,
}

impl rpc::Method for Method {
    fn wire(self) -> (&'static str, u64) {
        match self {
            Self::ReadAccount => ("account/read", 2),
            Self::ReadConfig => ("config/read", 3),
            Self::Start => ("thread/start", 4),
            Self::Resume => ("thread/resume", 5),
            Self::Fork => ("thread/fork", 6),
            Self::SetAccess => ("thread/settings/update", 7),
            Self::StartTurn => ("turn/start", 8),
            Self::Interrupt => ("turn/interrupt", 9),
            Self::EndCommands => ("thread/backgroundTerminals/clean", 10),
            Self::Unsubscribe => ("thread/unsubscribe", 11),
        }
    }
}

pub struct Thread {
    schema: Option<Strict>,
    /// Goes before the first prompt.
    preface: String,
    turn: Turn,
    spent: Usage,
    /// The thread's own total as last heard, which goes on from earlier attempts.
    thread_total: Option<Usage>,
    /// When the account's spent limits are lifted.
    reset: Option<Time>,
}

impl Thread {
    pub fn open(spec: &Spec, preface: String, link: &mut Link) -> Self {
        link.call(Method::ReadAccount, json!({}));
        Self {
            schema: spec.schema.as_ref().and_then(Strict::of),
            preface,
            turn: Turn::default(),
            spent: Usage::default(),
            thread_total: None,
            reset: None,
        }
    }

    fn count(&mut self, params: &Value, link: &mut Link) {
        let [total, last] = ["total", "last"].map(|part| tokens(&params["tokenUsage"][part]));
        let growth = self.thread_total.replace(total).map_or(last, |known| total.beyond(&known));
        if self.turn.owns(&params["turnId"]) && growth != Usage::default() {
            self.spent += growth;
            self.turn.model_requests += 1;
            link.report(SessionEvent::Usage(self.spent));
        }
    }

    fn end_turn(&mut self, turn: &Value, link: &mut Link) {
        if link.is_ending_turn() {
            return call(link, Method::EndCommands, json!({}));
        }
        link.end_turn(match turn["status"].as_str() {
            Some("completed") => self.turn.outcome(self.schema.as_ref()),
            Some("interrupted") => {
                TurnOutcome::Failed(FailureClass::Transient.because("Codex ended its own turn"))
            }
            _ => TurnOutcome::Failed(self.blame(&turn["error"], link)),
        });
    }

    fn blame(&self, error: &Value, link: &Link) -> Failure {
        let (class, cause) = failure::of(error, self.reset, link.now);
        link.explain(class, &cause)
    }
}

/// Takes a reply on the way to the first prompt, and makes the next request.
fn set_up(to: Method, reply: Reply, link: &mut Link) -> Result<(), Failure> {
    match (to, reply) {
        (Method::ReadAccount, Ok(account)) if super::lacks_login(&account) => {
            return Err(link.explain(FailureClass::Login, "Codex is not logged in"));
        }
        (Method::ReadAccount, _) if settings::limits_mcp(&link.spec().profile) => {
            link.call(Method::ReadConfig, json!({"cwd": link.spec().directory.to_string_lossy()}));
        }
        (Method::ReadAccount, _) => begin(&Value::Null, link),
        (Method::ReadConfig, Ok(reply)) => begin(&reply["config"]["mcp_servers"], link),
        (Method::SetAccess, Ok(_)) => {}
        (_, Ok(reply)) => {
            let nameless = || FailureClass::Permanent.because("Codex gave the thread no id");
            link.listen_to(reply["thread"]["id"].as_str().ok_or_else(nameless)?);
            call(link, Method::SetAccess, Access::of(link.spec()).params());
        }
        (_, Err(fault)) => return Err(setup_failure(to, &fault, link)),
    }
    Ok(())
}

fn begin(mcp_servers: &Value, link: &mut Link) {
    let method = match link.spec().start {
        Start::Fresh => Method::Start,
        Start::Resume(_) => Method::Resume,
        Start::Fork(_) => Method::Fork,
    };
    link.call(method, settings::of_thread(link.spec(), mcp_servers));
}

fn setup_failure(to: Method, fault: &Fault, link: &Link) -> Failure {
    let because = |class: FailureClass, what| class.because(format!("{what}: {}", fault.message));
    match to {
        // The attempt before may still be letting go of it.
        Method::Resume
            if ["active writer", "closing"].iter().any(|it| fault.message.contains(it)) =>
        {
            because(FailureClass::Transient, "the conversation is still open in Codex")
        }
        Method::Resume => because(FailureClass::CannotResume, "Codex cannot resume"),
        Method::SetAccess => because(FailureClass::Refused, "Codex refuses heeler's permissions"),
        _ => link.blame(fault),
    }
}

/// The thread is open once Codex says that it has the permissions that it was given.
fn read_back(settings: &Value, link: &mut Link) {
    if Access::of(link.spec()).holds_in(settings) {
        link.opened(settings["model"].as_str().map(str::to_owned));
    } else {
        link.broke(FailureClass::Refused.because("Codex keeps other permissions than heeler set"));
    }
}

fn call(link: &mut Link, method: Method, mut params: Value) {
    params["threadId"] = json!(link.vendor_id());
    link.call(method, params);
}

fn tokens(figures: &Value) -> Usage {
    let count = |name: &str| figures[name].as_u64().unwrap_or_default();
    let cache_read = count("cachedInputTokens");
    let input = count("inputTokens").saturating_sub(cache_read);
    Usage { input, output: count("outputTokens"), cache_read, ..Usage::default() }
}

impl Conversation for Thread {
    type Method = Method;
    type Choices = Wanted;

    fn prompt(&mut self, text: &str, link: &mut Link) {
        self.turn = Turn::default();
        let params = json!({
            "input": [{"type": "text", "text": std::mem::take(&mut self.preface) + text}],
            "effort": link.spec().effort.map(|it| if it == Effort::Max { Effort::Xhigh } else { it }),
            "outputSchema": self.schema.as_ref().map(Strict::schema),
        });
        call(link, Method::StartTurn, params);
    }

    /// Does nothing until the turn has started, and is then called again.
    fn interrupt(&mut self, link: &mut Link) {
        if let Some(id) = &self.turn.id {
            call(link, Method::Interrupt, json!({"turnId": id}));
        }
    }

    fn release(&mut self, link: &mut Link) {
        match link.vendor_id() {
            Some(_) => call(link, Method::EndCommands, json!({})),
            None => link.released(),
        }
    }

    fn answer(&mut self, wanted: Wanted, decision: Option<&Decision>) -> Value {
        self.turn.denied = matches!(decision, Some(Decision::Deny(_)));
        wanted.answer(decision)
    }

    fn handle_reply(&mut self, to: Method, reply: Reply, link: &mut Link) {
        match (to, reply) {
            (Method::StartTurn, Err(fault)) => {
                link.end_turn(TurnOutcome::Failed(link.blame(&fault)))
            }
            (Method::EndCommands, _) if link.is_in_turn() => {
                link.end_turn(TurnOutcome::Interrupted)
            }
            (Method::EndCommands, _) => call(link, Method::Unsubscribe, json!({})),
            // It cannot be resumed, here or elsewhere, until `thread/closed` follows.
            (Method::Unsubscribe, Ok(reply)) if reply["status"] == "unsubscribed" => {}
            (Method::Unsubscribe, _) => link.released(),
            (_, reply) if link.is_opening() => {
                if let Err(failure) = set_up(to, reply, link) {
                    link.broke(failure);
                }
            }
            _ => {}
        }
    }

    fn handle_notification(&mut self, method: &str, params: &Value, link: &mut Link) {
        match method {
            RATE_LIMITS => self.reset = failure::reset(&params["rateLimits"]).or(self.reset),
            "thread/settings/updated" if link.is_opening() => {
                read_back(&params["threadSettings"], link);
            }
            "thread/closed" if link.is_releasing() => link.released(),
            "thread/tokenUsage/updated" => self.count(params, link),
            "serverRequest/resolved" => drop(link.withdraw(|ask| ask.id == params["requestId"])),
            "model/rerouted" => link.opened(params["toModel"].as_str().map(str::to_owned)),
            "error" if params["willRetry"] == true => {
                link.report(SessionEvent::Retrying(self.blame(&params["error"], link)));
            }
            "turn/started" if link.is_in_turn() && self.turn.id.is_none() => {
                self.turn.id = Some(params["turn"]["id"].clone());
                if link.is_ending_turn() {
                    self.interrupt(link);
                }
            }
            "turn/completed" if link.is_in_turn() && self.turn.owns(&params["turn"]["id"]) => {
                self.end_turn(&params["turn"], link);
            }
            _ => self.turn.handle_notification(method, params, link),
        }
    }

    fn handle_request(&mut self, request: &Request, link: &mut Link) -> Option<()> {
        self.turn.handle_request(request, link)
    }
}
