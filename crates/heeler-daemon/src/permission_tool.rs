//! The program that a user may configure to decide permission asks.

use std::process::Stdio;
use std::time::Duration;

use heeler_core::ask::{AskView, Verdict};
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
pub async fn consult(command: &[String], ask: &AskView) -> Option<Verdict> {
    let reply = tokio::time::timeout(PATIENCE, run(command, ask)).await;
    match reply.map_err(std::io::Error::from).flatten() {
        Ok(Reply::Allow) => Some(Verdict::Approve),
        Ok(Reply::Deny { reason }) => Some(Verdict::Deny(reason)),
        Ok(Reply::Ask) => None,
        Err(error) => {
            tracing::warn!("the permission tool did not decide ask {}: {error}", ask.id);
            None
        }
    }
}

async fn run(command: &[String], ask: &AskView) -> std::io::Result<Reply> {
    let (program, arguments) = command.split_first().ok_or(std::io::ErrorKind::InvalidInput)?;
    let mut child = Command::new(program)
        .args(arguments)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .kill_on_drop(true)
        .spawn()?;
    if let Some(mut input) = child.stdin.take() {
        // A tool may decide without reading.
        input.write_all(format!("{}\n", serde_json::to_string(ask)?).as_bytes()).await.ok();
    }
    let output = child.wait_with_output().await?;
    if !output.status.success() {
        return Err(std::io::Error::other(output.status.to_string()));
    }
    Ok(serde_json::from_slice(&output.stdout)?)
}
