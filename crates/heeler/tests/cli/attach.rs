//! `attach`, on a terminal and in a pipe.

use crate::harness::{Home, Terminal};

fn idle_session(home: &Home) -> String {
    let id = home.begin("start 'SHELL echo hello-$((1+1))'");
    home.await_field(&id, "group", "idle");
    id
}

#[test]
fn a_person_steers_decides_interrupts_and_detaches() {
    let home = Home::new();
    let id = idle_session(&home);
    let terminal = Terminal::open(&home, 80, &format!("heeler attach {id}"));
    terminal.await_text("hello-2");
    terminal.type_line("RUN touch made ;; UNTIL never");
    terminal.await_text("y approves");
    terminal.decide("y", "Approved");
    terminal.await_text("Esc interrupts");
    terminal.press("Escape");
    terminal.await_text("idle · Enter sends");
    assert!(home.path("made").exists());
    terminal.press("C-d");
    terminal.await_text("[exit 0]");
    assert_eq!(home.json(&format!("show {id}"))["status"], "running");
}

#[test]
fn only_a_driver_displaces_another_who_is_then_told() {
    let home = Home::new();
    let id = idle_session(&home);
    let open = |flags: &str| {
        let terminal = Terminal::open(&home, 80, &format!("heeler attach {id} {flags}"));
        terminal.await_text("hello-2");
        terminal
    };
    let (first, watcher) = (open(""), open("--watch"));
    first.type_line("SHELL echo still-$((2+2))");
    watcher.await_text("still-4");
    let second = open("");
    first.await_text("Ctrl-T takes control");
    first.press("C-t");
    second.await_text("Control was taken");
}

#[test]
fn output_comes_once_across_a_crash_and_ends_with_the_session() {
    let home = Home::new();
    let id = idle_session(&home);
    let followers = ["attach", "logs -f"].map(|command| home.spawn(&format!("{command} {id}")));
    followers.iter().for_each(|follower| follower.await_text("hello-2"));
    home.kill_daemon();
    home.heeler(&format!("send {id} 'SHELL echo again-$((2+2))'")).exits(0);
    followers.iter().for_each(|follower| follower.await_text("again-4"));
    home.heeler(&format!("stop {id}")).exits(0);
    let log = home.heeler(&format!("logs {id}")).stdout;
    for follower in followers {
        assert_eq!(follower.wait().exits(0).stdout.trim_end(), log.trim_end());
    }
}

#[test]
fn an_attached_client_does_not_undo_daemon_stop() {
    let home = Home::new();
    let attached = home.spawn(&format!("attach {}", idle_session(&home)));
    attached.await_text("hello-2");
    home.heeler("daemon stop").exits(0);
    attached.wait().exits(0);
    assert_eq!(home.daemon(), None);
}
