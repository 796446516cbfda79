//! Runners, NATS and the daemon each go away.

use std::fs;

use heeler_testkit::in_own_network;
use rustix::process::Signal;
use serde_json::{Value, json};

use super::rig::{Island, Nats, Runner};
use crate::harness::{Home, Running, eventually, id_of, signal};

/// Longer than any test, so that no claim runs out on a machine that is short of CPU.
const LONG_LEASE: &str = "lease = '1h'";

/// Its agent's one process holds all sessions, as starting a thousand would take most of the time.
fn sharing() -> Home {
    let home = Home::new();
    let config = fs::read_to_string(home.files().config_file()).unwrap();
    fs::write(home.files().config_file(), config.replace("protocol", "shared = true\nprotocol"))
        .unwrap();
    home
}

#[test]
fn a_thousand_requests_are_answered_once_each_through_every_fault() {
    in_own_network(|| {
        let mut nats = Nats::with("host: 0.0.0.0", tempfile::tempdir().unwrap());
        let home = nats.join(Home::new(), "lease = '8s'");
        let island = Island::new(&home);
        let [killed, steady] =
            ["killed", "steady"].map(|name| Runner::start(nats.join(sharing(), ""), name));
        let cut = island.runner(&nats, sharing(), "cut");
        // Each gate holds more requests than there are slots, so every runner has some of them.
        home.script(&format!(
            "const gate = (n) => n >= 200 && n < 220 ? '{} ;; ' : n >= 980 ? '{} ;; ' : ''
             return parallel([...Array(1000).keys()].map((n) => async () => {{
               const answer = await agent(`${{gate(n)}}ANSWER ${{n}}`)
               log(`got ${{answer}}`)
               return Number(answer)
             }}))",
            home.until("first"),
            home.until("last"),
        ));
        let run = home.begin("run test.js --remote --detach");
        let await_gate = |runner: &Runner, gate| {
            eventually("it waits at the gate", || runner.home.times_asked(&home.until(gate)) > 0);
        };
        let await_answers = |count: u64| {
            let answered = || home.json("runs")[0]["counts"]["answered"].as_u64();
            // In steps, so that only a run that stands still can miss a deadline.
            while let before @ Some(..) = answered().filter(|answered| *answered < count) {
                eventually(&format!("more than {before:?} are answered"), || answered() > before);
            }
        };

        await_answers(190);
        [&killed, &steady, &cut].into_iter().for_each(|runner| await_gate(runner, "first"));
        killed.process.signal(Signal::KILL);
        island.set_cable(&home, "down");
        cut.process.await_text("could not renew its claim");
        eventually("the killed runner's agents are gone", || killed.home.processes().is_empty());
        home.write("first", "");
        await_answers(300);
        island.set_cable(&home, "up");
        await_answers(450);
        nats.kill();
        nats.start_again();
        await_answers(600);
        home.kill_daemon();
        await_answers(970);
        await_gate(&cut, "last");
        home.write("last", "");

        let done = home.json(&format!("wait {run}"));
        assert_eq!(done["result"], json!(Vec::from_iter(0..1000)));
        assert_eq!(
            (&done["counts"]["total"], &done["counts"]["answered"]),
            (&json!(1000), &json!(1000))
        );
        assert_eq!(home.heeler(&format!("logs {run}")).stdout.matches("got ").count(), 1000);
        let expired = home.requests(&run).into_iter().filter(|it| it["expired_claims"] != 0);
        assert!(expired.count() >= 2);
    });
}

fn claims(home: &Home, run: &str) -> Value {
    let request = &home.requests(run)[0];
    json!([request["runner"], request["attempts"], request["expired_claims"]])
}

#[test]
fn outages_of_nats_and_the_daemon_cost_no_work() {
    in_own_network(|| {
        let mut nats = Nats::start();
        let home = nats.join(Home::with_repository(&[]), LONG_LEASE);
        let runner = nats.runner("build", "");
        let (one, two, done) = (home.until("one"), home.until("two"), home.path("done"));
        home.script(&format!(
            "return agent('{one} ;; EDIT file text ;; {two} ;; SHELL touch {}')",
            done.display()
        ));
        let run = home.begin("run test.js --remote --permissions ask --detach");
        runner.home.await_prompts(1);

        nats.kill();
        home.await_reason(&run, "NATS is unreachable");
        home.heeler("run test.js --remote")
            .exits(1)
            .says("NATS is unreachable at nats://127.0.0.1");
        home.write("one", "");
        // It comes back with nothing, as after a loss of its disk.
        fs::remove_dir_all(nats.folder.path().join("store")).unwrap();
        nats.start_again();
        home.heeler(&format!("approve {}", id_of(&home.next_ask()))).exits(0);
        eventually("it has edited", || {
            home.heeler(&format!("logs {run}-1")).stdout.contains("edited")
        });

        home.kill_daemon();
        home.write("two", "");
        eventually("it has gone on", || done.exists());
        home.heeler(&format!("wait {run}")).exits(0);
        assert_eq!((claims(&home, &run), runner.home.prompts().len()), (json!(["build", 1, 0]), 1));
        home.heeler(&home.apply_line(&run)).exits(0);
        assert_eq!(home.read("file"), "text");
    });
}

#[test]
fn a_runner_that_is_stopped_hands_back_its_claim_with_the_changes_so_far() {
    let nats = Nats::start();
    let (home, first) =
        (nats.join(Home::with_repository(&[]), LONG_LEASE), nats.runner("first", ""));
    let (written, go) = (home.path("written"), home.until("go"));
    home.script(&format!(
        "await agent('SHELL echo $WHOSE >> file; touch {} ;; {go}')",
        written.display()
    ));
    let run = home.begin("run test.js --remote --detach");
    eventually("it has written", || written.exists());
    first.process.signal(Signal::TERM);
    first.process.await_text("draining");
    first.process.signal(Signal::TERM);
    first.process.wait().exits(0);

    home.write("go", "");
    let _second = nats.runner("second", "");
    home.heeler(&format!("wait {run}")).exits(0);
    assert_eq!(claims(&home, &run), json!(["second", 2, 1]));
    home.heeler(&home.apply_line(&run)).exits(0);
    assert_eq!(home.read("file"), "first\nsecond\n");
}

#[test]
fn a_runner_that_starts_again_frees_its_claims_at_once_and_no_command_reruns_in_silence() {
    let nats = Nats::start();
    let (home, Runner { process, home: theirs }) =
        (nats.join(Home::new(), LONG_LEASE), nats.runner("build", ""));
    let began = home.path("began");
    home.script(&format!("await exec('test -e {0} || (touch {0}; sleep 600)')", began.display()));
    let run = home.begin("run test.js --remote --permissions full --detach");
    eventually("the command runs", || began.exists());
    drop(process);
    let _again = Running::start(theirs.command("runner --name build"));
    let ask = home.next_ask();
    assert!(ask["title"].as_str().unwrap().starts_with("Run again"), "{ask}");
    home.heeler(&format!("approve {}", id_of(&ask))).exits(0);
    home.heeler(&format!("wait {run}")).exits(0);
}

#[test]
fn a_daemon_that_has_only_remote_work_is_started_again() {
    let nats = Nats::start();
    let (home, runner) = (nats.join(Home::new(), LONG_LEASE), nats.runner("build", ""));
    home.script("await agent('UNTIL never')");
    home.begin("run test.js --remote --detach");
    runner.home.await_prompts(1);
    let daemon = home.daemon().unwrap();
    home.await_standby();
    signal(daemon, Signal::KILL);
    eventually("the next daemon runs", || home.daemon().is_some_and(|it| it != daemon));
}
