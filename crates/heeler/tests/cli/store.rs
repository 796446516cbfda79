//! A store that is full, damaged or newer.

use std::fs;

use rustix::process::{Pid, Resource, Rlimit, prlimit};

use crate::harness::{Home, eventually};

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
    home.heeler("token create --scope observe").exits(1).says("free some disk space");
    assert_eq!(home.prompts().len(), 1);

    limit_file_size(daemon, None);
    run.wait().exits(0).prints("kept").prints("next");
    assert_eq!((home.prompts().len(), home.json("token list").to_string()), (2, "[]".into()));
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
