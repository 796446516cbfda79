//! `gc`, retention, `export`, and how the daemon looks after its home.

use std::fs::{self, File};
use std::time::SystemTime;

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::harness::{Device, Home, Running, eventually, id_of, is_alive, signal};

const EVERYTHING: &str = "gc --older-than 0s --forget";

fn transcripts(home: &Home) -> usize {
    home.files().transcripts().read_dir().unwrap().count()
}

fn run(home: &Home, script: &str, flags: &str, exit: i32) -> String {
    home.script(script);
    id_of(&home.heeler(&format!("run test.js --json {flags}")).exits(exit).json())
}

#[test]
fn transcripts_and_notices_go_when_old_and_results_only_when_asked() {
    let home = Home::new();
    let id = run(&home, "return agent('SHELL echo chatter ;; ANSWER the result')", "", 0);
    home.heeler("gc").exits(0).prints("Nothing is past its retention");
    home.heeler("gc --older-than 0s --dry-run")
        .exits(0)
        .prints("Would free")
        .prints("1 transcript");
    assert!(transcripts(&home) == 1 && home.json("inbox").to_string().contains("finished"));

    let (shown, swept) = (home.json(&format!("show {id}")), home.json("gc --older-than 0s"));
    assert_eq!((&swept["transcripts"], &swept["forgotten"]), (&json!(1), &json!(0)));
    assert!(transcripts(&home) == 0 && !home.json("inbox").to_string().contains("finished"));
    assert_eq!(home.json(&format!("show {id}")), shown);
    home.heeler(&format!("logs {id}-1")).exits(0).prints("the result");
    home.heeler(&format!("resume {id}")).exits(0).prints("the result");
    assert_eq!(home.prompts().len(), 1);

    home.heeler("gc --forget").exits(2).says("--older-than");
    assert_eq!(home.json(EVERYTHING)["forgotten"], 1);
    home.heeler(&format!("show {id}")).exits(2).says("no run or session");
    assert_eq!((home.json("runs"), home.json("ls --all")), (json!([]), json!([])));
}

#[test]
fn forgetting_shrinks_the_stores_file() {
    let home = Home::new();
    run(&home, "await agent('x'.repeat(3e6))", "--agent rehearsal", 0);
    home.heeler("daemon stop").exits(0);
    let size = || home.files().store().metadata().unwrap().len();
    assert!(size() > 3_000_000);
    assert!(home.json(EVERYTHING)["freed_bytes"].as_u64().unwrap() > 2_900_000);
    assert!(size() < 200_000, "{}", size());
}

#[test]
fn unfinished_work_stays_whole_and_goes_on() {
    let home = Home::new();
    let crashed = home.begin("start 'SHELL echo before ;; UNTIL never'");
    home.await_prompts(1);
    home.reboot();
    home.await_field(&crashed, "status", "lost");
    let partly = run(&home, "return agent('ONCE a REFUSE no ;; ANSWER mended')", "", 3);
    let threw = run(&home, "await agent('ANSWER paid'); throw new Error('no')", "", 1);
    let paused = run(&home, "await agent('alpha'); return agent('beta')", "--max-agents 1", 4);
    let idle = home.begin("start hello");
    home.await_field(&idle, "phase", "idle");

    let (before, swept) = (transcripts(&home), home.json(EVERYTHING));
    let kept = json!({
        &crashed: "failed", &partly: "failed", &threw: "failed", &paused: "paused", &idle: "live"
    });
    assert_eq!((&swept["kept"], transcripts(&home)), (&kept, before));
    home.heeler(&format!("resume {paused} --max-agents 2")).exits(0);
    home.heeler(&format!("resume {partly}")).exits(0).prints("mended");
    assert_eq!(home.times_asked("alpha"), 1);

    home.configure("[retention]\nfailures = '1ms'");
    assert_eq!(home.json(EVERYTHING)["kept"], json!({ &idle: "live" }));
    assert_eq!((home.json("runs"), transcripts(&home)), (json!([]), 1));
}

