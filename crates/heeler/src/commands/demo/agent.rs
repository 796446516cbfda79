//! The demo's agent. It speaks ACP on standard input and output, and plays a fixed part.

use std::io::{self, Lines, StdinLock, Write};
use std::time::Duration;

use clap::Args;
use heeler_core::time::Millis;
use serde_json::{Value, json};

use crate::error::{CommandError, Result};
use crate::flags::duration;

#[derive(Args)]
pub struct AgentArgs {
    /// The length of one step of its part
    #[arg(long, value_parser = duration)]
    beat: Millis,
}

/// What the agent does for a prompt that starts with `cue`.
struct Part {
    cue: &'static str,
    beats: u32,
    /// It asks before it runs this, and only pretends to.
    command: Option<&'static str>,
    /// It pretends to run a check again and again, which fails with this each time.
    loops_on: Option<&'static str>,
    answer: &'static str,
}

const PARTS: [Part; 5] = [
    Part {
        cue: "Review cart.js",
        beats: 5,
        command: None,
        loops_on: None,
        answer: r#"{"findings": [{"line": 4, "severity": "high",
            "summary": "the loop skips the first item of the cart"}]}"#,
    },
    Part {
        cue: "Review orders.js",
        beats: 6,
        command: None,
        loops_on: None,
        // The schema has no such severity, so heeler asks for a correction.
        answer: r#"{"findings": [{"line": 3, "severity": "critical",
            "summary": "the customer's name is pasted into SQL"}]}"#,
    },
    Part {
        cue: "Review stock.js",
        beats: 3,
        command: None,
        loops_on: None,
        answer: r#"{"findings": []}"#,
    },
    Part {
        cue: "Verify cart.js",
        beats: 4,
        command: Some("npm test -- cart"),
        loops_on: None,
        answer: r#"{"real": true, "evidence": "a cart of one item totals 0"}"#,
    },
    Part {
        cue: "Verify orders.js",
        beats: 2,
        command: None,
        loops_on: Some("orders.test.js:7:3: error: no such table: orders"),
        answer: r#"{"real": true, "evidence": "a name with a quote in it changes the query"}"#,
    },
];

/// For any other prompt, which can only be heeler's request for a correction.
const CORRECTION: Part = Part {
    cue: "",
    beats: 2,
    command: None,
    loops_on: None,
    answer: r#"{"findings": [{"line": 3, "severity": "high",
        "summary": "the customer's name is pasted into SQL"}]}"#,
};

const ANSWER_IF_DENIED: &str =
    r#"{"real": false, "evidence": "the tests were not allowed to run"}"#;

struct Agent {
    input: Lines<StdinLock<'static>>,
    beat: Duration,
    sessions: u32,
}

pub fn cmd_scripted_agent(args: AgentArgs) -> Result {
    let agent = Agent { input: io::stdin().lines(), beat: args.beat.into(), sessions: 0 };
    agent.serve().map_err(CommandError::Output)
}

impl Agent {
    fn serve(mut self) -> io::Result<()> {
        while let Some(call) = self.read() {
            let result = match call["method"].as_str() {
                None | Some("session/cancel") => continue,
                Some("initialize") => json!({"protocolVersion": 1, "agentCapabilities": {}}),
                Some("session/new") => {
                    self.sessions += 1;
                    json!({"sessionId": format!("scripted-{}-{}", std::process::id(), self.sessions)})
                }
                Some("session/prompt") => self.play(&call["params"])?,
                Some(_) => json!({}),
            };
            send(json!({"id": call["id"], "result": result}))?;
        }
        Ok(())
    }

    fn read(&mut self) -> Option<Value> {
        serde_json::from_str(&self.input.next()?.ok()?).ok()
    }

    fn play(&mut self, params: &Value) -> io::Result<Value> {
        let (session, prompt) = (&params["sessionId"], params["prompt"].to_string());
        let part = PARTS.iter().find(|part| prompt.contains(part.cue)).unwrap_or(&CORRECTION);
        std::thread::sleep(self.beat * part.beats);
        part.loops_on.map(|error| self.go_in_circles(session, error)).transpose()?;
        let answer = match part.command {
            Some(command) if !self.may_run(session, command)? => ANSWER_IF_DENIED,
            _ => part.answer,
        };
        let content = json!({"type": "text", "text": answer});
        tell(session, json!({"sessionUpdate": "agent_message_chunk", "content": content}))?;
        let (input, output) = (prompt.len() / 4, answer.len() / 4);
        let usage =
            json!({"inputTokens": input, "outputTokens": output, "totalTokens": input + output});
        Ok(json!({"stopReason": "end_turn", "usage": usage}))
    }

    fn go_in_circles(&self, session: &Value, error: &str) -> io::Result<()> {
        let command = "npm test -- orders";
        for round in ["first", "second", "third"] {
            let call = json!({
                "sessionUpdate": "tool_call", "toolCallId": round, "kind": "execute",
                "title": command, "rawInput": {"command": command},
            });
            tell(session, call)?;
            let end = json!({
                "sessionUpdate": "tool_call_update", "toolCallId": round, "status": "failed",
                "content": [{"type": "content", "content": {"type": "text", "text": error}}],
            });
            tell(session, end)?;
            std::thread::sleep(self.beat);
        }
        std::thread::sleep(self.beat * 2);
        Ok(())
    }

    fn may_run(&mut self, session: &Value, command: &str) -> io::Result<bool> {
        let call = json!({
            "toolCallId": "tests", "kind": "execute", "title": command, "rawInput": {"command": command},
        });
        let options = json!([
            {"optionId": "yes", "name": "Allow", "kind": "allow_once"},
            {"optionId": "no", "name": "Deny", "kind": "reject_once"},
        ]);
        let params = json!({"sessionId": session, "toolCall": call, "options": options});
        send(json!({"id": "ask", "method": "session/request_permission", "params": params}))?;
        let reply = std::iter::from_fn(|| self.read()).find(|message| message["id"] == "ask");
        std::thread::sleep(self.beat * 2);
        Ok(reply.is_some_and(|reply| reply["result"]["outcome"]["optionId"] == "yes"))
    }
}

fn tell(session: &Value, update: Value) -> io::Result<()> {
    send(json!({"method": "session/update", "params": {"sessionId": session, "update": update}}))
}

fn send(mut message: Value) -> io::Result<()> {
    message["jsonrpc"] = "2.0".into();
    writeln!(io::stdout(), "{message}")
}
