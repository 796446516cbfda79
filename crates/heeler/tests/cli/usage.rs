//! Help, and what is refused before a daemon is needed.

use crate::harness::Home;

#[test]
fn every_help_has_an_example() {
    let home = Home::new();
    let mut commands = vec![String::new()];
    let mut seen = 0;
    while let Some(command) = commands.pop() {
        let help = home.heeler(&format!("{command} --help")).exits(0);
        let help = help.prints("\nExample").prints(&format!("\n  heeler{command}")).stdout;
        let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1);
        let names = listed.map_while(|line| line.strip_prefix("  ")?.split(' ').next());
        let names = names.filter(|name| !["", "help"].contains(name));
        commands.extend(names.map(|name| format!("{command} {name}")));
        seen += 1;
    }
    assert!(seen > 30, "only {seen} commands were found");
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
