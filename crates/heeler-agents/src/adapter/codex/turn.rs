//! What Codex says, does and asks in one turn.

use heeler_core::agent::{Action, Decision, Permission, Question, SessionEvent, TurnOutcome};
use serde_json::{Value, json};

use super::schema::Strict;
use super::thread::Link;
use super::{item, settings};
use crate::adapter::rpc::{self, Request};

#[derive(Default)]
pub struct Turn {
    pub id: Option<Value>,
    pub model_requests: u32,
    /// The latest thing to happen was a denial.
    pub denied: bool,
    /// The latest message.
    said: String,
    /// The latest message that came piece by piece.
    streamed: Value,
    /// The tool calls under way, in order. A request to approve one does not say all of it.
    calls: Vec<Value>,
}

/// The kind of answer that a request waits for.
pub enum Wanted {
    Approval,
    McpApproval,
    /// To the questions with these ids.
    Answers(Vec<String>),
}

impl Wanted {
    pub fn answer(self, decision: Option<&Decision>) -> Value {
        let verdict = match decision {
            Some(Decision::Allow) => "accept",
            Some(_) => "decline",
            None => "cancel",
        };
        match (self, decision) {
            (Self::Approval, _) => json!({"decision": verdict}),
            (Self::McpApproval, _) => json!({"action": verdict, "content": {}}),
            (Self::Answers(ids), Some(Decision::Answers(answers))) => {
                let answers = answers.iter().map(|answer| json!({"answers": [answer]}));
                json!({"answers": ids.into_iter().zip(answers).collect::<Value>()})
            }
            (Self::Answers(_), _) => json!({"answers": {}}),
        }
    }
}

impl Turn {
    pub fn owns(&self, turn_id: &Value) -> bool {
        self.id.as_ref() == Some(turn_id)
    }

    pub fn outcome(&self, schema: Option<&Strict>) -> TurnOutcome {
        if self.denied {
            return rpc::stopped_at_denial();
        }
        let restored = schema.and_then(|schema| schema.restore(&self.said));
        TurnOutcome::Said(restored.as_ref().unwrap_or(&self.said).as_str().into())
    }

    pub fn handle_notification(&mut self, method: &str, params: &Value, link: &mut Link) {
        let delta = || text(&params["delta"]);
        match method {
            // A command may end long after its turn.
            "item/completed" if let Some(ended) = item::ended(&params["item"]) => {
                self.calls.retain(|call| call["id"] != params["item"]["id"]);
                link.report(ended);
            }
            _ if !self.owns(&params["turnId"]) => {}
            "item/started" => self.start_item(&params["item"], link),
            "item/completed" if params["item"]["type"] == "agentMessage" => {
                self.say(&params["item"], link);
            }
            "item/agentMessage/delta" => {
                self.streamed = params["itemId"].clone();
                link.report(SessionEvent::Text(delta()));
            }
            "item/reasoning/summaryTextDelta" | "item/reasoning/textDelta" => {
                link.report(SessionEvent::Thought(delta()));
            }
            _ => {}
        }
    }

    fn start_item(&mut self, item: &Value, link: &mut Link) {
        link.limit_model_requests(self.model_requests);
        if let Some(started) = item::started(item) {
            link.report(started);
            self.calls.push(item.clone());
        }
    }

    fn say(&mut self, message: &Value, link: &mut Link) {
        let said = text(&message["text"]);
        if said.trim().is_empty() {
            return;
        }
        if message["id"] != self.streamed {
            link.report(SessionEvent::Text(said.clone()));
        }
        (self.said, self.denied) = (said, false);
    }

    pub fn handle_request(&mut self, request: &Request, link: &mut Link) -> Option<()> {
        let (params, profile) = (request.params, &link.spec().profile);
        let id = params["itemId"].as_str().unwrap_or("mcp");
        let (wanted, tool, action, input) = match request.method {
            "item/tool/requestUserInput" => return ask(request, id, link),
            "item/commandExecution/requestApproval" if settings::may_run(profile) => {
                let input = json!({"command": params["command"], "cwd": params["cwd"], "reason": params["reason"]});
                (Wanted::Approval, "Bash".to_owned(), item::requested_command(params), input)
            }
            "item/fileChange/requestApproval" if settings::may_edit(profile) => {
                let changes = &self.calls.iter().rfind(|call| call["id"] == id)?["changes"];
                let is_new = changes[0]["kind"]["type"] == "add";
                let tool = if is_new { "Write" } else { "Edit" }.to_owned();
                (Wanted::Approval, tool, item::edit(changes), json!({"changes": changes}))
            }
            "item/commandExecution/requestApproval" | "item/fileChange/requestApproval" => {
                self.denied = true;
                link.respond(request.id, json!({"decision": "decline"}));
                link.report(SessionEvent::Denied);
                return Some(());
            }
            "mcpServer/elicitation/request"
                if params["_meta"]["codex_approval_kind"].is_string() =>
            {
                let call =
                    self.calls.iter().rfind(|call| call["server"] == params["serverName"])?;
                let action = Action::Other(text(&params["message"]));
                (Wanted::McpApproval, item::mcp_name(call), action, call["arguments"].clone())
            }
            _ => return None,
        };
        let event = |call| SessionEvent::Permission(Permission { call, tool, action, input });
        link.ask(request, id, wanted, event);
        Some(())
    }
}

fn ask(request: &Request, id: &str, link: &mut Link) -> Option<()> {
    let asked = request.params["questions"].as_array()?;
    let ids = asked.iter().map(|question| text(&question["id"])).collect();
    let questions = asked.iter().map(|question| {
        let options = question["options"].as_array().into_iter().flatten();
        let options = options.map(|option| text(&option["label"])).collect();
        Question { text: text(&question["question"]), options }
    });
    let event = |call| SessionEvent::Questions { call, questions: questions.collect() };
    link.ask(request, id, Wanted::Answers(ids), event);
    Some(())
}

pub fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}
