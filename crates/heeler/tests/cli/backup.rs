//! Backing the store up while it is in use, and restoring it.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::harness::{Home, Running, id_of};

#[test]
fn a_backup_of_live_work_replaces_a_damaged_store_and_no_answer_is_paid_twice() {
    let home = Home::new();
    home.script("return [await agent('ANSWER first'), await agent('UNTIL go ;; ANSWER second')]");
    let mut start = home.command("run test.js --detach --json");
    start.env("PLAIN", "never-stored");
    let id = id_of(&Running::start(start).wait().exits(0).json());
    home.await_prompts(2);
    home.heeler("backup backup.db").exits(0);
    let backup = fs::read(home.path("backup.db")).unwrap();
    assert!(!String::from_utf8_lossy(&backup).contains("never-stored"));
    assert_eq!(home.path("backup.db").metadata().unwrap().permissions().mode() & 0o777, 0o600);
    home.heeler("backup backup.db").exits(2).says("exists");
    home.heeler("restore backup.db").exits(1).says("heeler daemon stop");

    home.reboot();
    fs::write(home.files().store(), "damaged").unwrap();
    let aside = home.json("restore backup.db")["replaced"].take();
    assert_eq!(home.read(&format!("{}/store.db", aside.as_str().unwrap())), "damaged");
    assert!(fs::read(home.path("backup.db")).unwrap() == backup, "the backup was changed");

    home.heeler(&format!("wait {id}")).exits(4).says("backup");
    home.write("go", "");
    home.heeler(&format!("resume {id}")).exits(0).prints("first").prints("second");
    assert_eq!(home.times_asked("first"), 1);
}

#[test]
fn what_is_no_whole_store_replaces_nothing() {
    let home = Home::new();
    home.script("return 1");
    home.heeler("run test.js").exits(0);
    home.heeler("backup sound.db").exits(0);
    home.heeler("daemon stop").exits(0);
    let sound = fs::read(home.path("sound.db")).unwrap();
    let mut newer = sound.clone();
    // The last byte of the header's user version.
    newer[63] = 99;
    for bad in [&b""[..], b"some text", &sound[..sound.len() / 2], &newer] {
        fs::write(home.path("bad.db"), bad).unwrap();
        home.heeler("restore bad.db").exits(1).says("store");
    }
    home.heeler("restore missing.db").exits(1).says("missing.db");
    home.heeler("runs").exits(0).prints("finished");
}
