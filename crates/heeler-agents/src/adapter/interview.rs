//! A few questions to an agent's program, outside any session. No model is called.

use std::io;
use std::process::Stdio;
use std::time::Duration;

use heeler_core::api::Environment;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::process::{Child, ChildStdin, ChildStdout, Command};
use tokio::time::timeout;

use super::rpc;

const PATIENCE: Duration = Duration::from_mins(1);

/// Over JSON-RPC. The program ends when this is dropped.
pub struct Interview {
    _process: Child,
    input: ChildStdin,
    output: Lines<BufReader<ChildStdout>>,
    calls: u64,
}

/// What a command prints on standard output, whatever its exit status.
pub async fn output_of(words: &[String], environment: &Environment) -> io::Result<String> {
    let process = command(words, environment).stdin(Stdio::null()).spawn()?;
    let output = timeout(PATIENCE, process.wait_with_output()).await??;
    Ok(String::from_utf8_lossy(&output.stdout).into())
}

fn command(words: &[String], environment: &Environment) -> Command {
    let mut command = Command::new(&words[0]);
    // Away from any project, whose own settings have no say in this.
    command.args(&words[1..]).env_clear().envs(environment).current_dir("/");
    command.stdout(Stdio::piped()).stderr(Stdio::null()).kill_on_drop(true);
    command
}

impl Interview {
    pub fn start(words: &[String], environment: &Environment) -> io::Result<Self> {
        let mut process = command(words, environment).stdin(Stdio::piped()).spawn()?;
        let (input, output) =
            process.stdin.take().zip(process.stdout.take()).expect("both are piped");
        Ok(Self { _process: process, input, output: BufReader::new(output).lines(), calls: 0 })
    }

    pub async fn with_codex(codex: &[String], environment: &Environment) -> io::Result<Self> {
        let mut interview = Self::start(&super::codex::server_command(codex), environment)?;
        interview.call("initialize", json!({"clientInfo": rpc::client_info()})).await?;
        Ok(interview)
    }

    /// An error that the agent answers with is of the kind `PermissionDenied`.
    pub async fn call(&mut self, method: &str, params: Value) -> io::Result<Value> {
        self.calls += 1;
        let request = rpc::request(self.calls, method, params);
        // A program that has exited takes no input, and the reply says so better.
        self.input.write_all(format!("{request}\n").as_bytes()).await.ok();
        timeout(PATIENCE, self.reply()).await?
    }

    async fn reply(&mut self) -> io::Result<Value> {
        while let Some(line) = self.output.next_line().await? {
            let mut message: Value = serde_json::from_str(&line).unwrap_or_default();
            if message["id"] == self.calls && message["method"].is_null() {
                return match message["error"]["message"].as_str() {
                    Some(error) => Err(io::Error::new(io::ErrorKind::PermissionDenied, error)),
                    None => Ok(message["result"].take()),
                };
            }
        }
        Err(io::Error::other("it exited without an answer"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn an_exit_reads_the_same_before_a_question_as_after_it() {
        let words = ["/bin/sh", "-c", "read -r _"].map(String::from);
        let mut interview = Interview::start(&words, &Environment::new()).unwrap();
        for _ in 0..3 {
            let error = interview.call("initialize", json!({})).await.unwrap_err();
            assert_eq!(error.to_string(), "it exited without an answer");
        }
    }
}
