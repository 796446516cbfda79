//! An MCP client that speaks raw JSON-RPC to `heeler mcp`.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};

use heeler_testkit::PATIENCE;
use serde_json::{Value, json};

/// The first protocol without a handshake. Every call describes the client instead.
const STATELESS: &str = "2026-07-28";

pub struct Mcp {
    server: Child,
    lines: Receiver<String>,
    meta: Value,
    calls: u64,
}

impl Mcp {
    pub fn connect(mut command: Command, client: &str, protocol: &str) -> Self {
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let output = BufReader::new(server.stdout.take().unwrap());
        let (sender, lines) = mpsc::channel();
        std::thread::spawn(move || {
            output.lines().map_while(Result::ok).try_for_each(|it| sender.send(it))
        });
        let mut mcp = Self { server, lines, meta: json!({}), calls: 0 };
        let client = json!({"name": client, "version": "1"});
        if protocol >= STATELESS {
            mcp.meta = json!({
                "io.modelcontextprotocol/protocolVersion": protocol,
                "io.modelcontextprotocol/clientInfo": client,
                "io.modelcontextprotocol/clientCapabilities": {},
            });
            let versions = mcp.request("server/discover", json!({}))["supportedVersions"].take();
            assert!(versions.as_array().unwrap().contains(&json!(protocol)), "{versions}");
        } else {
            let hello =
                json!({"protocolVersion": protocol, "capabilities": {}, "clientInfo": client});
            assert_eq!(mcp.request("initialize", hello)["protocolVersion"], protocol);
            mcp.send(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        }
        mcp
    }

    fn send(&mut self, message: Value) {
        writeln!(self.server.stdin.as_mut().unwrap(), "{message}").unwrap();
    }

    #[track_caller]
    pub fn request(&mut self, method: &str, mut params: Value) -> Value {
        self.calls += 1;
        params["_meta"] = self.meta.clone();
        self.send(json!({"jsonrpc": "2.0", "id": self.calls, "method": method, "params": params}));
        let line = self.lines.recv_timeout(PATIENCE).expect("the server answers");
        let mut reply: Value = serde_json::from_str(&line).expect("it prints only messages");
        assert!(reply["id"] == self.calls && reply["error"].is_null(), "{reply}");
        reply["result"].take()
    }

    #[track_caller]
    pub fn call(&mut self, tool: &str, arguments: Value) -> Result<String, String> {
        let reply = self.request("tools/call", json!({"name": tool, "arguments": arguments}));
        let text = reply["content"][0]["text"].as_str().unwrap().to_owned();
        if reply["isError"] == true { Err(text) } else { Ok(text) }
    }

    #[track_caller]
    pub fn json(&mut self, tool: &str, arguments: Value) -> Value {
        serde_json::from_str(&self.call(tool, arguments).unwrap()).unwrap()
    }

    /// The run's id.
    #[track_caller]
    pub fn start(&mut self, arguments: Value) -> String {
        self.json("start_run", arguments)["run"].as_str().unwrap().into()
    }

    #[track_caller]
    pub fn wait(&mut self, run: &str) -> Value {
        self.json("wait_run", json!({"run": run, "seconds": 50}))
    }
}

impl Drop for Mcp {
    /// Waiting closes its input, which must be enough to end it.
    fn drop(&mut self) {
        let ended = self.server.wait().unwrap();
        assert!(ended.success() || std::thread::panicking(), "the server ended with {ended}");
    }
}