#[test]
fn commits_stay_until_all_of_them_are_applied() {
    let home = Home::with_repository(&[("a", "old")]);
    let refs = |id: &str| home.sh(&format!("git for-each-ref refs/heeler/{id}")).lines().count();
    let id = run(
        &home,
        "await parallel([() => agent('EDIT a 1'), () => agent('EDIT b 2')])",
        "--isolate",
        0,
    );
    assert_eq!(home.json(EVERYTHING)["kept"], json!({ &id: "live" }));
    home.heeler(&format!("deny {}", id_of(&home.next_ask()))).exits(0);
    assert_eq!(home.json(EVERYTHING)["kept"], json!({ &id: "unapplied" }));
    home.heeler(&home.apply_line(&format!("{id} --without 2"))).exits(0);
    assert_eq!(home.json(EVERYTHING)["kept"], json!({ &id: "unapplied" }));

    home.sh("git gc --quiet --prune=now");
    home.heeler(&home.apply_line(&id)).exits(0);
    assert!(home.json("gc")["commits"] == 0 && refs(&id) > 0);
    assert_eq!((&home.json("gc --older-than 0s")["commits"], refs(&id)), (&json!(1), 0));
    assert_eq!(home.json("gc --older-than 0s")["commits"], 0);
    assert_eq!((home.read("a"), home.read("b")), ("1".into(), "2".into()));
    assert_eq!(home.json(&format!("show {id}"))["apply"]["state"], "applied");
    for command in ["resume", "diff"] {
        home.heeler(&format!("{command} {id}")).exits(1).says("past their retention");
    }
}

#[test]
fn a_repository_that_is_gone_holds_nothing_up() {
    let home = Home::with_repository(&[]);
    run(&home, "return agent('hello')", "--isolate", 0);
    home.sh("rm -rf .git");
    assert_eq!(home.json(EVERYTHING)["forgotten"], 1);
}

#[test]
fn a_run_that_is_resumed_during_a_sweep_is_kept_or_refused_whole() {
    let home = Home::new();
    let ids: Vec<_> =
        (0..8).map(|_| run(&home, "return agent('1')", "--agent rehearsal", 0)).collect();
    home.script("await agent('1'); return ask('Go on?')");
    let resume = |id| home.spawn(&format!("resume {id} --script test.js --detach"));
    let mut resumes: Vec<_> = ids[..4].iter().map(resume).collect();
    let sweep = home.spawn(EVERYTHING);
    resumes.extend(ids[4..].iter().map(resume));
    sweep.wait().exits(0);
    let resumes: Vec<Option<i32>> = resumes.into_iter().map(|it| it.wait().code).collect();
    home.kill_daemon();
    for (id, code) in ids.iter().zip(resumes) {
        if code == Some(0) {
            let replayed = || home.json(&format!("show {id}"))["counts"]["replayed"] == 1;
            eventually("its answer is replayed", replayed);
        } else {
            assert_eq!((code, home.heeler(&format!("show {id}")).code), (Some(2), Some(2)));
        }
    }
}

#[test]
fn what_a_crash_left_goes_and_nothing_else() {
    let home = Home::new();
    let id = run(&home, "return 1", "", 0);
    let (worktrees, keepers) = (home.files().worktrees(), home.files().keepers());
    let strays = [worktrees.join(".tmpOld"), worktrees.join(".bin/a"), keepers.join(id + "-x")];
    let others = [worktrees.join(".tmpInUse"), worktrees.join("0123456789")];
    for folder in strays.iter().chain(&others) {
        fs::create_dir_all(folder).unwrap();
        std::os::unix::fs::symlink(home.path(""), folder.join("link")).unwrap();
    }
    File::open(&strays[0]).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
    assert_eq!(home.json("gc --dry-run")["strays"], 3);
    assert_eq!(home.json("gc")["strays"], 3);
    assert!(!strays.iter().any(|it| it.exists()));
    assert!(others.iter().all(|it| it.join("link/test.js").exists()));
}

#[test]
fn the_daemon_sweeps_by_itself_and_bounds_its_log() {
    let home = Home::new();
    fs::write(home.files().log(), vec![b'x'; 5 << 20]).unwrap();
    run(&home, "return agent('hello')", "", 0);
    assert_eq!(transcripts(&home), 1);
    assert!(home.files().log().metadata().unwrap().len() < 1000);

    home.configure("[retention]\ntranscripts = '1s'\nevery = '1s'\ncommits = '2 weeks'");
    home.configure("retention.history = 'soon'");
    home.heeler("gc").exits(2).says("config.toml");
    let config = fs::read_to_string(home.files().config_file()).unwrap();
    fs::write(home.files().config_file(), config.split_once('\n').unwrap().1).unwrap();
    home.heeler("runs").exits(0);
    eventually("the transcript is gone", || transcripts(&home) == 0);
    assert_eq!(home.json("runs")[0]["state"], "finished");
}

