//! One ACP session, from its opening to its close.

use heeler_core::agent::{
    Decision, Failure, FailureClass, Permission, SessionEvent, Spec, Start, TurnOutcome,
};
use serde_json::{Value, json};

use super::setup::{Abilities, Method, Setting, Settings};
use super::tool::Options;
use super::turn::Turn;
use super::usage::Meter;
use crate::adapter::Dialect;
use crate::adapter::rpc::{self, Conversation, Fault, Reply, Request};

pub type Link<'a> = rpc::Link<'a, Method, Options>;

pub struct Session {
    dialect: Dialect,
    abilities: Abilities,
    settings: Settings,
    /// What is still to be done before the first prompt.
    steps: std::array::IntoIter<Step, 4>,
    /// Goes before the first prompt.
    preface: String,
    meter: Meter,
    turn: Turn,
}

/// Effort follows the model, because the levels on offer depend on it.
#[derive(Clone, Copy)]
enum Step {
    Mode,
    Model,
    Effort,
    Cost,
}

impl Session {
    pub fn open(dialect: Dialect, abilities: Abilities, preface: String, link: &mut Link) -> Self {
        match abilities.opening(link.spec()) {
            Ok((method, params)) => {
                if let Start::Resume(id) = link.spec().start.clone() {
                    link.listen_to(&id);
                }
                link.call(method, params);
            }
            Err(failure) => link.broke(failure),
        }
        Self {
            dialect,
            abilities,
            settings: Settings::default(),
            steps: [Step::Mode, Step::Model, Step::Effort, Step::Cost].into_iter(),
            preface,
            meter: Meter::new(dialect, &link.spec().start),
            turn: Turn::new(dialect),
        }
    }

    /// Takes a reply on the way to the first prompt, and makes the next request.
    fn set_up(&mut self, to: Method, reply: Reply, link: &mut Link) -> Result<(), Failure> {
        let reply = reply.map_err(|fault| self.setup_failure(to, &fault, link))?;
        if matches!(to, Method::New | Method::Fork) {
            let nameless = || FailureClass::Permanent.because("the agent gave no sessionId");
            link.listen_to(reply["sessionId"].as_str().ok_or_else(nameless)?);
        }
        self.settings.learn(&reply);
        while let Some(step) = self.steps.next() {
            if let Some((method, params)) = self.request_for(step, link.spec())? {
                call(link, method, params);
                return Ok(());
            }
        }
        if self.settings.mode_due(self.dialect, link.spec())?.is_some() {
            return Err(self.settings.too_wide(link.spec()));
        }
        link.opened(self.settings.current(Setting::Model).map(str::to_owned));
        Ok(())
    }

    fn request_for(&mut self, step: Step, spec: &Spec) -> Result<Option<(Method, Value)>, Failure> {
        let (setting, value) = match step {
            Step::Mode => (Setting::Mode, self.settings.mode_due(self.dialect, spec)?),
            Step::Model => (Setting::Model, spec.model.clone()),
            Step::Effort => (Setting::Effort, json!(spec.effort).as_str().map(str::to_owned)),
            Step::Cost => {
                let has_cost = self.dialect == Dialect::Opencode && spec.start != Start::Fresh;
                return Ok(has_cost.then(|| (Method::AskCost, prompt("/heeler-no-such-command"))));
            }
        };
        Ok(value.and_then(|value| self.settings.change(setting, &value)))
    }

    fn setup_failure(&self, to: Method, fault: &Fault, link: &Link) -> Failure {
        let failure = link.blame(fault);
        let (class, what) = match to {
            _ if !matches!(failure.class, FailureClass::Transient | FailureClass::Permanent) => {
                return failure;
            }
            Method::Load | Method::Resume => (FailureClass::CannotResume, "resume"),
            Method::Fork => (FailureClass::Permanent, "fork the conversation"),
            Method::SetMode | Method::SetOption(Setting::Mode) => {
                (FailureClass::Refused, "change to a mode in which it asks")
            }
            Method::SetModel | Method::SetOption(_) => (FailureClass::Permanent, "use that model"),
            _ => return failure,
        };
        class.because(format!("{} cannot {what}: {}", link.spec().agent.name, failure.message))
    }

