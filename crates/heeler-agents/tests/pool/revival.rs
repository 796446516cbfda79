//! Keepers start a daemon when theirs is gone.

use std::fs;
use std::io::Write;
use std::path::Path;
use std::process::ExitCode;
use std::time::SystemTime;

use heeler_core::agent::Order;
use heeler_home::Home;
use heeler_testkit::eventually;

use crate::rig::{Daemon, Rig, is_running, request};

/// Stands in for `heeler daemon serve`. It notes its start, starts an agent of its own, closes the
/// attempts that it found, and then lives as long as its home.
pub fn daemon() -> ExitCode {
    let home = Home::at(Path::new(&std::env::args().next_back().unwrap()));
    let notes = home.state.with_file_name("notes");
    let starts = fs::File::options().create(true).append(true).open(notes.join("starts"));
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap().as_millis();
    starts.unwrap().write_all(format!("{now}\n").as_bytes()).unwrap();
    let Some(_lock) = home.lock().unwrap() else { return ExitCode::FAILURE };

    rustix::process::setsid().unwrap();
    let daemon = Daemon::start(&home);
    let spec = serde_json::from_slice(&fs::read(notes.join("spec")).unwrap()).unwrap();
    daemon.pool.order(request(99), Order::Open(spec));
    daemon.pool.order(request(99), Order::Prompt { turn: 1, text: "run echo $AGENT".into() });
    let agent = daemon.outcome(request(99)).unwrap();
    daemon.held.iter().for_each(|&attempt| daemon.close(attempt));
    fs::write(notes.join("survivors"), format!("{} {agent}\n", std::process::id())).unwrap();
    eventually("the home is gone", || !home.state.exists());
    ExitCode::SUCCESS
}

crate::tests! {
    fn one_keeper_starts_a_daemon_which_outlives_it() {
        let mut rig = Rig::new(false);
        fs::write(rig.notes.join("spec"), serde_json::to_vec(&rig.spec).unwrap()).unwrap();
        let held = [1, 2, 3].map(|number| rig.hold(request(number)));
        rig.lock = None;
        rig.crash();
        let survivors = rig.pids("survivors");
        assert!(held.iter().all(|it| it.is_gone()));
        assert!(survivors.iter().all(|&pid| is_running(pid)));
        drop(rig);
        eventually("they end with their home", || !survivors.iter().any(|&pid| is_running(pid)));
    }

    fn keepers_back_off_together_from_a_daemon_that_refuses() {
        let mut rig = Rig::new(false);
        let held = [1, 2, 3, 4, 5, 6].map(|number| rig.hold(request(number)));
        rig.crash();
        eventually("four tries", || rig.note("starts").lines().count() >= 4);
        let starts: Vec<u64> = rig.note("starts").lines().map(|it| it.parse().unwrap()).collect();
        assert!(starts[3] - starts[0] > 2000, "{starts:?}");
        assert!(held.iter().all(|it| is_running(it.command)));
        rig.restart();
    }
}
