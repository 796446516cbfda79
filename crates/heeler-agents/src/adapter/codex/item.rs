//! The items of a turn that are tool calls.

use std::path::PathBuf;

use heeler_core::agent::{Action, CallId, SessionEvent};
use serde_json::Value;

use super::turn::text;
use crate::adapter::{diff, shell};

fn action(item: &Value) -> Option<Action> {
    Some(match item["type"].as_str()? {
        "commandExecution" => command(&item["command"]),
        "fileChange" => edit(&item["changes"]),
        "imageView" => Action::Read { paths: vec![text(&item["path"]).into()] },
        "webSearch" => Action::Other(format!("WebSearch {}", text(&item["query"]))),
        "mcpToolCall" => Action::Other(mcp_name(item)),
        _ => return None,
    })
}

pub fn mcp_name(call: &Value) -> String {
    format!("mcp__{}__{}", text(&call["server"]), text(&call["tool"]))
}

pub fn started(item: &Value) -> Option<SessionEvent> {
    Some(SessionEvent::ToolStarted { call: CallId(text(&item["id"])), action: action(item)? })
}

pub fn ended(item: &Value) -> Option<SessionEvent> {
    action(item)?;
    let exit = item["exitCode"].as_i64().and_then(|code| code.try_into().ok());
    let failed = item["status"].as_str().is_some_and(|status| status != "completed");
    let said = &item["result"]["content"][0]["text"];
    let outputs = [&item["aggregatedOutput"], &item["error"]["message"], said];
    let output = outputs.into_iter().find_map(Value::as_str).unwrap_or_default().to_owned();
    Some(SessionEvent::ToolEnded { call: CallId(text(&item["id"])), failed, exit, output })
}

/// Codex also asks in this way about input to a running command, and about reaching a host.
pub fn requested_command(request: &Value) -> Action {
    match (request["kind"].as_str(), &request["command"]) {
        (None | Some("command"), line @ Value::String(_)) => command(line),
        (_, line) => Action::Other(format!("{} {}", text(&request["reason"]), text(line))),
    }
}

fn command(line: &Value) -> Action {
    let line = text(line);
    Action::Command(shlex::split(&line).map_or(line, shell::command_line))
}

pub fn edit(changes: &Value) -> Action {
    let (mut paths, mut diff) = (Vec::new(), String::new());
    for change in changes.as_array().into_iter().flatten() {
        let (path, body) = (text(&change["path"]), text(&change["diff"]));
        let moved = change["kind"]["move_path"].as_str();
        // For a whole file, Codex's `diff` is its content.
        diff += &match change["kind"]["type"].as_str() {
            Some("add") => diff::unified(&path, "", &body),
            Some("delete") => diff::unified(&path, &body, ""),
            _ => format!(
                "--- {path}\n+++ {}\n{}\n",
                moved.unwrap_or(&path),
                body.trim_end_matches('\n')
            ),
        };
        paths.extend([path.as_str()].into_iter().chain(moved).map(PathBuf::from));
    }
    Action::Edit { paths, diff }
}
