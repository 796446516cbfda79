//! Crashes and reboots, with real processes.

use std::time::Duration;

use rustix::process::Signal;
use serde_json::json;

use crate::harness::{Home, eventually, is_alive, signal};

/// `HEELER_KILLS=200` is the long form.
#[test]
fn kills_at_random_moments_lose_no_answer_and_repeat_no_prompt() {
    let kills = std::env::var("HEELER_KILLS").map_or(12, |kills| kills.parse().unwrap());
    let home = Home::new();
    home.script(
        "let sum = 0, round = 0
         for (let last; last !== 'last'; round++) {
           const ask = (n) => () => agent(`<${round}.${n}>\\nDELAY ${n * 40} ;; ANSWER ${n}`)
           for (const n of await parallel([1, 2, 3].map(ask))) sum += Number(n)
           last = await agent(`<${round}>\\nSHELL cat last 2>/dev/null || echo more`)
         }
         return sum / round",
    );
    let run = home.spawn("run test.js --max-agents 100000 --json");
    let mut luck = fastrand::Rng::with_seed(1);
    home.await_prompts(1);
    for _ in 0..kills {
        std::thread::sleep(Duration::from_millis(luck.u64(..400)));
        eventually("a daemon runs", || {
            home.daemon().inspect(|pid| signal(*pid, Signal::KILL)).is_some()
        });
    }
    home.write("last", "last");

    let view = run.wait().exits(0).json();
    let mut prompts = home.prompts();
    assert_eq!((&view["result"], &view["counts"]["answered"]), (&json!(6), &json!(prompts.len())));
    prompts.sort();
    assert!(prompts.windows(2).all(|pair| pair[0] != pair[1]), "a prompt is repeated");
    home.await_no_agents();
}

#[test]
fn with_no_client_about_a_keeper_starts_the_next_daemon() {
    let home = Home::new();
    home.script("await agent('UNTIL go'); return agent('SHELL touch second')");
    let id = home.begin("run test.js --detach");
    home.await_prompts(1);
    home.kill_daemon();
    home.write("go", "");
    eventually("the run goes on", || home.path("second").exists());
    home.heeler(&format!("wait {id}")).exits(0);
    assert_eq!(home.prompts().len(), 2);
}

#[test]
fn after_a_reboot_a_request_in_flight_resumes_or_starts_again_and_says_which() {
    let home = Home::new();
    home.add_agent("forgetful", &["--no-load"]);
    home.script(
        "await agent('ANSWER first')
         return parallel([
           () => agent('UNTIL go ;; ANSWER a', { label: 'one' }),
           () => agent('UNTIL go ;; ANSWER b', { label: 'other', agent: 'forgetful' }),
         ])",
    );
    let id = home.begin("run test.js --detach");
    home.await_prompts(3);
    home.reboot();
    home.write("go", "");

    assert_eq!(home.json(&format!("wait {id}"))["result"], json!(["a", "b"]));
    assert_eq!(home.times_asked("ANSWER first"), 1);
    assert_eq!(home.json(&format!("show {id}"))["requests"][1]["expired_claims"], 1);
    let log = home
        .heeler(&format!("logs {id}"))
        .prints("one resumes its conversation")
        .prints("other starts again");
    assert!(!log.stdout.contains("other resumes"), "{log:?}");
}

#[test]
fn a_session_whose_processes_are_gone_is_lost_and_can_be_resumed() {
    let home = Home::new();
    let id = home.begin("start 'UNTIL never'");
    home.await_prompts(1);
    home.reboot();
    home.await_field(&id, "status", "lost");
    home.heeler(&format!("resume {id} 'ANSWER back'")).exits(0);
    home.await_field(&id, "last_message", "back");
}

#[test]
fn an_open_ask_and_a_sleep_outlast_a_crash() {
    let home = Home::new();
    home.script(
        "return Promise.race([sleep(3600_000), Promise.all([agent('ASK make'), ask('Sure?')])])",
    );
    let run = home.spawn("run test.js --json");
    eventually("both asks are open", || home.json("asks").as_array().unwrap().len() == 2);
    let asks = home.json("asks");
    home.kill_daemon();
    assert_eq!(home.json("asks"), asks);
    for ask in asks.as_array().unwrap() {
        home.heeler(&format!("approve {}", ask["id"])).exits(0);
    }
    assert_eq!(run.wait().exits(0).json()["result"], json!(["allowed", true]));
}

#[test]
fn cancel_and_a_time_out_end_detached_grandchildren() {
    let home = Home::new();
    home.script("return agent('DETACH pid ;; HANG', args)");
    let grandchild = || {
        eventually("the grandchild runs", || home.path("pid").exists());
        let pid = std::fs::read_to_string(home.path("pid")).unwrap().trim().parse().unwrap();
        std::fs::remove_file(home.path("pid")).unwrap();
        pid
    };
    let id = home.begin("run test.js --detach");
    let pid = grandchild();
    home.heeler(&format!("cancel {id}")).exits(0);
    assert!(!is_alive(pid));
    home.heeler(&format!("resume {id}")).exits(1).says("final");

    home.heeler(r#"run test.js --args '{"timeoutMs": 8000}'"#).exits(3).says("timed out");
    assert!(!is_alive(grandchild()));
    home.await_no_agents();
}

#[test]
fn agents_get_the_environment_of_their_command_which_is_gone_when_the_run_ends() {
    let home = Home::new();
    home.script("return agent('SHELL test $COLOUR = ultramarine && echo right')");
    home.heeler("runs").exits(0);
    let run = home
        .command("run test.js")
        .env("COLOUR", "ultramarine")
        .env("OTHER", "vermilion")
        .output()
        .unwrap();
    assert_eq!(run.stdout, b"right\n");
    let found =
        home.program("grep").args(["-rl", "vermilion"]).arg(home.files().state).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&found.stdout), "");
}

#[test]
fn a_session_whose_agent_cannot_resume_goes_on_in_a_new_conversation() {
    let home = Home::new();
    home.add_agent("forgetful", &["--no-load"]);
    let id = home.begin("start hello --agent forgetful");
    home.await_field(&id, "group", "idle");
    home.heeler(&format!("stop {id}")).exits(0);
    home.heeler(&format!("resume {id} 'ANSWER anew'")).exits(0);
    home.await_field(&id, "last_message", "anew");
    home.heeler(&format!("logs {id}")).prints("a new conversation");
}

#[test]
fn one_home_leaves_the_agents_of_another_alone() {
    let (mine, other) = (Home::new(), Home::new());
    let [_, run] = [&mine, &other].map(|home| {
        home.script("return agent('UNTIL go ;; ANSWER unharmed')");
        let run = home.begin("run test.js --detach");
        home.await_prompts(1);
        run
    });
    mine.kill_daemon();
    mine.heeler("runs").exits(0);
    mine.heeler("daemon stop").exits(0);
    mine.await_no_agents();

    other.write("go", "");
    assert_eq!(other.json(&format!("wait {run}"))["result"], "unharmed");
    assert_eq!(other.prompts().len(), 1);
}
