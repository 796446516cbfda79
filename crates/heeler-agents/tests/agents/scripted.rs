//! The JSON-RPC adapters on lines that the real agents cannot be made to send.

use std::sync::Arc;

use heeler_agents::adapter::{self, Adapter, Outbox, Reuse};
use heeler_core::agent::*;
use heeler_core::authority::Mode;
use heeler_core::id::{SessionId, Stem};
use heeler_core::time::Time;
use heeler_core::usage::Usage;
use serde_json::{Value, json};

use crate::driver::{launch, said, spec};
use crate::rpc::failure;

struct Wire {
    adapter: Box<dyn Adapter>,
    out: Outbox,
}

fn attempt(number: u32) -> Attempt {
    Attempt { session: SessionId::Background(Stem::new(0)), number }
}

impl Wire {
    /// With one attempt that has been opened and prompted.
    fn new(spec: &Spec) -> Self {
        let adapter = adapter::adapter(&launch(spec).unwrap());
        let mut wire = Self { adapter, out: Outbox::default() };
        wire.order(Order::Open(Arc::new(spec.clone())));
        wire.order(Order::Prompt { turn: 1, text: "Hello".into() });
        wire
    }

    /// An agent of no known kind, which has answered `session/new` with these fields.
    fn acp(mut session: Value) -> Self {
        let mut wire = Self::new(&spec("mine", Mode::Edit));
        wire.reply("initialize", json!({"protocolVersion": 1}));
        session["sessionId"] = json!("s");
        wire.reply("session/new", session);
        wire
    }

    /// Codex, with a thread that has begun but not yet told its permissions.
    fn codex_opening() -> Self {
        let mut wire = Self::new(&spec("codex", Mode::Edit));
        wire.reply("initialize", json!({}));
        wire.reply("account/read", json!({}));
        wire.reply("thread/start", json!({"thread": {"id": "s"}}));
        wire
    }

    /// Codex, which has been sent the prompt.
    fn codex() -> Self {
        let mut wire = Self::codex_opening();
        let mut settings = wire.sent()["params"].take();
        settings["activePermissionProfile"] = json!({"id": settings["permissions"]});
        wire.tell("thread/settings/updated", json!({"threadSettings": settings}));
        wire
    }

    fn order(&mut self, order: Order) {
        self.adapter.handle_order(attempt(1), &order, &mut self.out);
    }

    fn hear(&mut self, message: Value) {
        self.adapter.handle_line(&message.to_string(), Time(1000), &mut self.out).unwrap();
    }

    fn all_sent(&self) -> impl DoubleEndedIterator<Item = Value> {
        self.out.lines.iter().map(|line| serde_json::from_str(line).unwrap())
    }

    fn sent(&self) -> Value {
        self.all_sent().next_back().unwrap()
    }

    #[track_caller]
    fn reply(&mut self, method: &str, result: Value) {
        let request = self.all_sent().rfind(|it| it["method"] == method).expect(method);
        self.hear(json!({"id": request["id"].as_u64().unwrap(), "result": result}));
    }

    fn tell(&mut self, method: &str, mut params: Value) {
        (params["threadId"], params["turnId"]) = (json!("s"), json!("t"));
        self.hear(json!({"method": method, "params": params}));
    }

    fn update(&mut self, kind: &str, mut update: Value) {
        update["sessionUpdate"] = json!(kind);
        self.hear(
            json!({"method": "session/update", "params": {"sessionId": "s", "update": update}}),
        );
    }

    fn say(&mut self, text: &str) {
        self.update("agent_message_chunk", json!({"content": {"type": "text", "text": text}}));
    }

    /// Its id is that of heeler's open prompt.
    fn ask(&mut self, call: Value) -> Permission {
        let kinds = ["allow_always", "reject_once", "allow_once"];
        let options = kinds.map(|kind| json!({"optionId": kind.len().to_string(), "kind": kind}));
        let params = json!({"sessionId": "s", "toolCall": call, "options": options});
        self.hear(json!({"id": 103, "method": "session/request_permission", "params": params}));
        let SessionEvent::Permission(permission) = self.event() else { panic!("it did not ask") };
        permission
    }

