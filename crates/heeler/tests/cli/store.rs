//! A store that is full, damaged or newer.

use std::fs;

use rustix::process::{Pid, Resource, Rlimit, prlimit};

use crate::harness::{Home, eventually, id_of};

fn limit_file_size(pid: u32, bytes: Option<u64>) {
    prlimit(Pid::from_raw(pid as i32), Resource::Fsize, Rlimit { current: bytes, maximum: None })
        .unwrap();
}

#[test]
fn a_failed_write_acknowledges_nothing_and_work_goes_on_when_writes_do() {
    let home = Home::new();
    home.script("return [await agent('UNTIL go ;; ANSWER kept'), await agent('ANSWER next')]");
    let run = home.spawn("run test.js");
    home.await_prompts(1);
    let daemon = home.daemon().unwrap();
    limit_file_size(daemon, Some(1));
    home.write("go", "");

    eventually("the daemon says so", || home.json("daemon status")["store_error"].is_string());
    run.await_text("free some disk space");
    let listed = home.heeler("runs --json").prints("free some disk space").json();
    home.heeler(&format!("show {}", id_of(&listed[0]))).prints("free some disk space");
    home.heeler("token create --scope observe").exits(1).says("free some disk space");
    assert_eq!(home.prompts().len(), 1);

    limit_file_size(daemon, None);
    run.wait().exits(0).prints("kept").prints("next");
    assert_eq!((home.prompts().len(), home.json("token list").to_string()), (2, "[]".into()));
}

#[test]
fn a_run_says_so_while_its_agents_output_cannot_be_written() {
    let home = Home::new();
    home.script("return agent('UNTIL go ;; ANSWER kept')");
    let run = home.begin("run test.js --detach");
    home.await_prompts(1);
    let is_keeper = |pid: &u32| {
        fs::read_to_string(format!("/proc/{pid}/cmdline")).is_ok_and(|it| it.contains("\0keeper\0"))
    };
    let keeper = home.processes().into_iter().find(is_keeper).unwrap();
    limit_file_size(keeper, Some(1));
    home.write("go", "");
    home.await_field(&run, "state", "waiting");
    home.heeler(&format!("show {run}")).prints("free some disk space");

    limit_file_size(keeper, None);
    home.heeler(&format!("wait {run}")).exits(0).prints("kept");
    assert!(home.json("daemon status")["store_error"].is_null());
}

#[test]
fn a_damaged_or_newer_store_is_refused_untouched() {
    let home = Home::new();
    home.script("return agent('hello')");
    home.heeler("run test.js --agent rehearsal").exits(0);
    home.heeler("daemon stop").exits(0);
    let path = home.files().store();
    let sound = fs::read(&path).unwrap();
    // The header's user version is at byte 60, and a page has 4,096 bytes.
    for (place, fill, cause) in
        [(0..16, b'x', "damaged"), (4096..12_288, b'x', "damaged"), (63..64, 99, "newer")]
    {
        let mut bytes = sound.clone();
        bytes[place].fill(fill);
        fs::write(&path, &bytes).unwrap();
        home.heeler("runs").exits(1).says(cause);
        assert!(fs::read(&path).unwrap() == bytes, "the store was changed");
    }
    fs::write(&path, sound).unwrap();
    home.heeler("runs").exits(0).prints("finished");
}
