//! A home with many past runs: the idle daemon, the listings and the panel.

use std::process::Command;
use std::time::Duration;

use futures_util::{StreamExt, stream};
use serde_json::{Value, json};

use super::measure::medians;
use super::process::Process;
use super::row::{Row, Target};
use crate::harness::{Device, Home, binary, eventually};

/// Starts a saved workflow that many times, through the API.
pub async fn start_runs(home: &Home, body: &str, agent: &str, count: usize) {
    let meta = "export const meta = { name: 'saved', description: 'One of many' }";
    home.write(".heeler/workflows/saved.js", &format!("{meta}\n{body}"));
    home.begin(&format!("run saved --agent {agent} --detach"));
    let device = Device::let_in(home, "open --print").await;
    let start = json!({"name": "saved", "directory": home.path(""), "agent": agent});
    let start = async |_| drop(device.json("saved.start", start.clone()).await);
    stream::iter(1..count).for_each_concurrent(16, start).await;
}

pub fn await_finished(home: &Home) {
    let is_finished = |run: &Value| run["state"] == "finished";
    eventually("the newest runs have finished", || {
        home.json("runs -n 20").as_array().unwrap().iter().all(is_finished)
    });
}

#[tokio::test]
#[ignore = "a benchmark"]
async fn ten_thousand_past_runs() {
    let home = Home::new();
    start_runs(&home, "return agent('one step')", "rehearsal", 10_000).await;
    await_finished(&home);
    idle_daemon(&home);
    listings(&home);
    panel(&home);
}

fn idle_daemon(home: &Home) {
    let [ready] = medians(9, || {
        home.heeler("daemon stop").exits(0);
        [home.time("asks")]
    });
    let daemon = Process::daemon_of(home);
    let cpu = daemon.cpu_percent_over(Duration::from_secs(10));
    let idle = |what: &str| format!("Idle daemon with 10,000 past runs: {what}");
    Row::new(idle("memory"), daemon.resident_mib(), "MiB").aiming(Target::AtMost(20.0)).print();
    Row::new(idle("CPU"), cpu, "%").aiming(Target::AtMost(0.1)).print();
    Row::new(idle("start and first answer"), ready, "ms").aiming(Target::AtMost(50.0)).print();
}

fn listings(home: &Home) {
    let listings = ["runs", "ls", "asks", "inbox"];
    for (line, took) in listings.iter().zip(medians(21, || listings.map(|line| home.time(line)))) {
        let row = Row::new(format!("`{line}` with 10,000 past runs"), took, "ms");
        row.aiming(Target::AtMost(15.0)).print();
    }
    let [took] = medians(5, || [home.time("runs --json")]);
    Row::new("`runs --json`, which prints all 10,000", took, "ms").print();
}

fn panel(home: &Home) {
    home.heeler("backup past.db").exits(0);
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/browser/timing.js");
    let mut node = Command::new("node");
    node.arg(script).arg(home.path("past.db")).env("HEELER", binary());
    assert!(node.status().unwrap().success());
}
