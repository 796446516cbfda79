//! What watching an agent costs.

use std::fs::File;

use serde_json::json;

use super::measure::{median, medians, milliseconds, percentile};
use super::row::Row;
use crate::harness::Home;

/// An agent that reads, edits and fails a test, each time in another file.
pub fn trace(steps: u32) -> String {
    let step = |i| {
        let file = format!("src/file{i}.rs");
        let (kind, input, output, exit) = match i % 3 {
            0 => ("read", file, format!("fn item{i}() {{}}\n").repeat(40), 0),
            1 => ("edit", format!("{file} +line {i}"), "done".into(), 0),
            _ => (
                "shell",
                "cargo test".into(),
                format!("error[E0308]: mismatched types\n --> {file}:7:1"),
                1,
            ),
        };
        let step = json!({"i": i, "kind": kind, "tool": kind, "input": input, "output": output, "exit": exit, "t": i});
        format!("{step}\n")
    };
    (0..steps).map(step).collect()
}

#[test]
#[ignore = "a benchmark"]
fn hook_calls() {
    let home = Home::new();
    home.start_daemon();
    let event = json!({
        "hook_event_name": "PostToolUse", "session_id": "s", "cwd": home.path(""),
        "tool_name": "Bash", "tool_input": {"command": "make"},
    });
    home.write("event.json", &event.to_string());
    let state = home.files().state;
    let mut hook = home.command(&format!("hook claude --config {0} --state {0}", state.display()));
    let call = |_| {
        hook.stdin(File::open(home.path("event.json")).unwrap());
        milliseconds(|| assert!(hook.status().unwrap().success()))
    };
    let times: Vec<_> = (0..500).map(call).collect();
    assert_eq!(home.json("ls --all")[0]["agent"], "claude");
    Row::new("A hook call, median", median(times.clone()), "ms").print();
    Row::new("A hook call, p99", percentile(99, times), "ms").print();
}

#[test]
#[ignore = "a benchmark"]
fn rules() {
    const STEPS: u32 = 100_000;
    let home = Home::new();
    home.write("trace.jsonl", &trace(STEPS));
    let [took] = medians(3, || [home.time("replay trace.jsonl --json")]);
    Row::new("The rules, through `replay`", f64::from(STEPS) / took * 1e3, "steps a second")
        .print();
}
