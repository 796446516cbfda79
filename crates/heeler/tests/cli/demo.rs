//! The demo.

use crate::harness::{Home, Terminal, eventually};

fn assert_nothing_is_left(home: &Home) {
    eventually("no process is left", || home.processes().is_empty());
    assert_eq!(home.tmp().read_dir().unwrap().count(), 0);
    assert!(!home.files().private().exists(), "the user's own home was used");
}

#[test]
fn it_runs_through_without_a_terminal() {
    let home = Home::new();
    let demo = home.heeler("demo").exits(0).says("on agent scripted").says("npm test -- cart");
    let demo = demo.says("✓ review finished").says("✓ Review 3/3").says("✓ Verify 2/2");
    let demo = demo.says("An answer on orders.js broke the schema");
    let demo = demo.says("went in circles").says("3x at orders.test.js:7");
    demo.prints("confirmed: a cart of one item totals 0").prints("orders.js:3");
    assert_nothing_is_left(&home);
}

#[test]
fn ctrl_c_cleans_up() {
    let home = Home::new();
    let terminal = Terminal::open(&home, 80, "heeler demo");
    terminal.await_text("/enter#");
    terminal.await_text("⟳ cart.js");
    terminal.press("C-c");
    terminal.await_text("[exit 130]");
    assert_nothing_is_left(&home);
}