#[test]
fn an_export_holds_the_whole_run_and_no_secret() {
    let home = Home::new();
    home.script("log('begun'); return { said: await agent('SHELL echo $MY_TOKEN'), args }");
    let mut command = home.command("run test.js --json --args '[7]'");
    command.env("MY_TOKEN", "open-sesame-4711").env("PLAIN", "never-shown");
    let id = id_of(&Running::start(command).wait().exits(0).prints("open-sesame").json());

    let export = home.heeler(&format!("export {id}")).exits(0);
    assert!(!export.stdout.contains("open-sesame") && !export.stdout.contains("never-shown"));
    let export = export.json();
    assert_eq!(export["run"]["result"], json!({ "said": "[masked]", "args": [7] }));
    assert_eq!(export["run"]["requests"][0]["prompt"], "SHELL echo $MY_TOKEN");
    assert_eq!((&export["args"], &export["log"][0]["text"]), (&json!([7]), &json!("begun")));
    let holds = |text: &Value, part| text.as_str().unwrap().contains(part);
    assert!(holds(&export["script"], "log('begun')"));
    assert!(holds(&export["transcripts"][format!("{id}-1")], "echo"));
}

#[tokio::test]
async fn agents_and_devices_neither_sweep_nor_export_nor_back_up() {
    let home = Home::new();
    let id = run(&home, "return 1", "", 0);
    home.script(&format!(
        "return agent('SHELL heeler {EVERYTHING}; heeler export {id}; heeler backup b; heeler restore b')"
    ));
    let said = home.heeler("run test.js").exits(0).prints("may not delete old work");
    said.prints("may not export a run").prints("may not back the store up").prints("in use");

    let device = Device::let_in(&home, "pair").await;
    let calls = [
        ("store.sweep", json!({})),
        ("run.export", json!({ "id": id })),
        ("store.backup", json!({ "file": home.path("b") })),
    ];
    for (route, body) in calls {
        assert_eq!(device.call(route, body).await.status(), 403, "{route}");
    }
}

#[test]
fn a_run_that_only_waits_gets_its_daemon_back() {
    let home = Home::new();
    home.script("return ask('Go on?')");
    home.begin("run test.js --detach");
    let (ask, daemon) = (home.next_ask(), home.daemon().unwrap());
    home.await_standby();
    signal(daemon, Signal::KILL);
    eventually("the next daemon runs", || home.daemon().is_some_and(|it| it != daemon));
    assert_eq!(home.next_ask(), ask);

    home.await_standby();
    home.heeler("daemon stop").exits(0);
    eventually("no process is left", || home.processes().is_empty());
}

#[test]
fn a_daemon_whose_home_is_moved_ends_with_its_agents() {
    let home = Home::new();
    home.begin("start HANG");
    home.await_prompts(1);
    let all = home.processes();
    fs::rename(home.files().state, home.path("elsewhere")).unwrap();
    eventually("no process is left", || !all.iter().any(|pid| is_alive(*pid)));
}

/// What a script prints that runs with its home on a small disk, which `fill` fills. Only its own
/// processes see that disk, and all of them end with it.
fn on_a_small_disk(home: &Home, script: &str) -> String {
    let prelude = r#"set -e
        cp "$HEELER_HOME/config.toml" ../disk; export HEELER_HOME=$PWD/../disk
        fill() { cat /dev/zero >>../disk/filler 2>/dev/null || true; }
        await() { until eval "$1"; do sleep 0.1; done; }"#;
    home.write("../small.sh", &format!("{prelude}\n{script}"));
    let jail = "--dev-bind / / --unshare-pid --proc /proc --die-with-parent --size 32000000";
    home.sh(&format!("mkdir ../disk; bwrap {jail} --tmpfs $(realpath ../disk) sh ../small.sh"))
}

#[test]
fn on_a_full_disk_a_run_can_still_be_cancelled_and_room_be_made() {
    let home = Home::new();
    home.script("return agent('SHELL touch begun ;; HANG')");
    let script = r#"id=$(heeler run test.js --detach)
        await '[ -e begun ]'; fill
        if heeler token create --scope observe; then exit 9; fi
        heeler cancel "$id"
        fill; heeler gc --older-than 0s
        kill -9 $(cat ../disk/daemon.lock); rm ../disk/filler
        heeler show "$id" --json"#;
    let said = on_a_small_disk(&home, script);
    assert!(said.contains("1 transcript") && said.contains(r#""state":"cancelled""#), "{said}");
}

#[test]
fn a_full_disk_fails_no_request_even_while_the_store_could_be_written() {
    let home = Home::with_repository(&[]);
    home.configure("retry.attempts = 1");
    home.write(
        "../big.js",
        "export const meta = { name: 'b', description: 'b' }\nreturn 'x'.repeat(5e6)",
    );
    home.script("await sleep(2000); return agent('EDIT a 1')");
    // The large result leaves a log that later commits only write over.
    let script = r#"heeler run ../big.js >/dev/null
        id=$(heeler run test.js --detach --isolate); fill
        await 'heeler show $id --json | grep -qE "disk space|state.:.(failed|finished)"'
        rm ../disk/filler; heeler wait "$id""#;
    assert_eq!(on_a_small_disk(&home, script), "edited\n");
}
