//! Benchmarks, which print their figures and judge none. `scripts/bench` runs them.

use std::fmt::Write as _;
use std::process::Stdio;
use std::time::{Duration, Instant, SystemTime};

use serde_json::json;

use crate::harness::{Home, eventually};
use crate::websocket::Client;

/// An ACP agent light enough to run by the hundred. Every `$1` seconds it says the time in
/// microseconds, and then `$2`.
const TICKER: &str = r#"
say() { echo "{\"jsonrpc\":\"2.0\",$1}"; }
for result in '{"protocolVersion":1}' '{"sessionId":"s"}'; do
  read -r call; [[ $call =~ \"id\":([0-9]+) ]]; say "\"id\":${BASH_REMATCH[1]},\"result\":$result"
done
read -r prompt
until read -rt "$1"; (($? < 128)); do
  text="{\"type\":\"text\",\"text\":\"at ${EPOCHREALTIME/./} $2\\n\"}"
  update="{\"sessionUpdate\":\"agent_message_chunk\",\"content\":$text}"
  say "\"method\":\"session/update\",\"params\":{\"sessionId\":\"s\",\"update\":$update}"
done"#;

fn add_ticker(home: &Home, seconds: &str, padding: usize) {
    let command = json!(["bash", "-c", TICKER, "ticker", seconds, "words ".repeat(padding)]);
    home.configure(&format!("[agents.ticker]\nprotocol = 'acp'\ncommand = {command}"));
}

/// A line of a process's file under `/proc`, such as `VmHWM` of `status`, in MiB.
fn mebibytes(pid: u32, file: &str, field: &str) -> f64 {
    let text = std::fs::read_to_string(format!("/proc/{pid}/{file}")).unwrap();
    let line = text.lines().find(|line| line.starts_with(field)).unwrap();
    line.split_whitespace().nth(1).unwrap().parse::<f64>().unwrap() / 1024.0
}

fn print_spread(what: &str, mut times: Vec<Duration>) {
    times.sort();
    let at = |percent: usize| times[(times.len() - 1) * percent / 100];
    println!("{what}: median {:.1?}, p99 {:.1?}, of {}", at(50), at(99), times.len());
}

/// As a whole process. The harness's own waiting is too coarse for this.
fn time(home: &Home, line: &str) -> Duration {
    let (mut command, began) = (home.command(line), Instant::now());
    assert!(command.stdout(Stdio::null()).stderr(Stdio::null()).status().unwrap().success());
    began.elapsed()
}

#[test]
#[ignore = "a benchmark"]
fn durable_requests() {
    let chain = "for (let n = 0; n < args; n++) await agent(`step ${n}`)";
    let fan_out = "await parallel([...Array(args).keys()].map((n) => () => agent(`step ${n}`)))";
    for (shape, body, count) in [
        ("chain", chain, 1000),
        ("fan-out", fan_out, 1000),
        ("fan-out", fan_out, 10_000),
        ("fan-out", fan_out, 100_000),
    ] {
        let home = Home::new();
        home.script(body);
        home.heeler("runs").exits(0);
        let took = time(
            &home,
            &format!("run test.js --agent rehearsal --max-agents {count} --args {count}"),
        );
        let (rate, peak) = (
            f64::from(count) / took.as_secs_f64(),
            mebibytes(home.daemon().unwrap(), "status", "VmHWM"),
        );
        home.heeler("daemon stop").exits(0);
        let resume = format!("resume {}", home.json("runs")[0]["id"]);
        println!(
            "{shape} of {count}: {rate:.0} a second, peak {peak:.0} MiB, resumed in {:.2?}",
            time(&home, &resume)
        );
    }
}

#[test]
#[ignore = "a benchmark"]
fn output_reaches_an_attached_client() {
    let home = Home::new();
    add_ticker(&home, "0.1", 5);
    let sessions: Vec<_> = (0..100).map(|_| home.begin("start tick --agent ticker")).collect();
    let mut client = Client::with_scope(&home, "observe");
    for session in &sessions {
        client.call("bg-attach", json!({"bgId": session}));
    }
    let mut delays = Vec::new();
    while delays.len() < 10_000 {
        let (frame, now) = (client.read(), SystemTime::UNIX_EPOCH.elapsed().unwrap());
        let words = frame["chunk"].as_str().unwrap_or_default().split_whitespace();
        delays.extend(
            words
                .filter_map(|word| word.parse().ok())
                .map(|said| now - Duration::from_micros(said)),
        );
    }
    print_spread("output of 100 sessions to a client", delays.split_off(1000));
    let is_keeper = |pid: &u32| {
        std::fs::read(format!("/proc/{pid}/cmdline"))
            .unwrap()
            .windows(8)
            .any(|it| it == b"\0keeper\0")
    };
    let keeper = home.processes().into_iter().find(is_keeper).unwrap();
    println!("a keeper: {:.2} MiB PSS", mebibytes(keeper, "smaps_rollup", "Pss:"));
}

#[test]
#[ignore = "a benchmark"]
fn a_client_that_stops_reading() {
    const CLIENTS: u32 = 20;
    let home = Home::new();
    add_ticker(&home, "0.001", 1000);
    let session = home.begin("start flood --agent ticker");
    let flood = |mebibytes: u64| {
        let transcripts = || home.files().transcripts().read_dir().unwrap().flatten();
        let written = || transcripts().map(|file| file.metadata().unwrap().len()).sum::<u64>();
        eventually("the agent has flooded", || written() > mebibytes << 20);
    };
    flood(4);
    let before = mebibytes(home.daemon().unwrap(), "status", "VmRSS");
    let mut clients: Vec<_> = (0..CLIENTS).map(|_| Client::with_scope(&home, "observe")).collect();
    for client in &mut clients {
        client.call("bg-attach", json!({"bgId": session}));
    }
    flood(24);
    let grown = mebibytes(home.daemon().unwrap(), "status", "VmRSS") - before;
    println!("a client that stops reading: {:.2} MiB", grown / f64::from(CLIENTS));
}

#[test]
#[ignore = "a benchmark"]
fn a_hook_call() {
    let home = Home::new();
    home.heeler("runs").exits(0);
    let event = json!({"hook_event_name": "PostToolUse", "session_id": "s", "cwd": home.path(""), "tool_name": "Bash", "tool_input": {"command": "make"}});
    home.write("event.json", &event.to_string());
    let mut hook = home
        .command(&format!("hook claude --config {0} --state {0}", home.files().state.display()));
    let call = |_| {
        let (event, began) =
            (std::fs::File::open(home.path("event.json")).unwrap(), Instant::now());
        assert!(hook.stdin(event).status().unwrap().success());
        began.elapsed()
    };
    print_spread("a hook call", (0..500).map(call).collect());
    assert_eq!(home.json("ls --all")[0]["agent"], "claude");
}

#[test]
#[ignore = "a benchmark"]
fn the_rules() {
    const STEPS: u32 = 200_000;
    let (home, mut trace) = (Home::new(), String::new());
    for i in 0..STEPS {
        let (kind, input, output, exit) = match i % 3 {
            0 => ("read", format!("src/file{i}.rs"), format!("fn item{i}() {{}}\n").repeat(40), 0),
            1 => ("edit", format!("src/file{i}.rs +line {i}"), "done".into(), 0),
            _ => (
                "shell",
                "cargo test".into(),
                format!("error[E0308]: mismatched types\n --> src/file{i}.rs:7:1"),
                1,
            ),
        };
        let step = json!({"i": i, "kind": kind, "tool": kind, "input": input, "output": output, "exit": exit, "t": i});
        writeln!(trace, "{step}").unwrap();
    }
    home.write("trace.jsonl", &trace);
    let took = time(&home, "replay trace.jsonl --json");
    println!(
        "the rules, with reading the trace: {:.0} steps a second",
        f64::from(STEPS) / took.as_secs_f64()
    );
}
