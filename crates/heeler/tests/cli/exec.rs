//! A script's `exec()`.

use std::fs;

use rustix::process::Signal;
use serde_json::json;

use crate::harness::{Home, eventually, id_of, is_alive, signal};

fn pid_in(home: &Home, file: &str) -> u32 {
    let read = || fs::read_to_string(home.path(file)).ok()?.trim().parse().ok();
    eventually("the command has started", || read().is_some());
    read().unwrap()
}

#[test]
fn it_gives_status_and_bounded_output_and_is_no_request() {
    let home = Home::new();
    home.script(
        "const small = await exec('echo out; echo err >&2; exit 3')
         const large = await exec('echo first; yes | head -c 5000000; echo last')
         const { length } = large.stdout
         return [small, large.ok, large.stdout.slice(0, 5), large.stdout.slice(-5), length < 300000]",
    );
    let run = home.json("run test.js --permissions full --max-agents 1");
    let small = json!({"ok": false, "exitCode": 3, "stdout": "out\n", "stderr": "err\n", "timedOut": false});
    assert_eq!(run["result"], json!([small, true, "first", "last\n", true]));
    assert_eq!(run["counts"]["total"], 0);
    assert_eq!(home.json(&format!("show {}", id_of(&run)))["requests"], json!([]));
}

#[test]
fn it_needs_permission_as_an_agents_command_does() {
    let home = Home::new();
    home.script(
        "await exec('touch allowed')
         await exec('touch approved')
         return await exec('touch denied').catch((error) => error.message)",
    );
    let id = home.begin("run test.js --allow 'touch allowed' --detach");
    let ask = home.next_ask();
    assert_eq!(ask["title"], "Run: touch approved");
    home.heeler(&format!("approve {}", id_of(&ask))).exits(0);
    home.heeler(&format!("deny {} no", id_of(&home.next_ask()))).exits(0);
    let run = home.json(&format!("wait {id}"));
    assert_eq!(
        (&run["result"], &run["counts"]["denied"]),
        (&json!("exec() was denied: no"), &json!(1))
    );
    let made = ["allowed", "approved", "denied"].map(|file| home.path(file).exists());
    assert_eq!(made, [true, true, false]);
}

#[test]
fn a_time_out_and_a_cancel_end_its_tree() {
    let home = Home::new();
    home.script(
        "const { timedOut, ok } = await exec('sleep 600', { timeoutMs: 100 })
         if (timedOut && !ok) await exec('setsid sleep 600 & echo $! > pid; sleep 600')",
    );
    let id = home.begin("run test.js --permissions full --detach");
    let detached = pid_in(&home, "pid");
    home.heeler(&format!("cancel {id}")).exits(0);
    assert!(!is_alive(detached));
}

const COUNTED: &str = "return (await exec('echo x >> starts; echo $PPID > pid; \
                       until [ -e go ]; do sleep 0.05; done; echo done')).stdout";

#[test]
fn it_runs_once_through_a_crash_of_the_daemon() {
    let home = Home::new();
    home.script(COUNTED);
    let id = home.begin("run test.js --permissions full --detach");
    pid_in(&home, "pid");
    home.kill_daemon();
    home.write("go", "");
    assert_eq!(home.json(&format!("wait {id}"))["result"], "done\n");
    assert_eq!(home.json(&format!("resume {id}"))["result"], "done\n");
    assert_eq!(fs::read_to_string(home.path("starts")).unwrap(), "x\n");
}

#[test]
fn an_unknown_outcome_asks_whatever_the_policy() {
    let home = Home::new();
    home.script(COUNTED);
    let id = home.begin("run test.js --permissions full --detach");
    signal(pid_in(&home, "pid"), Signal::KILL);
    let ask = home.next_ask();
    assert!(ask["title"].as_str().unwrap().starts_with("Run again: echo x"), "{ask}");
    assert_eq!(fs::read_to_string(home.path("starts")).unwrap(), "x\n");
    home.write("go", "");
    home.heeler(&format!("approve {}", id_of(&ask))).exits(0);
    assert_eq!(home.json(&format!("wait {id}"))["result"], "done\n");
}

#[test]
fn a_rehearsal_executes_nothing_and_ignores_isolation() {
    let home = Home::new();
    home.script("await agent('x', { isolation: 'worktree' }); await exec('touch made')");
    home.heeler("run test.js --agent rehearsal --isolate").exits(0).says("was not executed");
    assert!(!home.path("made").exists());
}

#[test]
fn a_command_that_fails_alike_again_and_again_is_a_loop() {
    let home = Home::new();
    home.write("Makefile", "test:\n\t@echo 'cart.c:3:1: error: no such item'; false\n");
    home.script("for (let n = 0; n < 12; n++) await exec('make test')");
    home.json("run test.js --permissions full");
    let inbox = home.json("inbox");
    assert!(inbox.as_array().unwrap().iter().any(|it| it["category"] == "looping"), "{inbox}");
}
