//! Durable requests on the rehearsal agent, beside LangGraph's durable steps.

use serde_json::Value;

use super::measure::medians;
use super::process::Process;
use super::row::{Row, Target};
use super::{CHAIN, FAN_OUT, rehearsal};
use crate::harness::{Home, Running, id_of};

const USUAL: u32 = 1000;

/// What one run cost a daemon that had done nothing else.
struct Cost {
    per_second: f64,
    peak_mib: f64,
    bytes_each: f64,
}

impl Cost {
    fn of(script: &str, requests: u32) -> Self {
        let home = Home::new();
        home.script(script);
        home.start_daemon();
        let daemon = Process::daemon_of(&home);
        let before = daemon.bytes_written();
        let took = home.time(&rehearsal(requests));
        let cost = Self {
            per_second: f64::from(requests) / took * 1e3,
            peak_mib: daemon.peak_mib(),
            bytes_each: (daemon.bytes_written() - before) / f64::from(requests),
        };
        assert_eq!(home.json("runs")[0]["counts"]["answered"], requests);
        cost
    }
}

fn langgraph(shape: &str) -> Value {
    let python = std::env::var("PEER_PYTHON").expect("scripts/bench installs LangGraph");
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/peers/langgraph_peer.py");
    let home = Home::new();
    let mut command = home.program(&python);
    command.args([script, shape, &USUAL.to_string(), "steps.db"]);
    Running::start(command).wait().exits(0).json()
}

#[test]
#[ignore = "a benchmark"]
fn beside_langgraph() {
    let shapes = [
        ("Chain of 1,000 requests", CHAIN, "chain", 2.0),
        ("Fan-out of 1,000, 16 at a time", FAN_OUT, "fan-out", 5.0),
    ];
    for (work, script, shape, factor) in shapes {
        let [rate, peak, peer_rate, peer_peak] = medians(5, || {
            let (own, peer) = (Cost::of(script, USUAL), langgraph(shape));
            let peer = |field: &str| peer[field].as_f64().unwrap();
            [own.per_second, own.peak_mib, peer("per_second"), peer("peak_mib")]
        });
        let speed = Row::new(work, rate, "a second").beside("LangGraph", peer_rate);
        speed.aiming(Target::AtLeast(factor)).print();
        let memory = || Row::new(format!("Peak memory in that {shape}"), peak, "MiB");
        memory().aiming(Target::AtMost(30.0)).print();
        memory().beside("LangGraph", peer_peak).print();
    }
}

#[test]
#[ignore = "a benchmark"]
fn large_run() {
    let [usual_rate, usual_bytes, rate, bytes, peak] = medians(3, || {
        let (usual, large) = (Cost::of(FAN_OUT, USUAL), Cost::of(FAN_OUT, 100_000));
        [usual.per_second, usual.bytes_each, large.per_second, large.bytes_each, large.peak_mib]
    });
    let rows = [
        Row::new("Fan-out of 100,000: time for each", 1e6 / rate, "µs")
            .beside("at 1,000", 1e6 / usual_rate),
        Row::new("Fan-out of 100,000: written for each", bytes, "bytes")
            .beside("at 1,000", usual_bytes),
    ];
    rows.into_iter().for_each(|row| row.aiming(Target::AtMost(1.5)).print());
    Row::new("Fan-out of 100,000: peak memory", peak, "MiB").aiming(Target::AtMost(300.0)).print();
}

#[test]
#[ignore = "a benchmark"]
fn resume() {
    let home = Home::new();
    home.script(FAN_OUT);
    let run = id_of(&home.json(&rehearsal(10_000)));
    let [took] = medians(5, || {
        home.heeler("daemon stop").exits(0);
        [home.time(&format!("resume {run}"))]
    });
    Row::new("Resume after 10,000 answered requests", took, "ms")
        .aiming(Target::AtMost(500.0))
        .print();
}
