//! Commands, routes, pages, MCP tools and `top`, on inputs of the usual size and of ten times that.

mod probe;

use std::time::Instant;

use serde_json::json;

use self::probe::{Probe, compare};
use super::history::{await_finished, start_runs};
use super::oversight::trace;
use super::{FAN_OUT, add_talker, repository};
use crate::harness::{Home, eventually, id_of};

const UNLIMITED: &str = "--agent rehearsal --max-agents 100000";

async fn time_starts(probe: &mut Probe, body: &str, runs: u32) {
    let began = Instant::now();
    start_runs(&probe.home, body, "rehearsal", runs as usize).await;
    probe.note("route `saved.start`, for all", began.elapsed().as_secs_f64() * 1e3);
    probe.name("RUN", id_of(&probe.home.json("runs -n 1")[0]));
}

/// Runs the script in worktrees of a repository with that many files.
async fn isolated(files: u32, script: &str) -> Probe {
    let mut probe = Probe::new(repository(files)).await;
    probe.home.script(script);
    probe.run("--isolate --permissions full");
    probe
}

async fn review_and_apply(mut probe: Probe) -> Probe {
    probe.commands(&["diff RUN", "diff RUN --by-request", "show RUN", "asks"]);
    probe.pages(&["/", "/runs/RUN", "/review/RUN", "/review/RUN/diff"]).await;
    let run = id_of(&probe.home.json("runs")[0]);
    probe.name("HASH", probe.home.json(&format!("diff {run}"))["hash"].as_str().unwrap());
    probe.commands_once(&["apply RUN --hash HASH", "discard RUN"]);
    probe
}

#[tokio::test]
#[ignore = "a benchmark"]
async fn past_runs() {
    compare("past runs", 200, async |runs| {
        let mut probe = Probe::new(Home::new()).await;
        time_starts(&mut probe, "return agent('one step')", runs).await;
        probe.commands(&["runs", "runs --json", "ls --all", "inbox", "audit", "show RUN"]);
        probe.commands(&["snooze RUN", "mute", "rules", "channel list", "daemon status"]);
        probe.commands(&["token create --scope observe", "token list", "devices", "open --print"]);
        probe.commands(&["report activity building", "trust", "away", "openapi"]);
        probe.commands_once(&["gc --dry-run", "backup copy.db"]);
        probe.pages(&["/", "/runs", "/runs?q=absent", "/runs/new", "/machine", "/settings"]).await;
        probe.route("need.list", json!({})).await;
        probe.tool("start_run", json!({"workflow": "saved", "agent": "rehearsal"}));
        probe.top();
        probe
    })
    .await;
}

#[tokio::test]
#[ignore = "a benchmark"]
async fn runs_at_once() {
    compare("runs that ask", 50, async |runs| {
        let mut probe = Probe::new(Home::new()).await;
        time_starts(&mut probe, "return ask('Go on?')", runs).await;
        let asks = || probe.home.json("asks").as_array().unwrap().clone();
        eventually("all ask", || asks().len() == runs as usize);
        let asks = asks();
        probe.name("FIRST", id_of(&asks[0]));
        probe.name("SECOND", id_of(&asks[1]));
        probe.commands(&["runs", "asks", "inbox", "show RUN"]);
        probe.pages(&["/", "/runs", "/runs/RUN", "/asks/FIRST", "/machine"]).await;
        probe.route("need.list", json!({})).await;
        probe.top();
        probe.commands_once(&["approve FIRST", "deny SECOND", "pause RUN", "cancel RUN"]);
        probe.home.kill_daemon();
        probe.note("starting after a crash", probe.home.time("asks"));
        probe.commands_once(&["daemon stop"]);
        probe
    })
    .await;
}

#[tokio::test]
#[ignore = "a benchmark"]
async fn runs_in_line() {
    compare("runs that share two slots", 20, async |runs| {
        let mut probe = Probe::new(Home::new()).await;
        add_talker(&probe.home, "work 10");
        probe
            .home
            .configure("[limits]\nmachine_concurrency = 2\n[budget.daily]\ntokens = 1000000000");
        let began = Instant::now();
        start_runs(&probe.home, "return agent('work')", "talker", runs as usize).await;
        await_finished(&probe.home);
        probe.note("until they have finished", began.elapsed().as_secs_f64() * 1e3);
        probe.commands(&["ls --all"]);
        probe
    })
    .await;
}

#[tokio::test]
#[ignore = "a benchmark"]
async fn sessions_at_once() {
    compare("sessions", 20, async |sessions| {
        let mut probe = Probe::new(Home::new()).await;
        add_talker(&probe.home, "tick 600 1");
        probe.home.configure(&format!("[limits]\nmachine_concurrency = {sessions}"));
        let took = (0..sessions).map(|_| probe.home.time("start wait --agent talker")).sum();
        probe.note("`start`, for all", took);
        probe.name("SESSION", id_of(&probe.home.json("ls")[0]));
        probe.commands(&["ls", "show SESSION", "rename SESSION other"]);
        probe.pages(&["/", "/sessions", "/sessions/SESSION", "/machine"]).await;
        probe.top();
        probe.commands_once(&[
            "send SESSION more",
            "interrupt SESSION",
            "stop SESSION",
            "daemon stop",
        ]);
        probe
    })
    .await;
}

