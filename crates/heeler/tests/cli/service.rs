//! The user service. `systemctl` is a stand-in, and the tests start what the unit names themselves.

use std::fs;

use rustix::process::Signal;

use crate::doctor::check;
use crate::harness::{Home, Running, eventually};

fn with_systemctl() -> Home {
    let home = Home::new();
    home.stand_in("systemctl", r#"[ $1 = --user ] && shift && echo "$*" >> told"#);
    home
}

fn install(home: &Home) -> (String, String) {
    let service = home.json("service install");
    ["name", "file"].map(|field| service[field].as_str().unwrap().to_owned()).into()
}

fn start(home: &Home, unit: &str) -> Running {
    let unit = fs::read_to_string(unit).unwrap();
    let line = unit.lines().find_map(|line| line.strip_prefix("ExecStart=")).unwrap();
    let words = shlex::split(line).unwrap();
    let mut command = home.program(&words[0]);
    command.args(&words[1..]);
    let service = Running::start(command);
    eventually("the service runs", || home.files().ring_service());
    service
}

#[test]
fn systemd_accepts_the_unit_whatever_its_paths_hold() {
    let home = with_systemctl();
    let odd = home.path(r#"100% "my" $HOME\ é"#);
    let run = |line| {
        let mut command = home.command(line);
        command.env("HEELER_HOME", &odd).env("https_proxy", "http://127.0.0.1:9/%41");
        command.env("SOME_TOKEN", "not for the unit");
        Running::start(command).wait().exits(0)
    };
    let service = run("service install --json").json();
    run("daemon stop");

    let file = service["file"].as_str().unwrap();
    let mut verify = home.program("systemd-analyze");
    verify.args(["--user", "verify", file]).env("XDG_RUNTIME_DIR", home.tmp());
    let verdict = Running::start(verify).wait().exits(0);
    assert!(!verdict.stderr.contains("heeler"), "{verdict:?}");
    let unit = fs::read_to_string(file).unwrap();
    assert!(unit.contains(r#"/100%% \"my\" $$HOME\\ é""#), "{unit}");
    assert!(unit.contains("\nKillMode=process\n") && unit.contains("https_proxy="), "{unit}");
    assert!(!unit.contains("SOME_TOKEN"), "{unit}");
}

#[test]
fn install_and_remove_tell_the_manager_and_leave_the_daemon_alone() {
    let home = with_systemctl();
    home.heeler("service remove").exits(0).says("No service");
    let (name, file) = install(&home);
    let daemon = home.daemon().unwrap();
    assert_eq!(check(&home, "service")["state"], "warning");
    let service = start(&home, &file);
    assert_eq!(check(&home, "service")["state"], "ok");

    home.heeler("service remove").exits(0);
    drop(service);
    let told = format!("daemon-reload\nenable {file}\nrestart {name}\ndisable --now {name}\n");
    assert_eq!(home.read("told"), told);
    assert_eq!((fs::exists(file).unwrap(), home.daemon()), (false, Some(daemon)));
}

#[test]
fn a_refusal_of_the_manager_leaves_nothing_installed() {
    let home = Home::new();
    home.stand_in("systemctl", "echo 'Failed to connect to bus' >&2; exit 1");
    home.heeler("service install").exits(1).says("Failed to connect to bus").says("hint: log in");
    assert_eq!(check(&home, "service")["state"], "off");
}

#[test]
fn a_run_goes_on_after_a_reboot_with_no_command() {
    let home = with_systemctl();
    let (_, unit) = install(&home);
    home.script("await agent('UNTIL go'); await agent('SHELL touch done')");
    home.begin("run test.js --detach");
    home.await_prompts(1);
    home.reboot();
    home.write("go", "");
    let _service = start(&home, &unit);
    eventually("the run has gone on", || home.path("done").exists());
}

#[test]
fn it_replaces_a_dead_daemon_but_not_a_stopped_one() {
    let home = with_systemctl();
    let (_, unit) = install(&home);
    let service = start(&home, &unit);
    home.heeler("daemon stop").exits(0);
    // Twice as long as the service takes to act.
    std::thread::sleep(std::time::Duration::from_secs(2));
    assert_eq!(home.daemon(), None);

    home.json("runs");
    home.kill_daemon();
    eventually("the service has started a daemon", || home.daemon().is_some());
    let daemon = home.daemon();
    service.signal(Signal::TERM);
    service.wait();
    assert_eq!(home.daemon(), daemon);
}

#[test]
fn a_daemon_that_cannot_start_is_left_to_the_manager_to_retry() {
    let home = Home::new();
    home.configure("this is not TOML");
    let files = home.files().state.display().to_string();
    home.heeler(&format!("service run --config {files} --state {files}"))
        .exits(1)
        .says("config.toml");
}
