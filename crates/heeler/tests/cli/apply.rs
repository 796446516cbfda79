//! Reviewing a change, and landing it.

use std::fs;

use serde_json::json;

use crate::harness::{Home, eventually, id_of};

const LINES: &str = "1\n2\n3\n4\n5\n6\n7\n8\n9\n";

/// Runs these shell commands as parallel isolated requests, and gives the run's id.
fn run_each(home: &Home, commands: &[&str]) -> String {
    let commands = json!(commands);
    home.script(&format!("await parallel({commands}.map((it) => () => agent(`SHELL ${{it}}`)))"));
    home.begin("run test.js --isolate")
}

#[test]
fn twenty_requests_change_nothing_until_exactly_their_change_is_applied() {
    let home = Home::with_repository(&[("lines", LINES), ("staged", "old\n")]);
    home.sh("echo new > staged && git add staged && echo newer > staged");
    let arrived = home.tmp().display().to_string();
    home.script(&format!(
        "const together = (n) => `touch {arrived}/at${{n}}; until [ $(ls {arrived} | grep -c ^at) = 20 ]; do sleep 0.2; done`
         await parallel([...Array(20).keys()].map((n) => () =>
           exec(`${{together(n)}}; echo ${{n}} > file${{n}}`, {{ isolation: 'worktree' }})))
         await agent('SHELL sed -i s/1/one/ lines')"
    ));
    home.configure("[limits]\nmachine_concurrency = 20");
    let mut expected = home.checkout();
    let run = home.heeler("run test.js --concurrency 20 --permissions full --unattended --json");
    let run = run.exits(0).says("changes await apply").json();
    assert_eq!((&run["state"], &home.next_ask()["kind"]), (&json!("finished"), &json!("apply")));
    assert!(
        home.files()
            .environment(heeler_core::id::Owner::Run(id_of(&run).parse().unwrap()))
            .is_err()
    );
    home.heeler(&format!("apply {} --hash 0123456789ab", id_of(&run))).exits(1);
    assert_eq!(home.checkout(), expected);

    home.write("lines", &LINES.replace('9', "nine"));
    home.heeler(&home.apply_line(&id_of(&run))).exits(0).says("changes applied");
    expected.extend((0..20).map(|n| (home.path(&format!("file{n}")), format!("{n}\n").into())));
    expected.insert(home.path("lines"), LINES.replace('9', "nine").replace('1', "one").into());
    assert_eq!((home.checkout(), home.json("asks")), (expected, json!([])));
}

#[test]
fn overlapping_patches_need_review_and_one_can_be_left_out() {
    let home = Home::with_repository(&[("lines", LINES)]);
    let id = run_each(&home, &["sed -i s/5/five/ lines", "sed -i s/5/V/ lines", "touch other"]);
    let before = home.checkout();
    home.heeler(&home.apply_line(&id)).exits(1).says("needs review").says("lines");
    home.heeler(&format!("approve {}", id_of(&home.next_ask()))).exits(1);
    let stale = home.apply_line(&id).replace(" --hash", " --without 2 --hash");
    home.heeler(&stale).exits(1).says("not the hash");
    assert_eq!(home.checkout(), before);
    home.heeler(&home.apply_line(&format!("{id} --without 2"))).exits(0);
    assert_eq!(
        (home.read("lines"), home.read("other")),
        (LINES.replace('5', "five"), String::new())
    );
}

#[test]
fn a_checkout_that_moved_on_needs_review_and_an_agent_can_resolve_it() {
    let home = Home::with_repository(&[("lines", LINES)]);
    let id = run_each(&home, &["sed -i s/5/five/ lines; touch other"]);
    home.write("lines", &LINES.replace('5', "V"));
    home.heeler(&home.apply_line(&id)).exits(1).says("needs review").says("lines");
    assert!(!home.path("other").exists());
    assert_eq!(home.json(&format!("show {id}"))["apply"]["state"], "needs_review");

    let session = home.begin(&format!("apply {id} --resolve"));
    home.heeler(&format!("send {session} 'SHELL grep -q ======= lines && echo both > lines'"))
        .exits(0);
    let patches = || home.json(&format!("diff {session}"))["patches"].clone();
    eventually("it has resolved the conflict", || patches() != json!([]));
    home.heeler(&home.apply_line(&session)).exits(0);
    assert_eq!((home.read("lines"), home.read("other")), ("both\n".into(), String::new()));
}

#[test]
fn a_branch_gets_the_change_and_the_checkout_does_not() {
    let home = Home::with_repository(&[("lines", LINES)]);
    let id = run_each(&home, &["echo new > file"]);
    let before = home.checkout();
    home.heeler(&format!("{} --branch a..b", home.apply_line(&id))).exits(1).says("no valid name");
    home.heeler(&format!("{} --branch tidy", home.apply_line(&id))).exits(0);
    assert_eq!(home.sh("git diff --name-only HEAD tidy"), "file\n");
    assert_eq!(home.checkout(), before);
}

#[test]
fn no_agent_may_apply_or_discard() {
    let home = Home::with_repository(&[]);
    let id = run_each(&home, &["touch file"]);
    for line in [home.apply_line(&id), format!("discard {id}")] {
        home.script(&format!("return await agent('SHELL heeler {line}')"));
        home.heeler("run test.js").exits(0).prints("may not apply or discard");
    }
    assert!(!home.path("file").exists());
}

#[test]
fn the_notice_of_a_finished_run_says_that_changes_await_apply() {
    let home = Home::with_repository(&[]);
    let id = run_each(&home, &["touch file"]);
    let line = format!("changes await apply: heeler diff {id}");
    eventually("the notice says so", || home.json("inbox").to_string().contains(&line));
}

#[test]
fn a_kill_during_apply_is_made_good_before_the_client_returns() {
    for by_ask in [false, true] {
        let home = Home::with_repository(&[]);
        let id = run_each(&home, &["mkdir many; cd many; seq 100 | xargs touch"]);
        let plan = home.path(&format!(".git/heeler-{id}"));
        let daemon = home.daemon().unwrap();
        let approve = format!("approve {}", id_of(&home.next_ask()));
        let client = home.spawn(&if by_ask { approve } else { home.apply_line(&id) });
        eventually("the apply is under way", || plan.exists() || home.path("many").exists());
        crate::harness::signal(daemon, rustix::process::Signal::KILL);
        let output = client.wait();
        if !by_ask {
            output.exits(0);
        }
        assert_eq!(fs::read_dir(home.path("many")).unwrap().count(), 100);
        assert!(!plan.exists());
    }
}

#[test]
fn a_change_awaits_apply_in_the_store_and_not_in_memory() {
    let home = Home::with_repository(&[("lines", LINES)]);
    // More files than git is asked for at once, with empty ones and ones that look like its output.
    let make = "for n in $(seq 120); do printf '%s' \"$(seq 2 $n)\" > $n; done";
    run_each(&home, &[make]);
    let ask = home.next_ask();
    home.heeler("daemon stop").exits(0);
    let store = heeler_store::Store::open(&home.files().store()).unwrap();
    assert_eq!(store.live_owners().unwrap(), []);
    drop(store);

    assert_eq!(home.json("asks"), json!([ask]));
    home.heeler(&format!("approve {}", id_of(&ask))).exits(0);
    assert_eq!(home.json("asks"), json!([]));
    for n in 1..=120 {
        let lines: Vec<_> = (2..=n).map(|line| line.to_string()).collect();
        assert_eq!(home.read(&n.to_string()), lines.join("\n"));
    }
}
