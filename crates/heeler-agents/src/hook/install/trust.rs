//! Codex runs a hook only once it is trusted. Its app server records that as its own dialog does,
//! and heeler asks it to for heeler's own command alone.

use std::path::Path;
use std::process::Stdio;
use std::time::Duration;
use std::{fs, io};

use heeler_core::api::Environment;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::process::{Child, ChildStdin, ChildStdout, Command};
use tokio::time::timeout;

const PATIENCE: Duration = Duration::from_secs(20);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Hook {
    key: String,
    command: Option<String>,
    current_hash: String,
    trust_status: String,
}

pub async fn grant(environment: &Environment, command: &str) -> io::Result<()> {
    let mut server = Server::start(environment).await?;
    let hooks = server.hooks(command).await?;
    let untrusted = hooks.iter().filter(|hook| hook.trust_status != "trusted");
    let edits =
        untrusted.map(|it| edit(&format!("{}.trusted_hash", it.path()), json!(it.current_hash)));
    server.write(edits.collect()).await
}

pub async fn revoke(environment: &Environment, command: &str, hooks_file: &Path) -> io::Result<()> {
    let mut server = Server::start(environment).await?;
    let hooks = server.hooks(command).await?;
    server.write(hooks.iter().map(|hook| edit(&hook.path(), Value::Null)).collect()).await?;
    let config = fs::read_to_string(hooks_file.with_file_name("config.toml"))?;
    let config: Value = toml::from_str(&config).map_err(io::Error::other)?;
    let is_empty = config["hooks"] == json!({"state": {}});
    server.write(is_empty.then(|| edit("hooks", Value::Null)).into_iter().collect()).await
}

impl Hook {
    fn path(&self) -> String {
        format!("hooks.state.{}", json!(self.key))
    }
}

fn edit(path: &str, value: Value) -> Value {
    json!({"keyPath": path, "mergeStrategy": "replace", "value": value})
}

struct Server {
    _process: Child,
    input: ChildStdin,
    output: Lines<BufReader<ChildStdout>>,
}

impl Server {
    async fn start(environment: &Environment) -> io::Result<Self> {
        let mut command = Command::new("codex");
        command.arg("app-server").env_clear().envs(environment).current_dir("/").kill_on_drop(true);
        let mut process =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let (input, output) =
            process.stdin.take().zip(process.stdout.take()).expect("both are piped");
        let mut server = Self { _process: process, input, output: BufReader::new(output).lines() };
        let client = json!({"name": "heeler", "version": env!("CARGO_PKG_VERSION")});
        server.call("initialize", json!({"clientInfo": client})).await?;
        Ok(server)
    }

    async fn hooks(&mut self, command: &str) -> io::Result<Vec<Hook>> {
        let listed = self.call("hooks/list", json!({"cwds": ["/"]})).await?;
        let mut hooks = Vec::<Hook>::deserialize(&listed["data"][0]["hooks"])?;
        hooks.retain(|hook| hook.command.as_deref() == Some(command));
        if hooks.is_empty() { Err(io::Error::other("it lists none of them")) } else { Ok(hooks) }
    }

    async fn write(&mut self, edits: Vec<Value>) -> io::Result<()> {
        if !edits.is_empty() {
            self.call("config/batchWrite", json!({"edits": edits})).await?;
        }
        Ok(())
    }

    async fn call(&mut self, method: &str, params: Value) -> io::Result<Value> {
        let request = json!({"id": method, "method": method, "params": params});
        self.input.write_all(format!("{request}\n").as_bytes()).await?;
        timeout(PATIENCE, self.reply(method)).await?
    }

    async fn reply(&mut self, id: &str) -> io::Result<Value> {
        while let Some(line) = self.output.next_line().await? {
            let mut message: Value = serde_json::from_str(&line)?;
            if message["id"] == id {
                return match message["error"]["message"].as_str() {
                    Some(error) => Err(io::Error::other(error)),
                    None => Ok(message["result"].take()),
                };
            }
        }
        Err(io::ErrorKind::UnexpectedEof.into())
    }
}
