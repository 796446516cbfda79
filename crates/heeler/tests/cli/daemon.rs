//! How commands find, start, outlive and stop the daemon.

use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::net::{UnixListener, UnixStream};

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::harness::{Home, Running, eventually, id_of, is_alive, signal};

#[test]
fn status_and_stop_start_nothing() {
    let home = Home::new();
    home.heeler("daemon status").exits(1).says("no daemon runs");
    home.heeler("daemon stop").exits(0);
    assert!(!home.files().private().exists());
}

#[test]
fn a_shells_low_limit_on_open_files_turns_no_client_away() {
    let home = Home::new();
    home.sh("ulimit -Sn 64 && heeler runs");
    let socket = home.files().socket();
    let _idle: Vec<_> = (0..100).map(|_| UnixStream::connect(&socket).unwrap()).collect();
    home.heeler("runs").exits(0);
}

#[test]
fn a_dead_daemons_successor_waits_for_its_lock() {
    let home = Home::new();
    home.files().create().unwrap();
    let (lock, state) = (home.files().lock().unwrap(), home.files().state);
    let line = format!("daemon serve --config {0} --state {0}", state.display());
    let _successor = home.spawn(&format!("{line} --after {}", std::process::id()));
    home.heeler(&line).exits(0);
    assert_eq!(home.daemon(), None);
    drop(lock);
    eventually("the successor serves", || home.daemon().is_some());
}

#[test]
fn twenty_runs_at_once_share_one_daemon() {
    let home = Home::new();
    home.script("return await agent('hello')");
    let runs: Vec<_> = (0..20).map(|_| home.spawn("run test.js --agent rehearsal")).collect();
    for run in runs {
        assert_eq!(run.wait().exits(0).stdout, "rehearsal answer\n");
    }
    assert_eq!(home.json("runs").as_array().unwrap().len(), 20);
    eventually("one daemon is left", || home.processes() == [home.daemon().unwrap()]);
}

#[test]
fn the_daemon_holds_no_pipe_of_its_starter() {
    let home = Home::new();
    let mut shell = home.program("sh");
    shell.args(["-c", "heeler runs 3>&1 4>&2"]);
    Running::start(shell).wait().exits(0);
    assert!(home.daemon().is_some());
}

#[test]
fn a_daemon_that_cannot_start_is_heard() {
    let home = Home::new();
    home.configure("this is not TOML");
    home.heeler("runs").exits(2).says("config.toml");
}

#[test]
fn a_relative_home_reaches_agents_as_an_absolute_one() {
    let home = Home::new();
    home.script("return await agent('SHELL cd / && ls $HEELER_HOME/config.toml && echo $MINE')");
    let mut run = home.command("run test.js");
    run.env("HEELER_HOME", "../heeler").env("MINE", "of this command");
    Running::start(run).wait().exits(0).prints("config.toml\nof this command");
}

#[test]
fn a_run_outlives_its_daemon() {
    let home = Home::new();
    home.script("log('before'); const it = await agent('UNTIL go ;; ANSWER done'); return it");
    let run = home.spawn("run test.js");
    run.await_text("before");
    home.await_prompts(1);
    home.kill_daemon();
    home.write("go", "");
    let run = run.wait().exits(0);
    assert_eq!(run.stdout, "done\n");
    assert_eq!(run.stderr.matches("» before").count(), 2, "as it came, and in the card");
    assert_eq!(home.prompts().len(), 1);
}

#[test]
fn the_daemon_of_a_deleted_home_leaves_the_next_one_alone() {
    let home = Home::new();
    home.heeler("runs").exits(0);
    let old = home.daemon().unwrap();
    signal(old, Signal::STOP);
    std::fs::rename(home.files().state, home.path("deleted")).unwrap();
    let started = home.heeler("runs");
    let new = home.daemon();
    signal(old, Signal::CONT);
    started.exits(0);
    eventually("the old daemon is gone", || !is_alive(old));
    assert!(new.is_some() && home.daemon() == new);
}

#[test]
fn stop_pauses_a_watched_run_and_nothing_restarts_the_daemon() {
    let home = Home::new();
    home.script("return await agent('DETACH pid ;; UNTIL go')");
    let run = home.spawn("run test.js --json");
    eventually("the grandchild runs", || home.path("pid").exists());
    let grandchild = std::fs::read_to_string(home.path("pid")).unwrap().trim().parse().unwrap();
    home.heeler("daemon stop").exits(0);
    let run = run.wait().exits(4).json();
    assert_eq!(run["state"], "paused");
    eventually("no process is left", || home.processes().is_empty() && !is_alive(grandchild));

    home.write("go", "");
    home.heeler(&format!("resume {}", id_of(&run))).exits(0);
}

/// Serves as a daemon of this version, up to and with the first call that is not for its status.
fn stand_in(home: &Home, version: &'static str) -> std::thread::JoinHandle<(String, Value)> {
    let listener = UnixListener::bind(home.files().socket()).unwrap();
    std::thread::spawn(move || {
        loop {
            let mut stream = BufReader::new(listener.accept().unwrap().0);
            let head: Vec<_> =
                (&mut stream).lines().map(Result::unwrap).take_while(|it| !it.is_empty()).collect();
            let length = head.iter().find_map(|line| line.strip_prefix("content-length: "));
            let body = (&mut stream).take(length.unwrap().parse().unwrap());
            let body = serde_json::from_reader(body).unwrap();
            let path = head[0].split(' ').nth(1).unwrap();
            let reply = match path {
                "/api/daemon.status" => json!({"pid": 1, "url": "", "version": version}),
                "/api/run.list" => json!([]),
                _ => Value::Null,
            };
            write!(stream.get_mut(), "HTTP/1.1 200 OK\r\nconnection: close\r\n\r\n{reply}")
                .unwrap();
            if !reply.is_object() {
                return (path.into(), body);
            }
        }
    })
}

#[test]
fn an_older_daemon_is_replaced() {
    let home = Home::new();
    let old = stand_in(&home, "0.0.9");
    assert_eq!(home.json("runs"), json!([]));
    assert_eq!(old.join().unwrap(), ("/api/daemon.stop".into(), json!({"handover": true})));
    assert_eq!(home.json("daemon status")["version"], env!("CARGO_PKG_VERSION"));
}

#[test]
fn a_newer_daemon_is_left_alone() {
    let home = Home::new();
    let new = stand_in(&home, "10.0.0");
    assert_eq!(home.json("runs"), json!([]));
    assert_eq!(new.join().unwrap().0, "/api/run.list");
    assert_eq!(home.daemon(), None);
}
