//! A remote session is like a local one.

use rustix::process::Signal;
use serde_json::json;

use super::rig::{Nats, Runner};
use crate::harness::{Device, Home, Running, eventually, id_of};

#[test]
fn a_run_waits_for_a_runner_that_has_its_agent_and_gets_that_runners_environment() {
    let nats = Nats::start();
    let home = nats.join(Home::new(), "");
    let _other = nats.runner("other", "");
    home.script("return agent('SHELL echo $WHOSE $MINE ;; COST 0.5')");
    let mut start = home.command("--json run test.js --remote --agent theirs --detach");
    start.env("MINE", "the starter's");
    let run = id_of(&Running::start(start).wait().exits(0).json());
    home.await_reason(&run, "it waits for a runner that has agent `theirs`");

    let theirs = nats.join(Home::new(), "");
    theirs.add_agent("theirs", &[]);
    let runner = Runner::start(theirs, "build");
    let done = home.json(&format!("wait {run}"));
    assert_eq!((&done["result"], &done["usage"]["cost_usd"]), (&json!("build"), &json!(0.5)));
    assert!(home.requests(&run).iter().all(|request| request["runner"] == "build"));
    home.heeler(&format!("logs {run}-1")).prints("on runner build").prints("echo $WHOSE");
    home.heeler("ls --all").prints("theirs@build");
    eventually("the runner has no agent left", || runner.home.processes().is_empty());
}

#[test]
fn asks_steering_and_exec_reach_the_runner() {
    let nats = Nats::start();
    let (home, runner) = (nats.join(Home::new(), ""), nats.runner("build", ""));
    home.script(
        "const schema = { type: 'object' }
         return [await agent('ASK deploy'), await agent('UNTIL never'), (await exec('echo $WHOSE')).stdout,
                 await agent('ANSWER wrong ;; END ;; ANSWER {}', { schema })]",
    );
    let run = home.begin("run test.js --remote --detach");
    let ask = home.next_ask();
    assert_eq!(ask["from"], "ASK deploy, on runner build");
    home.heeler(&format!("deny {}", id_of(&ask))).exits(0);
    runner.home.await_prompts(2);
    home.heeler(&format!("interrupt {run}-2")).exits(0);
    home.heeler(&format!("send {run}-2 'ANSWER steered'")).exits(0);
    home.heeler(&format!("approve {}", id_of(&home.next_ask()))).exits(0);
    let done = home.json(&format!("wait {run}"));
    assert_eq!(done["result"], json!(["denied", "steered", "build\n", {}]));
    assert_eq!(done["counts"]["denied"], 1);

    home.heeler(&format!("resume {run}-1 'ANSWER once more'")).exits(0);
    home.await_field(&format!("{run}-1"), "last_message", "once more");
    assert_eq!(home.prompts(), [""; 0]);
}

#[test]
fn a_cap_pauses_a_remote_run_and_a_cancel_ends_its_agents() {
    let nats = Nats::start();
    let (home, runner) = (nats.join(Home::new(), ""), nats.runner("build", ""));
    home.script("await agent('ONCE cost COST 2 ;; UNTIL never')");
    let run = id_of(&home.heeler("run test.js --remote --max-cost 1 --json").exits(4).json());
    home.heeler(&format!("resume {run} --max-cost 9 --detach")).exits(0);
    eventually("it resumes", || runner.home.times_asked("You were interrupted") == 1);
    assert_eq!(home.json(&format!("cancel {run}"))["state"], "cancelled");
    eventually("the runner has no agent left", || runner.home.processes().is_empty());
}

#[test]
fn a_loop_on_a_runner_is_noticed() {
    let nats = Nats::start();
    let (home, _runner) = (nats.join(Home::new(), ""), nats.runner("build", ""));
    home.script("for (let n = 0; n < 8; n++) await exec('cargo() { echo error: at a.rs:1 >&2; return 1; }; cargo test')");
    home.heeler("run test.js --remote --permissions full").exits(0);
    let inbox = home.json("inbox");
    assert!(inbox.as_array().unwrap().iter().any(|it| it["category"] == "looping"), "{inbox}");
}

#[test]
fn a_runner_masks_its_own_secrets_in_what_commands_print() {
    let nats = Nats::start();
    let (home, _runner) = (nats.join(Home::new(), ""), nats.runner("build", ""));
    home.script("await exec('echo is $API_TOKEN | tr i I')");
    let run = home.begin("run test.js --remote --permissions full");
    home.heeler(&format!("logs {run}-1")).prints("Is [masked]");
}

#[test]
fn large_prompts_and_answers_arrive_whole() {
    let nats = Nats::start();
    let (home, runner) = (nats.join(Home::new(), ""), nats.runner("build", ""));
    home.script("return (await agent('HUGE 2\\n' + 'y'.repeat(1_200_000))).length");
    assert_eq!(home.json("run test.js --remote")["result"], 2 << 20);
    assert_eq!(runner.home.times_asked(&"y".repeat(1_200_000)), 1);
}

