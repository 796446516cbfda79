//! Agents and scripts that misbehave.

use serde_json::{Value, json};

use crate::harness::{Home, eventually, id_of};

const SCHEMA: &str =
    "{ schema: { type: 'object', properties: { b: { type: 'number' }, a: {} }, required: ['b'] } }";

fn hasty_home() -> Home {
    let home = Home::new();
    home.configure("[retry]\nbackoff = '1ms'");
    home
}

/// The one request of a run that exits with `code`.
fn request(home: &Home, flags: &str, code: i32) -> Value {
    let run = home.heeler(&format!("run test.js --json {flags}")).exits(code).json();
    home.json(&format!("show {}", id_of(&run)))["requests"][0].take()
}

#[track_caller]
fn assert_failed(request: &Value, cause: &str, attempts: u32) {
    assert!(request["error"].as_str().is_some_and(|error| error.contains(cause)), "{request:#}");
    assert_eq!((&request["state"], &request["attempts"]), (&json!("failed"), &json!(attempts)));
}

#[test]
fn a_wrong_answer_is_corrected_and_keeps_its_key_order() {
    let home = Home::new();
    let steps = r#"ANSWER {"b": "one"} ;; END ;; ANSWER Here: {"z": 0, "b": 1} Done."#;
    home.script(&format!("return Object.keys(await agent('{steps}', {SCHEMA})).join()"));
    let request = request(&home, "", 0);
    assert_eq!(
        (request["answer"].to_string(), &request["corrections"]),
        (r#"{"z":0,"b":1}"#.into(), &json!(1))
    );
    assert!(home.prompts()[1].contains(r#""one" is not of type "number""#), "{:?}", home.prompts());
}

#[test]
fn five_wrong_answers_reject() {
    let home = Home::new();
    home.script(&format!("return agent('ANSWER no', {SCHEMA})"));
    let request = request(&home, "", 1);
    assert_failed(&request, "schema 5 times", 1);
    assert_eq!((&request["corrections"], home.prompts().len()), (&json!(4), 5));
}

#[test]
fn each_class_of_failure_has_its_own_attempts_and_keeps_its_cause() {
    let home = hasty_home();
    home.script("return agent(args, { stallMs: args === 'HANG' ? 200 : undefined })");
    for (step, cause, attempts, code) in [
        ("DIE out of cheese", "out of cheese", 3, 3),
        ("FAIL overloaded", "overloaded", 3, 3),
        ("REFUSE no such model", "no such model", 1, 3),
        ("HANG", "silent for 200ms", 6, 1),
    ] {
        assert_failed(&request(&home, &format!(r#"--args '"{step}"'"#), code), cause, attempts);
    }
}

#[test]
fn an_agent_that_hangs_at_its_start_fails_the_request() {
    let home = Home::new();
    home.add_agent("hanging", &["--hang-at-start"]);
    home.configure("[limits]\nstart_timeout = '500ms'");
    home.script("return agent('hello')");
    assert_failed(&request(&home, "--agent hanging", 3), "did not start", 1);
    home.await_no_agents();
}

#[test]
fn a_rate_limit_holds_the_provider_for_every_run_and_costs_no_attempt() {
    let home = Home::new();
    home.configure("[retry]\nattempts = 1");
    home.script("return agent(`ONCE x RATE-LIMIT ${args} ;; ANSWER through`)");
    home.heeler("run test.js --args 1").exits(0).prints("through");

    home.script("return agent('QUOTA 3600')");
    let waiting = home.begin("run test.js --detach");
    eventually("it says when it goes on", || {
        home.json(&format!("show {waiting}"))["continues_at"].is_u64()
    });
    let sent = home.prompts().len();
    home.kill_daemon();
    home.heeler("run test.js --unattended").exits(4).says("out of quota");
    assert_eq!(
        (home.prompts().len(), &home.json(&format!("show {waiting}"))["state"]),
        (sent, &json!("waiting"))
    );
}

#[test]
fn waiting_for_quota_can_be_turned_off() {
    let home = Home::new();
    home.configure("[retry]\nwait_for_quota = false");
    home.script("return agent('QUOTA 3600')");
    home.heeler("run test.js").exits(4).says("out of quota");
}

#[test]
fn a_login_failure_pauses_the_run() {
    let home = Home::new();
    home.script("return agent('ONCE x LOGIN ;; ANSWER in')");
    let run = home.heeler("run test.js --json").exits(4).says("not logged in").json();
    assert_eq!(home.json(&format!("resume {}", id_of(&run)))["result"], "in");
}

#[test]
fn a_runaway_script_fails_alone() {
    let home = Home::new();
    home.script("return agent('UNTIL go ;; ANSWER unharmed')");
    let other = home.spawn("run test.js");
    home.await_prompts(1);
    for (body, cause) in [
        ("for (;;) {}", "CPU"),
        ("for (const all = []; ; ) all.push(new ArrayBuffer(1 << 26))", "memory"),
        ("await new Promise(() => {})", "never"),
    ] {
        home.script(body);
        home.heeler("run test.js").exits(1).says(cause);
    }
    home.write("go", "");
    other.wait().exits(0).prints("unharmed");
}

#[test]
fn a_loop_around_a_slow_built_in_fails_at_the_cpu_limit() {
    let home = Home::new();
    // Left to itself, the interpreter would look at the clock only after several minutes.
    home.script("const text = 'a'.repeat(1e8); for (;;) text.includes('ab')");
    home.heeler("run test.js").exits(1).says("CPU");
}

#[test]
fn half_a_surrogate_pair_does_not_lose_its_message() {
    let home = Home::new();
    home.script("return agent('ANSWER before ;; SPLIT 🐕')");
    assert_eq!(request(&home, "", 0)["answer"], "before\u{fffd}\u{fffd}");
}