    fn event(&self) -> SessionEvent {
        self.out.events.last().unwrap().1.clone()
    }

    fn outcome(&self) -> TurnOutcome {
        match self.event() {
            SessionEvent::TurnEnded { outcome, .. } => outcome,
            SessionEvent::Broke(failure) => TurnOutcome::Failed(failure),
            other => panic!("{other:?} is no outcome"),
        }
    }

    fn stop(&mut self, reason: &str) -> TurnOutcome {
        self.reply("session/prompt", json!({"stopReason": reason}));
        self.outcome()
    }

    fn usage(&self) -> Usage {
        let mut usages = self.out.events.iter().filter_map(|(_, event)| match event {
            SessionEvent::Usage(usage) => Some(*usage),
            _ => None,
        });
        usages.next_back().unwrap()
    }
}

#[test]
fn a_bare_agent_is_run_as_configured_and_sent_only_what_it_must_know() {
    let launch = launch(&spec("mine", Mode::Edit)).unwrap();
    assert_eq!((launch.command.join(" ").as_str(), launch.reuse), ("mine --acp", Reuse::Never));
    let mut wire = Wire::acp(json!({}));
    wire.say("Let me look. ");
    wire.update("tool_call", json!({"toolCallId": "1", "title": "Look"}));
    wire.say("It is ");
    wire.say("fine.");
    assert_eq!(wire.stop("end_turn"), said("It is fine."));
    wire.order(Order::Close);
    assert_eq!(wire.event(), SessionEvent::Closed);
    let methods: Vec<_> = wire.all_sent().map(|it| it["method"].clone()).collect();
    assert_eq!(methods, ["initialize", "session/new", "session/prompt"]);

    wire.hear(json!({"id": "x", "method": "fs/read_text_file"}));
    assert_eq!(wire.sent()["error"]["code"], -32601);
    for junk in ["Starting up", "[1]", r#"{"level":"info"}"#] {
        assert!(wire.adapter.handle_line(junk, Time(0), &mut wire.out).is_err(), "{junk}");
    }
}

#[test]
fn only_a_finished_turn_is_an_answer() {
    for reason in ["max_tokens", "max_turn_requests", "refusal", "cancelled", "bored"] {
        let mut wire = Wire::acp(json!({}));
        wire.say("Half of");
        assert!(failure(wire.stop(reason)).message.contains(reason));
    }
    let mut wire = Wire::acp(json!({}));
    wire.say("I will run it.");
    let call = wire.ask(json!({"toolCallId": "1", "kind": "execute", "title": "make"})).call;
    wire.order(Order::Decide { call, decision: Decision::Deny("No".into()) });
    assert_eq!(wire.sent()["result"]["outcome"]["optionId"], "11");
    assert!(failure(wire.stop("end_turn")).message.contains("denied"));
}

#[test]
fn a_permission_shows_the_whole_call_and_is_allowed_once() {
    let mut wire = Wire::acp(json!({}));
    let input = json!({"command": ["bash", "-lc", "make && ls"]});
    wire.update("tool_call", json!({"toolCallId": "1", "kind": "execute", "rawInput": input}));
    let first = wire.ask(json!({"toolCallId": "1"}));
    assert_eq!((first.tool.as_str(), first.action), ("Bash", Action::Command("make && ls".into())));
    wire.order(Order::Decide { call: first.call.clone(), decision: Decision::Allow });
    assert_eq!(wire.sent()["result"]["outcome"]["optionId"], "10");
    wire.update("tool_call_update", json!({"toolCallId": "1", "status": "completed"}));

    let diff =
        json!({"type": "diff", "path": "/a", "oldText": "1\n2\n3\n", "newText": "1\nb\n3\n"});
    let second = wire.ask(json!({"toolCallId": "1", "kind": "edit", "content": [diff]}));
    assert_ne!(second.call, first.call);
    let diff = "--- /a\n+++ /a\n@@ -2,1 +2,1 @@\n-2\n+b\n".to_owned();
    assert_eq!(second.action, Action::Edit { paths: vec!["/a".into()], diff });
    let nowhere = wire.ask(json!({"toolCallId": "2", "kind": "edit", "title": "Tidy up"}));
    assert_eq!(nowhere.action, Action::Other("Tidy up".into()));

    wire.order(Order::Close);
    assert_eq!(wire.sent()["result"]["outcome"]["outcome"], "cancelled");
    wire.reply("session/prompt", json!({"stopReason": "end_turn"}));
    let ended = SessionEvent::TurnEnded { turn: 1, outcome: TurnOutcome::Interrupted };
    assert!(wire.out.events.ends_with(&[(attempt(1), ended), (attempt(1), SessionEvent::Closed)]));
}

