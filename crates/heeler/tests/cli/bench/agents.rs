//! A hundred requests on real agents, beside Claude Code's own workflow engine.

use std::collections::BTreeSet;
use std::time::Duration;

use heeler_testkit::{Sandbox, model_requests};

use super::measure::medians;
use super::row::{Row, Target};
use crate::harness::{Home, Running};

const REQUESTS: usize = 100;
const ROUNDS: usize = 3;
/// Begins each request's prompt, and is followed by its number.
const MARK: &str = "errand-";

fn seconds_on(agent: &str) -> f64 {
    let home = Home::in_sandbox();
    home.configure("[limits]\nmachine_concurrency = 16");
    home.start_daemon();
    let took =
        home.time(&format!("run test.js --agent {agent} --concurrency 16 --permissions full"));
    assert_eq!(home.json("runs")[0]["counts"]["answered"], REQUESTS);
    took / 1e3
}

fn seconds_on_own_engine(home: &Home) -> f64 {
    let mut command = home.program("claude-workflow");
    command.arg("test.js");
    let outcome = Running::start(command).wait().exits(0).json();
    assert_eq!(outcome["agents"], REQUESTS);
    outcome["seconds"].as_f64().unwrap()
}

fn assert_no_context_is_shared() {
    let asked = model_requests().into_iter().filter(|it| it.prompt.contains(MARK));
    let mut count = 0;
    for body in asked.map(|request| request.body.to_string()) {
        let numbers = body.split(MARK).skip(1).map(|rest| rest.split_once('.').unwrap().0);
        let numbers: BTreeSet<_> = numbers.collect();
        assert_eq!(numbers.len(), 1, "the model saw the requests {numbers:?} together");
        count += 1;
    }
    assert!(count >= 3 * ROUNDS * REQUESTS, "the model was asked only {count} times");
}

#[test]
#[ignore = "a benchmark"]
fn beside_claude_codes_engine() {
    Sandbox::default().model_delay(Duration::from_secs(1)).run(|| {
        let home = Home::in_sandbox();
        home.script(&format!(
            "await parallel([...Array({REQUESTS}).keys()].map((n) => () => agent(`{MARK}${{n}}.`)))"
        ));
        let [peer, claude, codex] = medians(ROUNDS, || {
            [seconds_on_own_engine(&home), seconds_on("claude"), seconds_on("codex")]
        });
        assert_no_context_is_shared();
        for (agent, seconds) in [("Claude Code", claude), ("Codex", codex)] {
            let row = Row::new(format!("100 requests on {agent}, 16 at a time"), seconds, "s");
            row.beside("Claude Code's engine", peer).aiming(Target::AtMost(1.0)).print();
        }
    });
}
