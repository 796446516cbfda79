//! `run` and the commands around it, in a pipe.

use rustix::process::Signal;
use serde_json::json;

use crate::harness::{Home, Running, id_of};

#[test]
fn the_result_is_all_of_standard_output() {
    let home = Home::new();
    home.script(
        "phase('Ask'); log('on it')
         return await agent('COST 0.25 ;; TOKENS 1200 ;; ANSWER forty-two')",
    );
    let run = home.heeler("run test.js --allow 'npm test'").exits(0);
    let run = run.says("Permissions are edit").says("except npm test").says("phase: Ask");
    let run =
        run.says("» on it").says("✓ test finished").says("1200 tokens · $0.25").says("on fake");
    assert_eq!(run.stdout, "forty-two\n");
    assert!(!run.stderr.contains('\x1b'));
}

#[test]
fn json_has_the_promised_shape_and_only_show_has_requests() {
    let home = Home::new();
    home.script("return { said: await agent('ANSWER hi', { label: 'greet' }), args }");
    home.write("args.json", "\u{feff}{\"n\": 3}\r\n");
    let run = home.json("run test.js --args @args.json");
    assert_eq!(run["result"], json!({"said": "hi", "args": {"n": 3}}));
    assert_eq!((&run["state"], &run["usage"]["cost_usd"]), (&json!("finished"), &json!(null)));
    assert_eq!(run.get("requests"), None);

    let prefix = &id_of(&run)[..4];
    assert_eq!(home.json(&format!("wait {prefix}"))["result"], run["result"]);
    let request = &home.json(&format!("show {prefix}"))["requests"][0];
    assert_eq!((&request["prompt"], &request["answer"]), (&json!("ANSWER hi"), &json!("hi")));
    home.heeler(&format!("show {prefix}")).exits(0).prints("greet").prints("\"said\": \"hi\"");
    home.heeler(&format!("logs {}", id_of(request))).exits(0).prints("ANSWER hi");
}

#[test]
fn a_failed_request_never_looks_like_success() {
    let home = Home::new();
    let cause = "no model has that name, as this long sentence takes its time to say";
    home.script(&format!(
        "return await parallel([() => agent('REFUSE {cause}'), () => agent('a')])"
    ));
    home.heeler("run test.js").exits(3).says("⚠ test finished, 1 failed").says(cause);
    home.heeler("runs").exits(0).prints("1/2, 1 failed");
}

#[test]
fn a_script_error_shows_its_place() {
    let home = Home::new();
    home.script("const = 1");
    home.heeler("run test.js").exits(2).says("test.js:2:7");
    home.script(
        "log('x')\n  throw new Error('a message that is much too long for a card to hold')",
    );
    home.heeler("run test.js").exits(1).says("test.js:3:").says("for a card to hold");
}

#[test]
fn unknown_names_are_bad_usage() {
    let home = Home::new();
    home.script("return await agent('hello')");
    for line in ["run nosuch", "run test.js --agent nosuch", "wait nosuch", "show nosuch"] {
        home.heeler(line).exits(2).says("nosuch").says("hint:");
    }
    assert_eq!(home.json("runs"), json!([]));
}

#[test]
fn a_rehearsal_calls_no_agent_that_its_script_names() {
    let home = Home::new();
    home.script("return agent('ANSWER paid', { agent: 'fake' })");
    assert_eq!(home.json("run test.js --agent rehearsal")["result"], "rehearsal answer");
    assert!(home.prompts().is_empty());
}

#[test]
fn a_rehearsal_keeps_to_the_limit_on_concurrency() {
    let home = Home::new();
    home.script("await parallel([...Array(200).keys()].map((n) => () => agent(`step ${n}`)))");
    let id = home.begin("run test.js --agent rehearsal --concurrency 1");
    let run = home.json(&format!("show {id}"));
    let requests = run["requests"].as_array().unwrap();
    assert_eq!(requests.len(), 200);
    let time = |index: usize, field: &str| requests[index]["times"][field].as_u64().unwrap();
    assert!((1..200).all(|index| time(index, "claimed_at") >= time(index - 1, "ended_at")));
}

#[test]
fn rehearsal_is_marked_in_every_view() {
    let home = Home::new();
    home.script("await agent('hello')");
    home.heeler("run test.js --agent rehearsal").exits(0).says("finished · rehearsal");
    home.heeler("runs").prints("rehearsal");
    home.heeler(&format!("show {}", id_of(&home.json("runs")[0]))).prints("finished · rehearsal");
}