#[test]
fn tokens_add_up_without_cache_reads_and_cost_is_a_total() {
    let mut wire = Wire::acp(json!({}));
    // The cache is apart from the input in the first turn, and within it in the second.
    for (turn, total, cost) in [(2, 140, 0.25), (3, 110, 1.0)] {
        wire.update("usage_update", json!({"cost": {"amount": cost, "currency": "USD"}}));
        let usage = json!({"inputTokens": 100, "outputTokens": 10, "cachedReadTokens": 30, "totalTokens": total});
        wire.reply("session/prompt", json!({"stopReason": "end_turn", "usage": usage}));
        wire.order(Order::Prompt { turn, text: "More".into() });
    }
    let cost = Some(1.0.into());
    assert_eq!(wire.usage(), Usage { input: 170, output: 20, cache_read: 60, cost });
}

#[test]
fn an_agent_in_a_wide_mode_is_made_to_ask_or_is_refused() {
    let modes = |other| json!({"modes": {"currentModeId": "yolo", "availableModes": [{"id": "yolo"}, {"id": other}]}});
    let mut wire = Wire::acp(modes("ask"));
    assert_eq!(wire.sent()["params"]["modeId"], "ask");
    wire.reply("session/set_mode", Value::Null);
    assert_eq!(wire.sent()["method"], "session/prompt");
    wire.update("current_mode_update", json!({"currentModeId": "yolo"}));
    assert_eq!(wire.sent()["params"]["modeId"], "ask");
    assert_eq!(failure(Wire::acp(modes("autopilot")).outcome()).class, FailureClass::Refused);

    let values = json!([{"value": "default"}, {"value": "bypassPermissions"}]);
    let option = json!({"id": "m", "category": "mode", "currentValue": "bypassPermissions", "options": values});
    let mut deaf = Wire::acp(json!({"configOptions": [option]}));
    deaf.reply("session/set_config_option", json!({"configOptions": [option]}));
    assert_eq!(failure(deaf.outcome()).class, FailureClass::Refused);
}

#[test]
fn an_attempt_that_cannot_open_says_why() {
    let mut spec = spec("mine", Mode::Edit);
    let mut wire = Wire::new(&spec);
    wire.reply("initialize", json!({}));
    wire.hear(json!({"id": wire.sent()["id"], "error": {"code": -32000, "message": "No."}}));
    let login = FailureClass::Login.because("No. Log in to mine in its own program");
    assert_eq!(failure(wire.outcome()), login);

    let mut wire = Wire::new(&spec);
    wire.reply("initialize", json!({"protocolVersion": 7}));
    assert_eq!(failure(wire.outcome()).class, FailureClass::Permanent);

    spec.start = Start::Resume("s".into());
    let mut wire = Wire::new(&spec);
    wire.reply("initialize", json!({}));
    assert_eq!(failure(wire.outcome()).class, FailureClass::CannotResume);
}

#[test]
fn a_restriction_that_cannot_be_enforced_is_named() {
    let list = |name: &str| Some(vec![name.to_owned()]);
    let cases = [
        ("mine", Profile { tools: list("Read"), ..Profile::default() }, "`tools`"),
        (
            "opencode",
            Profile { tools: list("Read(src/**)"), ..Profile::default() },
            "`Read(src/**)`",
        ),
        ("codex", Profile { tools: list("Bash(git:*)"), ..Profile::default() }, "`Bash(git:*)`"),
        ("gemini", Profile { no_memory: true, ..Profile::default() }, "`memory`"),
        ("codex", Profile { skills: list("pdf"), ..Profile::default() }, "`skills`"),
    ];
    for (agent, profile, named) in cases {
        let refusal = launch(&Spec { profile, ..spec(agent, Mode::Edit) }).unwrap_err();
        assert!(refusal.contains(named), "{refusal}");
    }
}