    fn end_turn(&mut self, reply: Reply, link: &mut Link) {
        let result = reply.as_ref().unwrap_or(&Value::Null);
        self.meter.end_turn(&result["usage"], link);
        // Gemini CLI may choose a model for each request, and tells only here.
        let used = result["_meta"]["quota"]["model_usage"].as_array().and_then(|it| it.last());
        let used = used.and_then(|usage| usage["model"].as_str());
        if let Some(model) = used.filter(|it| Some(*it) != self.settings.current(Setting::Model)) {
            link.opened(Some(model.to_owned()));
        }
        let outcome = match &reply {
            Ok(result) => self.turn.outcome(result["stopReason"].as_str()),
            Err(fault) => TurnOutcome::Failed(link.blame(&fault.in_turn())),
        };
        link.end_turn(outcome);
    }

    /// An agent may change its own mode, and must then be changed back.
    fn keep_asking(&mut self, link: &mut Link) {
        match self.request_for(Step::Mode, link.spec()) {
            Ok(Some((method, params))) => call(link, method, params),
            Ok(None) => {}
            Err(failure) => link.cut_short(TurnOutcome::Failed(failure)),
        }
    }
}

fn call(link: &mut Link, method: Method, mut params: Value) {
    params["sessionId"] = json!(link.vendor_id());
    link.call(method, params);
}

fn prompt(text: &str) -> Value {
    json!({"prompt": [{"type": "text", "text": text}]})
}

impl Conversation for Session {
    type Method = Method;
    type Choices = Options;

    fn prompt(&mut self, text: &str, link: &mut Link) {
        let mut text = std::mem::take(&mut self.preface) + text;
        // Otherwise the agent would take it for a command of its own.
        if text
            .trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}')
            .starts_with(['/', '$'])
        {
            text.insert_str(0, "Message: ");
        }
        self.turn = Turn::new(self.dialect);
        call(link, Method::Prompt, prompt(&text));
    }

    fn interrupt(&mut self, link: &mut Link) {
        link.notify("session/cancel", json!({"sessionId": link.vendor_id()}));
    }

    fn release(&mut self, link: &mut Link) {
        if self.abilities.close && link.vendor_id().is_some() {
            call(link, Method::Close, json!({}));
        } else {
            link.released();
        }
    }

    fn answer(&mut self, options: Options, decision: Option<&Decision>) -> Value {
        let allowed = decision.map(|decision| *decision == Decision::Allow);
        self.turn.denied = allowed == Some(false);
        options.choose(allowed)
    }

    fn handle_reply(&mut self, to: Method, reply: Reply, link: &mut Link) {
        match (to, reply) {
            (Method::Prompt, reply) => self.end_turn(reply, link),
            (Method::Close, _) => link.released(),
            (_, reply) if link.is_opening() => {
                if let Err(failure) = self.set_up(to, reply, link) {
                    link.broke(failure);
                }
            }
            (_, Ok(_)) => {}
            (_, Err(fault)) => {
                link.cut_short(TurnOutcome::Failed(self.setup_failure(to, &fault, link)));
            }
        }
    }

    fn handle_notification(&mut self, method: &str, params: &Value, link: &mut Link) {
        let update = &params["update"];
        match update["sessionUpdate"].as_str().filter(|_| method == "session/update") {
            Some("usage_update") => self.meter.update(update, link),
            Some("current_mode_update" | "config_option_update") => {
                self.settings.learn(update);
                if link.is_in_turn() {
                    self.keep_asking(link);
                }
            }
            // Outside a turn come only replayed history and notices that look like the model's text.
            Some(kind) if link.is_in_turn() => {
                if kind == "tool_call" {
                    self.meter.count_context(link);
                }
                self.turn.update(kind, update, link);
            }
            _ => {}
        }
    }

    fn handle_request(&mut self, request: &Request, link: &mut Link) -> Option<()> {
        if request.method != "session/request_permission" {
            return None;
        }
        let options = Options::of(&request.params["options"], link.spec().mode);
        let permission = self.turn.permission(&request.params["toolCall"], link);
        let id = permission.call.0.clone();
        link.ask(request, &id, options, |call| {
            SessionEvent::Permission(Permission { call, ..permission })
        });
        Some(())
    }
}
