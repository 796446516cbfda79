//! Remote runs: how throughput grows with runners, and how many claims one daemon holds.

use std::time::{Duration, Instant};

use futures_util::future::join_all;
use serde_json::{Value, json};

use super::FAN_OUT;
use super::measure::percentile;
use super::process::Process;
use super::row::{Row, Target};
use crate::cluster::impostor::{Impostor, answer, report};
use crate::cluster::rig::{Nats, Runner};
use crate::harness::Home;

/// An ACP agent that takes a second for each prompt, and next to no CPU.
const SLEEPER: &str = r#"
while read -r call; do
  [[ $call =~ \"id\":([0-9]+) ]] || continue
  id=${BASH_REMATCH[1]}
  case $call in
    *'"initialize"'*) result='{"protocolVersion":1}' ;;
    *'"session/new"'*) result="{\"sessionId\":\"s$id\"}" ;;
    *) read -rt 1; result='{"stopReason":"end_turn"}' ;;
  esac
  echo "{\"jsonrpc\":\"2.0\",\"id\":$id,\"result\":$result}"
done"#;

#[test]
#[ignore = "a benchmark"]
fn throughput_by_runners() {
    let rate = |runners: usize| {
        let nats = Nats::start();
        let start = |number| {
            let home = nats.join(Home::new(), "");
            let command = json!(["bash", "-c", SLEEPER]);
            home.configure(&format!("[agents.sleeper]\nprotocol = 'acp'\ncommand = {command}"));
            Runner::start(home, &format!("runner-{number}"))
        };
        let (_runners, home) =
            (Vec::from_iter((0..runners).map(start)), nats.join(Home::new(), ""));
        home.script(FAN_OUT);
        home.start_daemon();
        let count = runners * 4 * 20;
        count as f64 * 1e3
            / home.time(&format!("run test.js --remote --agent sleeper --args {count}"))
    };
    Row::new("Requests of 1 s on 8 runners with 4 slots each", rate(8), "a second")
        .beside("one runner", rate(1))
        .aiming(Target::AtLeast(7.0))
        .print();
}

/// For longer than a lease, it renews its claims and streams a line from each, once a second.
async fn hold(runner: &Impostor, held: &[Value]) -> Vec<f64> {
    let mut renewals = Vec::new();
    for second in 1..=40 {
        let began = Instant::now();
        runner.query(json!({"renew": {"held": held}})).await;
        renewals.push(began.elapsed().as_secs_f64() * 1e3);
        let line = |attempt| report(attempt, second, json!([{"text": "a line of output\n"}]));
        runner.tell(held.iter().map(line).collect()).await;
        tokio::time::sleep_until((began + Duration::from_secs(1)).into()).await;
    }
    renewals
}

#[tokio::test]
#[ignore = "a benchmark"]
async fn claims_in_flight() {
    let nats = Nats::start();
    let home = nats.join(Home::new(), "");
    home.script(FAN_OUT);
    let run = home.begin("run test.js --remote --args 2000 --max-agents 2000 --detach");
    home.await_reason(&run, "it waits for a runner");
    let names: Vec<_> = (0..100).map(|number| format!("runner-{number}")).collect();
    let runners = join_all(names.iter().map(|name| Impostor::new(&nats, &home, name))).await;

    let began = Instant::now();
    let held = join_all(runners.iter().map(|it| join_all((0..20).map(|_| it.claim("fake"))))).await;
    let granted = began.elapsed().as_secs_f64();
    let renewals =
        join_all(runners.iter().zip(&held).map(|(it, held)| hold(it, held))).await.concat();

    let began = Instant::now();
    let answers = |held: &Vec<Value>| held.iter().map(|attempt| answer(attempt, "done")).collect();
    join_all(runners.iter().zip(&held).map(|(it, held)| it.tell(answers(held)))).await;
    home.heeler(&format!("wait {run}")).exits(0);
    let answered = began.elapsed().as_secs_f64();
    let kept = home.requests(&run).iter().filter(|it| it["expired_claims"] == 0).count();
    Row::new(
        "Claims kept for 40 s by 100 simulated runners, a line a second each",
        kept as f64,
        "claims",
    )
    .aiming(Target::AtLeast(2000.0))
    .print();
    Row::new("Granting them", granted, "s").print();
    Row::new("A runner's renewal meanwhile, p99", percentile(99, renewals), "ms").print();
    Row::new("Recording all their answers", answered, "s").print();
    Row::new("The daemon's peak with them", Process::daemon_of(&home).peak_mib(), "MiB").print();
}
