//! `heeler` without a command.

use crate::harness::{Home, id_of};

#[test]
fn a_first_look_gives_the_first_steps_and_starts_nothing() {
    let home = Home::new();
    home.heeler("").exits(0).prints("heeler demo").prints("heeler doctor");
    assert_eq!(home.json("")["needs"], serde_json::json!([]));
    assert_eq!(home.daemon(), None);
}

#[test]
fn each_need_comes_with_a_command_that_meets_it() {
    let home = Home::new();
    home.script("await agent('COST 0.3'); await agent('COST 0.1')");
    let spent = id_of(&home.heeler("run test.js --max-cost 0.3 --json").exits(4).json());
    home.script("await ask('Ship it?')");
    let asking = home.begin("run test.js --detach");
    let ask = id_of(&home.next_ask());

    let overview = home.heeler("").exits(0).prints("asks: Ship it?").prints("\n    heeler asks\n");
    let overview = overview.prints(&format!("Under way:\n  {asking} test")).stdout;
    let raise = overview.lines().find_map(|line| line.strip_prefix("    heeler resume "));
    assert_eq!(raise, Some(&*format!("{spent} --max-cost 0.6")));
    home.heeler(&format!("resume {}", raise.unwrap())).exits(0);
    home.heeler(&format!("approve {ask}")).exits(0);
    home.heeler(&format!("wait {asking}")).exits(0);
    home.heeler("").exits(0).prints("Nothing needs you.\n\nIn the last day:");
}

#[test]
fn a_run_whose_changes_await_apply_is_not_under_way() {
    let home = Home::with_repository(&[("a.txt", "a")]);
    home.script("await agent('EDIT a.txt b', { isolation: 'worktree' })");
    let id = home.begin("run test.js");
    let overview = home.heeler("").exits(0).prints(&format!("\n    heeler diff {id}\n"));
    assert!(!overview.stdout.contains("Under way"), "{overview:#?}");
}
