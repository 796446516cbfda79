//! The program that a user may configure to decide permission asks.

use std::fs::File;
use std::io;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use heeler_core::ask::{AskView, Verdict};
use heeler_core::json::Json;
use serde::Deserialize;
use tokio::io::AsyncWriteExt;
use tokio::process::Command;

const PATIENCE: Duration = Duration::from_mins(1);

#[derive(Deserialize)]
#[serde(tag = "decision", rename_all = "snake_case")]
enum Reply {
    Allow,
    Deny { reason: Option<String> },
    Ask,
}

/// `None` leaves the ask to a person. So does any failure: silence is never consent.
pub async fn consult(command: &[String], ask: &AskView, log: &Path) -> Option<Verdict> {
    let reply = tokio::time::timeout(PATIENCE, run(command, Json::of(ask), log)).await;
    match reply.map_err(io::Error::from).flatten() {
        Ok(Reply::Allow) => Some(Verdict::Approve),
        Ok(Reply::Deny { reason }) => Some(Verdict::Deny(reason)),
        Ok(Reply::Ask) => None,
        Err(error) => {
            tracing::warn!("the permission tool did not decide ask {}: {error}", ask.id);
            None
        }
    }
}

async fn run(command: &[String], ask: Json, log: &Path) -> io::Result<Reply> {
    let (program, arguments) = command.split_first().ok_or(io::ErrorKind::InvalidInput)?;
    // Not inherited: while the daemon starts, that is a pipe whose end a client waits for.
    let errors = File::options().create(true).append(true).open(log);
    let mut child = Command::new(program)
        .args(arguments)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(errors.map_or(Stdio::null(), Stdio::from))
        .kill_on_drop(true)
        .spawn()?;
    let mut input = child.stdin.take().expect("standard input is piped");
    let put = async move { input.write_all(format!("{}\n", ask.text()).as_bytes()).await };
    // A tool may decide without reading.
    let (_, output) = tokio::join!(put, child.wait_with_output());
    let output = output?;
    if !output.status.success() {
        return Err(io::Error::other(output.status.to_string()));
    }
    Ok(serde_json::from_slice(&output.stdout)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_tool_need_not_read_and_its_errors_go_straight_to_the_log() {
        let script = r#"printf '%200000s{"decision": "allow"}' ''; echo hmm >&2"#;
        let (tool, ask) = (["sh", "-c", script].map(String::from), Json::of(&"x".repeat(200_000)));
        let log = tempfile::NamedTempFile::new().unwrap();
        assert!(matches!(run(&tool, ask, log.path()).await, Ok(Reply::Allow)));
        assert_eq!(std::fs::read_to_string(log).unwrap(), "hmm\n");
    }
}
