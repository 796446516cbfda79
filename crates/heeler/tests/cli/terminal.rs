//! `run` on a terminal.

use crate::harness::{Home, Terminal, id_of};

#[test]
fn the_live_card_fits_and_gives_way_to_the_terminal_card() {
    let home = Home::new();
    home.script(
        "phase('Verify'); log('begun')
         return await agent('UNTIL go ;; ANSWER done', { label: 'a/very/long/path/to/some/file.rs' })",
    );
    let terminal = Terminal::open(&home, 30, "heeler run test.js");
    terminal.await_text("└ ⟳ a/very/long/path/to");
    assert!(!terminal.screen().contains("file.rs"));
    home.write("go", "");
    terminal.await_text("done\n[exit 0]");
    let screen = terminal.screen();
    assert!(screen.contains("✓ Verify 1/1") && !screen.contains(['▶', '⟳']), "{screen}");
}

#[test]
fn ctrl_c_pauses_and_a_closed_terminal_does_not() {
    let home = Home::new();
    home.script("return await agent('UNTIL go')");
    let terminal = Terminal::open(&home, 80, "heeler run test.js");
    home.await_prompts(1);
    terminal.press("C-c");
    terminal.await_text("[exit 4]");
    let id = id_of(&home.json("runs")[0]);
    terminal.await_text(&format!("heeler resume {id}"));

    let terminal = Terminal::open(&home, 80, &format!("heeler resume {id}"));
    terminal.await_text("⟳");
    drop(terminal);
    home.write("go", "");
    home.heeler(&format!("wait {id}")).exits(0);
}

#[test]
fn asks_are_decided_in_place_but_never_by_typing_ahead() {
    let home = Home::new();
    home.script(
        "return [await agent('UNTIL go ;; ASK make one'), await agent('ASK make two')].join()",
    );
    let terminal = Terminal::open(&home, 80, "heeler run test.js");
    home.await_prompts(1);
    terminal.type_line("y");
    terminal.press("y");
    terminal.await_text("y");
    home.write("go", "");
    terminal.await_text("y approves");
    terminal.press("Enter");
    terminal.decide("n not that one", "Denied");
    terminal.await_text("make two");
    terminal.decide("y", "denied,allowed\n[exit 0]");
}

#[test]
fn an_ask_that_is_decided_elsewhere_goes_away() {
    let home = Home::new();
    home.script("await agent('ASK make ;; UNTIL never')");
    let terminal = Terminal::open(&home, 80, "heeler run test.js");
    terminal.await_text("y approves");
    let other = Terminal::open(&home, 80, &format!("heeler approve {}", id_of(&home.next_ask())));
    other.await_text("asks:");
    terminal.await_text("no longer waits for you\n▶ test");
    assert!(!terminal.screen().contains("y approves"));
}

#[test]
fn nothing_prompts_unless_standard_input_is_a_terminal() {
    let home = Home::new();
    home.script("await agent('ASK make')");
    let terminal = Terminal::open(&home, 80, "yes | heeler run test.js");
    terminal.await_text(&format!("heeler deny {}", id_of(&home.next_ask())));
    assert!(!terminal.screen().contains("y approves"));
}