#[test]
fn a_runners_config_caps_what_it_runs() {
    let nats = Nats::start();
    let home = nats.join(Home::new(), "");
    let _runner = nats.runner("strict", "[runner]\nagents = ['fake']\npermissions = 'read-only'");
    home.script("log(await agent('RUN touch made')); await exec('true')");
    let run = home.begin("run test.js --remote --permissions full --detach");
    home.await_reason(&run, "a runner that has agent `exec`");
    let request = &home.requests(&run)[0];
    assert_eq!((&request["answer"], &request["denied"]), (&json!("denied"), &json!(true)));
    home.heeler(&format!("logs {run}-1")).prints("allows no more than `read-only`");
}

#[tokio::test]
async fn a_runner_takes_no_more_than_its_slots_and_drains() {
    let nats = Nats::start();
    let (home, first) = (nats.join(Home::new(), ""), nats.runner("first", "[runner]\nslots = 2"));
    home.script(&format!(
        "await parallel([1, 2, 3].map((n) => () => agent(`{} ;; ANSWER ${{n}}`)))",
        home.until("go")
    ));
    let run = home.begin("run test.js --remote --detach");
    first.home.await_prompts(2);
    first.process.signal(Signal::TERM);
    eventually("it drains", || home.runner("first")["draining"] == true);
    let page = Device::let_in(&home, "open").await.get("/machine").await.text().await.unwrap();
    assert!(["first", "2 at work", "draining"].iter().all(|it| page.contains(it)), "{page}");

    home.write("go", "");
    first.process.wait().exits(0);
    eventually("it is no longer listed", || home.runner("first").is_null());
    let _second = nats.runner("second", "");
    home.heeler(&format!("wait {run}")).exits(0);
    let claims = home.requests(&run).into_iter().map(|it| json!([it["runner"], it["attempts"]]));
    assert_eq!(json!(Vec::from_iter(claims)), json!([["first", 1], ["first", 1], ["second", 1]]));
}

#[test]
fn two_daemons_share_a_runner_and_keep_their_work_apart() {
    let nats = Nats::start();
    let _runner = nats.runner("build", "");
    let runs = ["a", "b"].map(|word| {
        let home = nats.join(Home::new(), "");
        home.script("return parallel([...Array(12)].map(() => () => agent(`ANSWER ${args}`)))");
        (home.spawn(&format!("run test.js {word} --remote --json")), word, home)
    });
    for (run, word, _home) in runs {
        assert_eq!(run.wait().exits(0).json()["result"], json!(vec![word; 12]));
    }
}

#[test]
fn a_rehearsal_tries_the_cluster_at_no_cost() {
    let nats = Nats::start();
    let (home, runner) = (nats.join(Home::with_repository(&[]), ""), nats.runner("build", ""));
    home.script("return [await agent('a'), await agent('b', { schema: { type: 'object', properties: { a: { type: 'string', pattern: 'y' } } } }), (await exec('false')).ok]");
    let run = home.json("run test.js --remote --agent rehearsal --max-cost 1");
    assert_eq!(run["result"], json!(["rehearsal answer", {"a": "x"}, true]));
    assert_eq!(home.requests(&id_of(&run))[1]["runner"], "build");
    assert_eq!(runner.home.prompts(), [""; 0]);
}

#[test]
fn bad_use_is_refused_at_once() {
    let home = Home::new();
    home.script("await agent('a')");
    home.heeler("run test.js --remote").exits(2).says("[cluster]");
    home.heeler("runner --name build").exits(2).says("[cluster]");
    home.heeler("runner --name a.b").exits(2).says("letters, digits");

    let nats = Nats::start();
    let (home, runner) = (nats.join(home, ""), nats.runner("build", ""));
    runner.home.heeler("runner --name build").exits(1).says("at work already");
    home.heeler("runner --name build").exits(1).says("at work already");
    eventually("the daemon has followed its config", || home.runner("build")["slots"] == 4);
    home.heeler("doctor").prints("cluster: nats-server 2.");

    let broken = Home::new();
    broken.configure("[cluster]\nnats = 'http://me:hunter2@somewhere'");
    let said = broken.heeler("runner --name build").exits(2).says("config.toml:").stderr;
    assert!(!said.contains("hunter2"), "{said}");
}

#[test]
fn an_agent_on_a_runner_beside_the_daemon_is_not_taken_for_the_user() {
    let nats = Nats::start();
    let home = nats.join(Home::new(), "");
    let _runner = home.spawn("runner --name near");
    home.script("return agent('SHELL heeler token create --scope manage 2>&1 || true')");
    let said = home.json("run test.js --remote")["result"].take();
    assert!(said.as_str().unwrap().contains("cannot tell who is calling"), "{said}");
}