#[tokio::test]
#[ignore = "a benchmark"]
async fn large_run() {
    compare("requests and log lines", 1000, async |requests| {
        let mut probe = Probe::new(Home::new()).await;
        probe.home.script(&format!(
            "for (let n = 0; n < args; n++) log(`line ${{n}}`)\nreturn {FAN_OUT}"
        ));
        probe.run(&format!("{UNLIMITED} --args {requests}"));
        probe.commands(&[
            "show RUN",
            "show RUN --json",
            "show RUN-7",
            "logs RUN",
            "logs RUN -n 10",
        ]);
        probe.commands(&["wait RUN", "resume RUN", "export RUN", "runs"]);
        probe.pages(&["/runs/RUN", "/runs/RUN?q=absent", "/requests/RUN-7"]).await;
        probe.route("run.tail", json!({"id": "RUN", "lines": 10})).await;
        probe.tool("wait_run", json!({"run": "RUN"}));
        probe.tool("read_result", json!({"run": "RUN"}));
        probe.top();
        probe
    })
    .await;
}

#[tokio::test]
#[ignore = "a benchmark"]
async fn large_answer() {
    compare("KiB of answer", 512, async |kibibytes| {
        let mut probe = Probe::new(Home::new()).await;
        probe.home.write(
            "answer.md",
            &"Some *words*, as a model writes\n".repeat(kibibytes as usize * 32),
        );
        probe.home.script("return agent('SHELL cat answer.md')");
        probe.run("");
        probe.commands(&["show RUN", "show RUN --json", "show RUN-1", "logs RUN-1", "resume RUN"]);
        probe.commands(&["runs", "ls --all", "inbox"]);
        probe.pages(&["/", "/runs/RUN", "/requests/RUN-1", "/sessions/RUN-1"]).await;
        probe.tool("wait_run", json!({"run": "RUN"}));
        probe.tool("read_result", json!({"run": "RUN", "offset": 8000}));
        probe.top();
        probe
    })
    .await;
}

#[tokio::test]
#[ignore = "a benchmark"]
async fn long_transcript() {
    compare("steps of an agent", 1000, async |steps| {
        let mut probe = Probe::new(Home::new()).await;
        add_talker(&probe.home, &format!("work {steps}"));
        probe.home.script("await agent('work')");
        probe.run("--agent talker");
        probe.commands(&["show RUN-1", "logs RUN-1", "logs RUN-1 -n 10", "export RUN", "ls --all"]);
        probe.pages(&["/sessions", "/sessions/RUN-1", "/requests/RUN-1"]).await;
        probe.home.write("trace.jsonl", &trace(steps));
        probe.commands(&["replay trace.jsonl"]);
        probe
    })
    .await;
}

#[tokio::test]
#[ignore = "a benchmark"]
async fn many_changed_files() {
    compare("changed files", 200, async |files| {
        review_and_apply(isolated(files, "await exec('sed -i s/file/changed/ */*.txt')").await)
            .await
    })
    .await;
}

#[tokio::test]
#[ignore = "a benchmark"]
async fn many_changed_lines() {
    compare("changed lines", 10_000, async |lines| {
        let script = format!("await exec('seq -f \"let line = %g;\" {lines} > 0/0.txt')");
        review_and_apply(isolated(1, &script).await).await
    })
    .await;
}

#[tokio::test]
#[ignore = "a benchmark"]
async fn many_patches() {
    compare("patches", 10, async |patches| {
        let write = "(n) => exec(`echo ${n} > ${n}.txt`)";
        let script = format!("await pipeline([...Array({patches}).keys()], {write})");
        let mut probe = isolated(1, &script).await;
        probe.commands_once(&["diff RUN --without 1"]);
        review_and_apply(probe).await
    })
    .await;
}

#[tokio::test]
#[ignore = "a benchmark"]
async fn saved_workflows() {
    compare("workflows, and stages in one", 20, async |count| {
        let mut probe = Probe::new(Home::new()).await;
        let stage = "phase('Next'); await parallel([1, 2].map((n) => () => agent(`step ${n}`)))\n";
        for n in 0..count {
            let meta = json!({"name": format!("saved-{n}"), "description": "One of many"});
            probe.home.write(
                &format!(".heeler/workflows/{n}.js"),
                &format!("export const meta = {meta}\n{}", stage.repeat(20)),
            );
        }
        probe.home.script(&stage.repeat(count as usize));
        probe.run(UNLIMITED);
        probe.commands(&["workflows", "check test.js", "check saved-1"]);
        probe.commands_once(&["new fresh"]);
        probe.pages(&["/runs/new"]).await;
        probe.tool("guide", json!({}));
        probe.tool("list_workflows", json!({}));
        probe.tool("check_workflow", json!({"workflow": "test.js"}));
        probe
    })
    .await;
}
