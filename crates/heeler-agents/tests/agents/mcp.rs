//! An agent file's limits on MCP servers, on Codex, opencode and Gemini CLI.

use std::fs;

use heeler_core::agent::*;
use heeler_core::authority::Mode;
use heeler_testkit::Sandbox;
use serde_json::json;

use crate::driver::{Driver, said, spec};
use crate::rpc::{exists, home, last_request, write};

/// Has the tools `first` and `second`, and leaves a file when one is called.
const SERVER: &str = r#"
const server = process.argv[2];
const inputSchema = { type: "object", properties: {} };
const tools = ["first", "second"].map((name) => ({ name, description: `${name} of ${server}`, inputSchema }));
require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method, params } = JSON.parse(line);
  if (method === "tools/call") require("fs").writeFileSync("/tmp/called", "");
  const result = {
    initialize: { ...params, capabilities: { tools: {} }, serverInfo: { name: server, version: "1" } },
    "tools/list": { tools },
    "tools/call": { content: [] },
  }[method];
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, result: result ?? {} }));
});"#;

const CALLER: &str = r#"
export default ({ agent, prompt, results }) => {
  const tool = {
    opencode: { name: "good_first" },
    gemini: { name: "mcp_good_first" },
  }[agent];
  if (tool && prompt.includes("CALL") && results.length === 0) return { toolCalls: [{ ...tool, arguments: "{}" }] };
};"#;

fn install_servers() {
    write("/tmp/server.cjs", SERVER);
    let names = ["good", "bad"];
    let plain =
        names.map(|name| (name, json!({"command": "node", "args": ["/tmp/server.cjs", name]})));
    let plain = serde_json::Value::from_iter(plain);

    let codex = fs::read_to_string(home(".codex/config.toml")).unwrap();
    let more = toml::to_string(&json!({"mcp_servers": plain})).unwrap();
    // Otherwise Codex does not wait for a server that is slow to start.
    let more = more.replace("command =", "required = true\ncommand =");
    write(home(".codex/config.toml"), &format!("{codex}\n{more}"));
    write("./.gemini/settings.json", &json!({"mcpServers": plain}).to_string());
    let local = names
        .map(|name| (name, json!({"type": "local", "command": ["node", "/tmp/server.cjs", name]})));
    let opencode = json!({"mcp": serde_json::Value::from_iter(local)});
    write(home(".config/opencode/opencode.jsonc"), &opencode.to_string());
}

pub fn only_listed_mcp_tools_are_offered_and_they_ask(agent: &str) {
    Sandbox::default().fixtures(CALLER).run(|| {
        install_servers();
        let mut spec = spec(agent, Mode::Edit);
        spec.profile.mcp_servers = Some(vec!["good".into()]);
        spec.profile.disallowed_tools = vec!["mcp__good__second".into()];
        let (mut driver, attempt) = Driver::opened(&spec);
        driver.turn(attempt, "CALL");
        let offered = ["first of good", "second of good", "first of bad"];
        assert_eq!(offered.map(|tool| last_request().mentions(tool)), [true, false, false]);
        // Codex's tools are in namespaces, which the mock model cannot call into.
        if agent != "codex" {
            assert!(!exists("/tmp/called"));
            assert_eq!(driver.permissions(attempt)[0].tool, "mcp__good__first");
            driver.prompt(attempt, "CALL");
            assert_eq!(driver.finish(attempt, Decision::Allow), said("done"));
            assert!(exists("/tmp/called"));
        }
    });
}
