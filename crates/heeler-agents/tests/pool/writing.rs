//! Which turns count as having written.

use std::process::Command;
use std::time::Duration;

use heeler_core::agent::{Action, SessionEvent};

use crate::rig::{Rig, request};

const GIT: &str = "git -c user.name=test -c user.email=test@example.com";

fn repository() -> Rig {
    let rig = Rig::new(true);
    let files = "mkdir src built; echo built > .gitignore; touch src/a src/b; ln -s src link";
    let set_up = format!("git init -q; {files}; git add .; {GIT} commit -qm start");
    let status =
        Command::new("sh").args(["-ec", &set_up]).current_dir(&rig.spec.directory).status();
    assert!(status.unwrap().success());
    rig
}

fn wrote(rig: &Rig, number: u32, prompt: &str) -> bool {
    // File times move in steps of up to 10 ms.
    std::thread::sleep(Duration::from_millis(30));
    rig.answer(number, prompt);
    rig.events(request(number)).contains(&SessionEvent::Wrote)
}

crate::tests! {
    fn a_command_wrote_if_the_checkout_changed() {
        let rig = repository();
        let commit = format!("{GIT} commit -q --allow-empty -m more");
        let cases = [
            ("cat src/a", false),
            ("git status", false),
            ("touch built/output", false),
            ("echo more >> src/a", true),
            ("touch -d 2001-01-01 src/new", true),
            ("rm src/b", true),
            (&commit, true),
            ("true", false),
        ];
        for ((command, expected), number) in cases.into_iter().zip(1..) {
            assert_eq!(wrote(&rig, number, &format!("run {command}")), expected, "{command}");
        }
    }

    fn an_edit_wrote_and_names_the_real_file() {
        let rig = repository();
        assert!(wrote(&rig, 1, "edit link/../link/new"));
        let paths = rig.wait_for(request(1), |event| match event {
            SessionEvent::ToolStarted { action: Action::Edit { paths, .. }, .. } => Some(paths),
            _ => None,
        });
        assert_eq!(paths, [rig.spec.directory.join("src/new")]);
    }
}
