//! A home with many past runs: the idle daemon, and the listings.

use std::time::Duration;

use futures_util::{StreamExt, stream};
use serde_json::json;

use super::measure::medians;
use super::process::Process;
use super::row::{Row, Target};
use crate::harness::{Device, Home, eventually};

/// Starts a saved workflow that many times, through the API.
pub async fn start_runs(home: &Home, body: &str, count: usize) {
    let meta = "export const meta = { name: 'saved', description: 'One of many' }";
    home.write(".heeler/workflows/saved.js", &format!("{meta}\n{body}"));
    home.begin("run saved --agent rehearsal --detach");
    let device = Device::let_in(home, "open --print").await;
    let start = json!({"name": "saved", "directory": home.path(""), "agent": "rehearsal"});
    let start = async |_| drop(device.json("saved.start", start.clone()).await);
    stream::iter(1..count).for_each_concurrent(16, start).await;
}

#[tokio::test]
#[ignore = "a benchmark"]
async fn ten_thousand_past_runs() {
    let home = Home::new();
    start_runs(&home, "return agent('one step')", 10_000).await;
    let is_finished = |run: &serde_json::Value| run["state"] == "finished";
    eventually("all have finished", || {
        home.json("runs -n 100").as_array().unwrap().iter().all(is_finished)
    });

    let [ready] = medians(9, || {
        home.heeler("daemon stop").exits(0);
        [home.time("asks")]
    });
    let daemon = Process::daemon_of(&home);
    let cpu = daemon.cpu_percent_over(Duration::from_secs(10));
    let idle = |what: &str| format!("Idle daemon with 10,000 past runs: {what}");
    Row::new(idle("memory"), daemon.resident_mib(), "MiB").aiming(Target::AtMost(20.0)).print();
    Row::new(idle("CPU"), cpu, "%").aiming(Target::AtMost(0.1)).print();
    Row::new(idle("start and first answer"), ready, "ms").aiming(Target::AtMost(50.0)).print();

    let listings = ["runs", "ls", "asks", "inbox"];
    for (line, took) in listings.iter().zip(medians(21, || listings.map(|line| home.time(line)))) {
        let row = Row::new(format!("`{line}` with 10,000 past runs"), took, "ms");
        row.aiming(Target::AtMost(15.0)).print();
    }
    let [took] = medians(5, || [home.time("runs --json")]);
    Row::new("`runs --json`, which prints all 10,000", took, "ms").print();
}