#[test]
fn ctrl_c_pauses_a_run_but_only_leaves_a_wait() {
    let home = Home::new();
    home.script("const it = await agent('UNTIL go ;; ANSWER done'); await ask('Go?'); return it");
    let run = home.spawn("run test.js --json");
    home.await_prompts(1);
    run.signal(Signal::INT);
    let id = id_of(&run.wait().exits(4).says("heeler resume").json());

    home.write("go", "");
    home.heeler(&format!("resume {id} --detach")).exits(0).prints(&id);
    let wait = home.spawn(&format!("wait {id}"));
    wait.await_text("heeler approve");
    wait.signal(Signal::INT);
    wait.wait().exits(130);
    home.heeler(&format!("approve {}", id_of(&home.next_ask()))).exits(0);
    home.heeler(&format!("wait {id}")).exits(0).prints("done");
}

#[test]
fn pause_and_cancel_end_a_wait() {
    let home = Home::new();
    home.script("await agent('UNTIL never')");
    let id = home.begin("run test.js --detach");
    for (command, status) in [("pause", 4), ("cancel", 1)] {
        home.heeler(&format!("{command} {id}")).exits(0);
        home.heeler(&format!("wait {id}")).exits(status);
    }
}

#[test]
fn an_unattended_run_denies_asks_and_ends_with_its_client() {
    let home = Home::new();
    home.script("log(await agent('ASK make')); await agent('UNTIL never')");
    let run = home.spawn("run test.js --unattended");
    run.await_text("» denied");
    run.signal(Signal::KILL);
    home.await_field(&id_of(&home.json("runs")[0]), "state", "cancelled");
    home.heeler("runs").prints("1 denied");
}

#[test]
fn a_closed_pipe_is_silent_and_leaves_the_run_going() {
    let home = Home::new();
    home.script("return await agent('hello')");
    let closed = || std::io::pipe().unwrap().1;
    let run = home.command("run test.js").stderr(closed()).output().unwrap();
    assert_eq!(run.status.code(), Some(141));
    home.heeler(&format!("wait {}", id_of(&home.json("runs")[0]))).exits(0);
    assert_eq!(home.command("runs").stdout(closed()).output().unwrap().stderr, b"");
}

#[test]
fn a_script_cannot_alter_the_terminal_or_show_a_secret() {
    let home = Home::new();
    home.script(
        r"const bad = '\x1b]0;title\x07\x1b[2Ja\rb\x9bc\u202ed'
          phase(bad); log(bad + args); await agent('hello', { label: bad }); return bad",
    );
    let secret = "hunter2-f8Kq1zLm0p";
    let heeler = |line: &str| {
        let mut command = home.command(line);
        command.env("DEPLOY_TOKEN", secret);
        Running::start(command).wait().exits(0)
    };
    let run = heeler(&format!("run test.js --args '\"{secret}\"'"));
    assert_eq!(run.stdout, "abcd\n");
    let id = id_of(&home.json("runs")[0]);
    let shown = ["show", "logs"].map(|command| heeler(&format!("{command} {id}")).stdout);
    for text in shown.iter().chain([&run.stderr]) {
        assert!(
            !text.contains(['\x1b', '\r', '\u{9b}', '\u{202e}']) && !text.contains(secret),
            "{text}"
        );
    }
    let exact = home.heeler(&format!("wait {id} --json"));
    assert!(!exact.stdout.contains(['\x1b', '\u{9b}', '\u{202e}']));
    assert_eq!(exact.json()["result"], "\x1b]0;title\x07\x1b[2Ja\rb\u{9b}c\u{202e}d");
}

#[test]
fn cards_are_ascii_outside_a_utf8_locale() {
    let home = Home::new();
    home.script("phase('One'); log('x'); await agent('REFUSE no')");
    let mut run = home.command("run test.js");
    run.env("LC_ALL", "C");
    let run = Running::start(run).wait().exits(3);
    assert!(run.stderr.is_ascii(), "{}", run.stderr);
}

#[test]
fn logs_follow_a_run_to_its_end() {
    let home = Home::new();
    home.script("log('first'); await agent('UNTIL go'); log('second')");
    let logs = home.spawn(&format!("logs -f {}", home.begin("run test.js --detach")));
    logs.await_text("first");
    home.write("go", "");
    assert_eq!(logs.wait().exits(0).prints("second").stdout.matches("first").count(), 1);
}

#[test]
fn a_request_without_a_session_is_shown_too() {
    let home = Home::new();
    home.script("return agent('hello')");
    let id = home.begin("run test.js --agent rehearsal");
    assert_eq!(home.json(&format!("show {id}-1"))["answer"], "rehearsal answer");
}
