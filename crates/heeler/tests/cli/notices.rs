//! Notices, from agents, reports and traces to the inbox.

use serde_json::{Value, json};

use crate::harness::{Home, Running, eventually, id_of};

const RED: &str = "src/db.c:71:5: error: expected expression";

pub fn notices(home: &Home, category: &str) -> Vec<Value> {
    let inbox = home.json("inbox");
    inbox.as_array().unwrap().iter().filter(|it| it["category"] == category).cloned().collect()
}

#[test]
fn a_loop_is_one_notice_also_after_the_daemon_is_killed() {
    let home = Home::new();
    home.write("test.sh", &format!("echo '{RED}'; exit 1"));
    let fail = "SHELL sh test.sh ;; ";
    let id = home.begin(&format!("start '{}UNTIL go ;; {fail}ANSWER given up'", fail.repeat(3)));
    eventually("the loop is told", || !notices(&home, "looping").is_empty());
    home.kill_daemon();
    home.write("go", "");
    home.await_field(&id, "group", "idle");
    let [notice] = &notices(&home, "looping")[..] else { panic!("{}", home.json("inbox")) };
    assert_eq!(notice["subject"], json!({"kind": "session", "id": id}));
    home.heeler("inbox").exits(0).prints("3x at src/db.c:71").prints("not sent");

    home.heeler(&format!("mute {}", id_of(notice))).exits(0);
    home.heeler("mute").prints(&id).prints("muted");
    home.heeler(&format!("snooze {id} 30m")).exits(0).says("snoozed until");
    home.heeler(&format!("mute {id} --off")).exits(0);
    assert_eq!(home.json("mute"), json!([]));
}

#[test]
fn a_runs_ask_and_its_outcome_reach_the_inbox() {
    let home = Home::new();
    home.script("return await agent('ASK make deploy')");
    let run = home.begin("run test.js --detach");
    home.heeler(&format!("approve {}", id_of(&home.next_ask()))).exits(0);
    home.heeler(&format!("wait {run}")).exits(0);
    let ask = &notices(&home, "ask")[0];
    assert!(ask["body"] == "make deploy" && ask["ended_at"].is_u64(), "{ask}");
    assert!(notices(&home, "finished")[0]["body"].as_str().unwrap().contains("answered 1/1"));
}

#[test]
fn another_tool_reports_under_the_same_rules() {
    let home = Home::new();
    home.heeler("report phase Working --session nightly").exits(0);
    home.heeler("ls").prints("nightly").prints("working");
    let id = id_of(&home.json("ls")[0]);
    assert_eq!(home.json(&format!("show {}", &id[..6]))["name"], "nightly");
    home.heeler(&format!("stop {id}")).says("no log or hold");
    home.heeler(&format!("attach {id}")).exits(2).says("no log or hold");
    for _ in 0..3 {
        home.heeler(&format!("report check build --failed --output '{RED}' --session nightly"))
            .exits(0);
    }
    home.heeler("report ended --error 'out of memory' --session nightly").exits(0);
    assert_eq!(notices(&home, "looping").len(), 1);
    assert_eq!(notices(&home, "failed")[0]["body"], "out of memory");
    assert_eq!(home.json("ls"), json!([]));
}

#[test]
fn no_notice_holds_any_part_of_a_secret_of_the_environment() {
    let home = Home::new();
    let cut_in_its_name = format!("start 'DIE {} hunter2-hunter2'", "x".repeat(44));
    let report = "report ended --error 'bad key other-secret-7'";
    for (line, secret) in [(&*cut_in_its_name, "hunter2-hunter2"), (report, "other-secret-7")] {
        let mut command = home.command(line);
        command.env("MY_TOKEN", secret);
        Running::start(command).wait().exits(0);
    }
    eventually("both have failed", || notices(&home, "failed").len() == 2);
    assert!(notices(&home, "started")[0]["body"].as_str().unwrap().ends_with("x [masked]…"));
    let inbox = home.json("inbox").to_string();
    assert!(!inbox.contains("hunter2") && !inbox.contains("other-secret"), "{inbox}");
}

#[test]
fn a_trace_is_replayed_without_a_daemon() {
    let home = Home::new();
    let step = json!({"kind": "shell", "tool": "bash", "input": "make", "output": RED, "exit": 2});
    home.write("trace.jsonl", &format!("{step}\n{step}\n{step}\n{{\"kind\": \"sh"));
    let told = |flags: &str| {
        let replay = home.heeler(&format!("replay trace.jsonl --json {flags}")).says("skipped: 1");
        let outcome = replay.exits(0).json()[0].take();
        assert_eq!((&outcome["trace"], &outcome["skipped"]), (&json!("trace.jsonl"), &json!(1)));
        let notices = outcome["notices"].as_array().unwrap().iter();
        notices.map(|it| json!([it["category"], it["step"]])).collect::<Value>()
    };
    assert_eq!(told(""), json!([["started", 0], ["looping", 2]]));
    assert_eq!(told("--then-idle 2h"), json!([["started", 0], ["looping", 2], ["stuck", 2]]));
    assert_eq!(home.daemon(), None);

    home.configure("[oversight]\nstuck_minutes = 0");
    home.heeler("replay trace.jsonl").exits(2).says("1 to 240");
}
