//! Background sessions, and requests steered as sessions.

use serde_json::json;

use crate::harness::{AGENT, Home, Terminal, eventually, id_of};

#[test]
fn a_session_is_steered_stopped_and_resumed() {
    let home = Home::new();
    let id = home.begin("start 'UNTIL never' --name first");
    home.await_prompts(1);
    home.heeler("ls").exits(0).prints(&id).prints("working").prints("first");
    home.heeler(&format!("interrupt {id}")).exits(0);
    home.await_field(&id, "group", "idle");
    home.heeler(&format!("send {id} 'SHELL expr 6 \\* 7'")).exits(0);
    eventually("the answer is logged", || home.heeler(&format!("logs {id}")).stdout.contains("42"));
    assert_eq!(home.json(&format!("rename {id} second"))["name"], "second");

    assert_eq!(home.json(&format!("stop {id}"))["status"], "stopped");
    assert_eq!(home.json("ls"), json!([]));
    home.heeler("ls --all").prints("stopped");
    home.heeler(&format!("send {id} more")).exits(1).says(&format!("heeler resume {id}"));

    home.heeler(&format!("resume {id} --max-cost 1")).exits(2);
    home.heeler(&format!("resume {id} 'ANSWER back'")).exits(0);
    home.await_field(&id, "last_message", "back");
    home.heeler(&format!("show {id}")).prints("second").prints("vendor's id");
}

#[test]
fn one_request_is_retried_and_another_skipped() {
    let home = Home::new();
    home.script(
        "return await parallel([() => agent('ONCE a UNTIL never'), () => agent('UNTIL never')])",
    );
    let run = home.begin("run test.js --detach --concurrency 2");
    home.await_prompts(2);
    let requests = &home.json(&format!("show {run}"))["requests"];
    home.heeler(&format!("retry {}", id_of(&requests[0]))).exits(0);
    home.heeler(&format!("skip {}", id_of(&requests[1]))).exits(0);
    assert_eq!(home.heeler(&format!("wait {run} --json")).json()["result"], json!(["ok", null]));
}

#[test]
fn what_only_fits_another_kind_of_session_is_refused() {
    let home = Home::new();
    home.add_agent("other", &["--no-load"]);
    let id = home.begin("start hello --agent other");
    home.await_field(&id, "group", "idle");
    home.heeler(&format!("skip {id}")).exits(2).says("heeler stop");
    home.heeler(&format!("handover {id}")).exits(2).says("--print");
    home.heeler(&format!("handover {id} --print")).exits(2).says("heeler attach");
    assert_eq!(home.json(&format!("show {id}"))["status"], "running");
}

#[test]
fn a_session_is_handed_over_and_taken_back() {
    let home = Home::new();
    let (program, records) = (home.path("gemini"), home.tmp());
    let vendor = r#"[ "$1" = --resume ] && { echo "opened $2 in $PWD"; read -r _; exit; }"#;
    home.write(
        "gemini",
        &format!("#!/bin/sh\n{vendor}\nexec node {AGENT:?} {records:?} --modes\n"),
    );
    assert!(home.program("chmod").arg("+x").arg(&program).status().unwrap().success());
    home.configure(&format!("[agents.vendor]\nprotocol = 'acp'\ncommand = [{program:?}]"));
    let id = home.begin("start hello --agent vendor");
    home.await_field(&id, "group", "idle");
    let vendor_id = home.json(&format!("show {id}"))["vendor_id"].take();

    let terminal = Terminal::open(&home, 80, &format!("cd / && heeler handover {id}"));
    let directory = program.parent().unwrap().display();
    terminal.await_text(&format!("opened {} in {directory}", vendor_id.as_str().unwrap()));
    home.heeler(&format!("send {id} hello")).exits(1);
    terminal.press("Enter");
    terminal.await_text("[exit 0]");
    home.heeler(&format!("send {id} 'ANSWER back'")).exits(0);
    home.await_field(&id, "last_message", "back");
    home.heeler(&format!("handover {id} --print")).exits(0).prints("gemini --resume");
}

#[test]
fn an_agent_that_exits_well_between_turns_has_completed() {
    let home = Home::new();
    let id = home.begin("start 'ANSWER done ;; QUIT'");
    home.await_field(&id, "status", "completed");
    assert!(!home.heeler(&format!("logs {id}")).stdout.contains("exit status"));

    let id = home.begin("start 'QUIT ;; HANG'");
    home.await_field(&id, "status", "failed");
    home.heeler(&format!("logs {id}")).prints("exit status: 0");
}

#[test]
fn a_retired_request_that_cannot_resume_hears_its_task_with_the_message() {
    let home = Home::new();
    home.add_agent("forgetful", &["--no-load"]);
    home.configure("[limits]\nidle = '1ms'");
    home.script("return agent('ONCE a UNTIL never')");
    let run = home.begin("run test.js --detach --agent forgetful");
    home.await_prompts(1);
    home.heeler(&format!("interrupt {run}-1")).exits(0);
    home.await_no_agents();
    home.heeler(&format!("send {run}-1 'ANSWER steered'")).exits(0);
    home.heeler(&format!("wait {run}")).exits(0).prints("steered");
    assert_eq!(home.times_asked("UNTIL never"), 2);
}

#[test]
fn a_session_that_never_began_is_not_shown_as_one_that_is_done() {
    let home = Home::new();
    home.add_agent("hanging", &["--hang-at-start"]);
    home.configure("[limits]\nstart_timeout = '1h'");
    let [never, done] = ["hanging", "fake"].map(|it| home.begin(&format!("start go --agent {it}")));
    home.await_field(&done, "group", "idle");
    let view = home.json(&format!("show {never}"));
    assert_eq!([&view["phase"], &view["group"]], ["starting", "working"]);
}
