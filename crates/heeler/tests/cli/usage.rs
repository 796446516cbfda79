//! What all commands have in common, and what is refused before a daemon is needed.

use crate::harness::{Home, Terminal};

#[test]
fn version_completions_and_man_pages_need_no_daemon() {
    let home = Home::new();
    home.heeler("--version").exits(0).prints(concat!("heeler ", env!("CARGO_PKG_VERSION")));
    for shell in ["zsh", "fish", "PowerShell"] {
        home.heeler(&format!("completions {shell}")).exits(0).prints("max-cost");
    }
    let complete = "source <(heeler completions bash); COMP_WORDS=(heeler run --max-c); \
                    COMP_CWORD=2; _heeler heeler --max-c run; echo $COMPREPLY";
    assert_eq!(home.sh(&format!("bash -c '{complete}'")).trim(), "--max-cost");
    home.heeler("man pages/man1").exits(0);
    assert!(home.read("pages/man1/heeler-service-install.1").contains("heeler service install"));
    assert_eq!(home.daemon(), None);
}

#[test]
fn a_closed_pipe_ends_a_command_in_silence() {
    let home = Home::new();
    home.script("return await agent('hello')");
    let lines =
        ["run test.js --agent rehearsal", "", "runs", "--help", "completions bash", "openapi"];
    for line in lines {
        let (_, closed) = std::io::pipe().unwrap();
        let output = home.command(line).stdout(closed).output().unwrap();
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(matches!(output.status.code(), Some(0 | 141)), "{line}: {output:?}");
        assert!(!said.contains("error") && !said.contains("panic"), "{line}: {said}");
    }
}

#[test]
fn only_a_terminal_gets_colour_and_no_color_turns_it_off() {
    let home = Home::new();
    home.script("return await agent('hello')");
    let lines = "heeler run test.js --agent rehearsal; heeler show none; heeler --no-such-flag";
    for (setting, is_coloured) in [("true", true), ("export NO_COLOR=1", false)] {
        let terminal = Terminal::open(&home, 80, &format!("{setting}; {lines}"));
        terminal.await_text("[exit 2]");
        assert_eq!(terminal.has_color(), is_coloured, "{setting}");
    }
    assert!(!home.sh(&format!("({lines}; heeler --help) 2>&1")).contains('\x1b'));
}

#[test]
fn listings_fit_a_narrow_terminal_and_keep_their_ids() {
    let home = Home::new();
    home.script("return await agent('hello', { label: 'a label' })");
    let id = home.begin("run test.js --agent rehearsal");
    let terminal = Terminal::open(&home, 30, "heeler runs");
    terminal.await_text("[exit 0]");
    let screen = terminal.screen();
    assert!(screen.contains(&id) && screen.lines().all(|line| line.len() <= 30), "{screen}");
}

#[test]
fn every_error_has_a_next_step() {
    let home = Home::new();
    let lines = [
        "show x",
        "approve x",
        "trust missing",
        "channel test x",
        "run x",
        "diff x",
        "man /dev/null",
    ];
    for line in lines {
        home.heeler(line).says("error: ").says("\nhint: ");
        let refusal = home.heeler(&format!("--json {line}")).stderr;
        let refusal: serde_json::Value = serde_json::from_str(&refusal).unwrap();
        assert!(refusal["hint"].is_string(), "{line}: {refusal}");
    }
}

#[test]
fn bad_values_are_refused_before_anything_starts() {
    let home = Home::new();
    let refusals = [
        ("--max-cost -1", "amount of dollars"),
        ("--max-cost NaN", "amount of dollars"),
        ("--max-cost inf", "amount of dollars"),
        ("--max-tokens -5", "--max-tokens"),
        ("--max-tokens 1.5", "--max-tokens"),
        ("--max-time 30", "with its unit"),
        ("--max-time=-5s", "with its unit"),
        ("--concurrency 0", "--concurrency"),
        ("--max-agents 0", "--max-agents"),
        ("--permissions all", "read-only, ask, edit, full"),
        ("--args {n:1}", "give JSON"),
        ("--args @missing.json", "cannot read missing.json"),
    ];
    for (flag, cause) in refusals {
        assert_eq!(
            home.heeler(&format!("run test.js --json {flag}")).exits(2).says(cause).stdout,
            ""
        );
    }
    assert_eq!(home.daemon(), None);
}
