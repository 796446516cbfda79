//! Many sessions that stream to attached clients.

use std::thread;
use std::time::{Duration, Instant, SystemTime};

use serde_json::json;

use super::add_talker;
use super::measure::{median, percentile};
use super::process::Process;
use super::row::{Row, Target};
use crate::harness::{Home, eventually, id_of};
use crate::websocket::Client;

const SESSIONS: usize = 500;
const CLIENTS: usize = 20;
const LISTENING: Duration = Duration::from_secs(10);

fn attached(home: &Home, sessions: &[String]) -> Client {
    let mut client = Client::with_scope(home, "observe");
    for session in sessions {
        client.call("bg-attach", json!({"bgId": session}));
    }
    client
}

/// How many milliseconds each line took that an agent said from now on.
fn listen(mut client: Client, end: Instant) -> Vec<f64> {
    let microseconds = || SystemTime::UNIX_EPOCH.elapsed().unwrap().as_micros() as f64;
    let (began, mut delays) = (microseconds(), Vec::new());
    while Instant::now() < end {
        let (frame, now) = (client.read(), microseconds());
        let words = frame["chunk"].as_str().unwrap_or_default().split_whitespace();
        let said = words.filter_map(|word| word.parse::<f64>().ok()).filter(|at| *at > began);
        delays.extend(said.map(|at| (now - at) / 1e3));
    }
    delays
}

#[test]
#[ignore = "a benchmark"]
fn five_hundred_that_stream() {
    const APPROVALS: usize = 21;
    let home = Home::new();
    add_talker(&home, "tick 0.25 10");
    home.configure(&format!("[limits]\nmachine_concurrency = {}", SESSIONS + 1));
    let sessions: Vec<_> = (0..SESSIONS).map(|_| home.begin("start tick --agent talker")).collect();
    home.begin(&format!("start '{}'", ["ASK make"; APPROVALS].join(" ;; ")));
    let shares = sessions.chunks(SESSIONS / CLIENTS);
    let clients: Vec<_> = shares.map(|share| attached(&home, share)).collect();

    let end = Instant::now() + LISTENING;
    let listeners =
        Vec::from_iter(clients.into_iter().map(|it| thread::spawn(move || listen(it, end))));
    let approve = |_| home.time(&format!("approve {}", id_of(&home.next_ask())));
    let approval = median((0..APPROVALS).take_while(|_| Instant::now() < end).map(approve));
    let delays: Vec<_> = listeners.into_iter().flat_map(|it| it.join().unwrap()).collect();

    let (daemon, keepers) = (Process::daemon_of(&home), Vec::from_iter(Process::keepers_of(&home)));
    assert!(keepers.len() >= SESSIONS, "only {} agents run", keepers.len());
    let row = |what: &str, figure, unit| {
        Row::new(format!("500 sessions, 20 clients: {what}"), figure, unit)
    };
    row("daemon's peak memory", daemon.peak_mib(), "MiB").aiming(Target::AtMost(100.0)).print();
    row("`approve`", approval, "ms").aiming(Target::AtMost(50.0)).print();
    row("from agent to client, median", median(delays.clone()), "ms").print();
    row("from agent to client, p99", percentile(99, delays), "ms").print();

    home.kill_daemon();
    row("taking them over after a crash", home.time("asks"), "ms").print();
    row("peak memory in that", Process::daemon_of(&home).peak_mib(), "MiB").print();
    home.heeler("daemon stop").exits(0);
    home.await_no_agents();
}

#[test]
#[ignore = "a benchmark"]
fn keepers() {
    const AGENTS: usize = 16;
    let home = Home::new();
    add_talker(&home, "work 100");
    let sessions: Vec<_> = (0..AGENTS).map(|_| home.begin("start work --agent talker")).collect();
    sessions.iter().for_each(|session| home.await_field(session, "group", "idle"));
    let size = median(Process::keepers_of(&home).map(Process::proportional_mib));
    Row::new("A keeper, one of 16", size, "MiB PSS").aiming(Target::AtMost(1.5)).print();
}

#[test]
#[ignore = "a benchmark"]
fn stalled_clients() {
    let home = Home::new();
    add_talker(&home, "tick 0.001 1000");
    let session = [home.begin("start flood --agent talker")];
    let flood = |mebibytes: u64| {
        let transcripts = || home.files().transcripts().read_dir().unwrap().flatten();
        let written = || transcripts().map(|file| file.metadata().unwrap().len()).sum::<u64>();
        eventually("the agent has flooded", || written() > mebibytes << 20);
    };
    flood(4);
    let daemon = Process::daemon_of(&home);
    let before = daemon.resident_mib();
    let _clients: Vec<_> = (0..CLIENTS).map(|_| attached(&home, &session)).collect();
    flood(24);
    let each = (daemon.resident_mib() - before) / CLIENTS as f64;
    Row::new("A client that stops reading", each, "MiB").print();
}