#[test]
fn gemini_opens_one_session_at_a_time() {
    let spec = spec("gemini", Mode::Edit);
    let mut wire = Wire::new(&spec);
    wire.adapter.handle_order(attempt(2), &Order::Open(Arc::new(spec)), &mut wire.out);
    let begun = |wire: &Wire| wire.all_sent().filter(|it| it["method"] == "session/new").count();
    wire.reply("initialize", json!({}));
    assert_eq!(begun(&wire), 1);
    wire.reply("session/new", json!({"sessionId": "s", "modes": {"currentModeId": "default"}}));
    assert_eq!(begun(&wire), 2);
}

#[test]
fn codex_is_refused_when_it_keeps_other_permissions() {
    let mut wire = Wire::codex_opening();
    wire.tell("thread/settings/updated", json!({"threadSettings": {"approvalPolicy": "never"}}));
    assert_eq!(failure(wire.outcome()).class, FailureClass::Refused);
}

#[test]
fn codex_is_interrupted_as_soon_as_its_turn_has_an_id() {
    let mut wire = Wire::codex();
    wire.order(Order::Interrupt { turn: 1 });
    assert_eq!(wire.sent()["method"], "turn/start");
    wire.tell("turn/started", json!({"turn": {"id": "t"}}));
    assert_eq!(wire.sent()["params"]["turnId"], "t");
    wire.tell("turn/completed", json!({"turn": {"id": "t", "status": "interrupted"}}));
    wire.reply("thread/backgroundTerminals/clean", json!({}));
    assert_eq!(wire.outcome(), TurnOutcome::Interrupted);
}

#[test]
fn codex_counts_each_request_once_and_tells_when_its_quota_resets() {
    let mut wire = Wire::codex();
    wire.tell("turn/started", json!({"turn": {"id": "t"}}));
    let last = json!({"inputTokens": 100, "cachedInputTokens": 30, "outputTokens": 10});
    for _ in 0..2 {
        wire.tell(
            "thread/tokenUsage/updated",
            json!({"tokenUsage": {"total": last, "last": last}}),
        );
    }
    assert_eq!(wire.usage(), Usage { input: 70, output: 10, cache_read: 30, ..Usage::default() });

    let window = |used, end| json!({"usedPercent": used, "resetsAt": end});
    let limits = json!({"primary": window(100, 50), "secondary": window(40, 900)});
    wire.hear(json!({"method": "account/rateLimits/updated", "params": {"rateLimits": limits}}));
    let error = json!({"message": "Try again later", "codexErrorInfo": "usageLimitExceeded"});
    wire.tell("turn/completed", json!({"turn": {"id": "t", "status": "failed", "error": error}}));
    assert_eq!(failure(wire.outcome()).class, FailureClass::Quota { reset: Some(Time(50_000)) });
}

#[test]
fn codex_names_the_mcp_tool_that_it_asks_about() {
    let mut wire = Wire::codex();
    wire.tell("turn/started", json!({"turn": {"id": "t"}}));
    let call = json!({"type": "mcpToolCall", "id": "1", "server": "db", "tool": "drop", "arguments": {"all": true}});
    wire.tell("item/started", json!({"item": call}));
    let meta = json!({"codex_approval_kind": "mcp_tool_call"});
    let params = json!({"threadId": "s", "serverName": "db", "message": "Allow?", "_meta": meta});
    wire.hear(json!({"id": 0, "method": "mcpServer/elicitation/request", "params": params}));
    let SessionEvent::Permission(asked) = wire.event() else { panic!("it did not ask") };
    assert_eq!((asked.tool.as_str(), &asked.input), ("mcp__db__drop", &call["arguments"]));
    wire.order(Order::Decide { call: asked.call, decision: Decision::Allow });
    assert_eq!(wire.sent()["result"]["action"], "accept");
}
