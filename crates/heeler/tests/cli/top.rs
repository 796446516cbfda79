//! `top` on a terminal of 80 by 24.

use serde_json::json;

use crate::harness::{Home, Terminal, eventually, id_of};

fn top<'a>(home: &'a Home, settings: &str) -> Terminal<'a> {
    let line = format!("stty -g >before; {settings} heeler top; stty -g | cmp - before");
    let terminal = Terminal::sized(home, 80, 24, &line);
    terminal.await_text("1 Needs you");
    terminal
}

#[test]
fn an_ask_is_approved_only_once_all_of_it_has_been_shown() {
    let home = Home::new();
    let terminal = top(&home, "");
    terminal.await_text("Nothing needs you.");
    home.script(&format!("return agent('ASK echo {} the-end')", "word ".repeat(200)));
    let run = home.begin("run test.js --detach");
    terminal.await_text("a approve or deny");
    terminal.press("a");
    terminal.await_text("more below");
    terminal.decide("y", "Read to the end first");
    terminal.press("PageDown");
    terminal.await_text("policy:");
    terminal.decide("y", "Approved");
    terminal.await_text("test finished: 1 of 1 answered");
    assert_eq!(home.json(&format!("show {run}"))["result"], json!("allowed"));

    terminal.press("q");
    terminal.await_text("[exit 0]");
    assert_eq!(terminal.screen(), "[exit 0]");
}

#[test]
fn a_cap_is_raised_and_a_run_cancelled_in_ascii_without_colour() {
    let home = Home::new();
    home.script("await agent('COST 2'); await agent('UNTIL never', { label: 'naïve \\x1b[31m' })");
    let run = id_of(&home.heeler("run test.js --max-cost 1 --json").exits(4).json());
    let terminal = top(&home, "LANG=C NO_COLOR=1");
    terminal.await_text("r raise the cap");
    terminal.press("r");
    terminal.await_text("with a cap of $4.00?");
    terminal.press("y");
    terminal.await_text("Resumed test");

    terminal.press("2");
    terminal.await_text("na?ve");
    assert!(terminal.screen().is_ascii() && !terminal.has_color());
    terminal.press("c");
    terminal.await_text(&format!("Cancel run {run}"));
    terminal.press("y");
    home.await_field(&run, "state", "cancelled");
}

#[test]
fn a_session_is_attached_to_and_left_for_the_dashboard() {
    let home = Home::new();
    home.begin("start 'ANSWER hello there'");
    let terminal = top(&home, "");
    terminal.press("3");
    terminal.await_text("t attach");
    terminal.press("Enter");
    terminal.await_text("Ctrl-D detaches");
    terminal.type_line("typed while attached");
    home.await_prompts(2);
    terminal.press("C-c");
    terminal.await_text("n nudge");
    terminal.press("n");
    terminal.type_line("quit dawdling");
    eventually("the nudge arrives", || home.times_asked("quit dawdling") == 1);
    terminal.press("C-c");
    terminal.await_text("[exit 0]");
}

#[test]
fn it_outlives_daemons_and_undoes_no_stop() {
    let home = Home::new();
    let terminal = top(&home, "");
    home.kill_daemon();
    eventually("a crashed daemon is replaced", || home.daemon().is_some());
    terminal.await_text("Nothing needs you.");

    home.heeler("daemon stop").exits(0);
    terminal.await_text("No daemon answers");
    assert_eq!(home.daemon(), None);
    home.begin("start 'ASK make'");
    terminal.await_text("Run: make");
}

#[test]
fn without_a_terminal_it_says_what_to_use() {
    Home::new().heeler("top").exits(2).says("heeler asks");
}
