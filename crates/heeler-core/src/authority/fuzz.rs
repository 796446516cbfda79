use std::path::Path;

use heeler_testkit::fuzz;

use super::pattern::{Pattern, match_whole};
use super::tests::{command, edit};
use super::{like, reading, shell};

const COMMANDS: [&str; 5] = [
    "npm test -- --grep 'a b'",
    "grep -e 'a;b' \"c|d$\"\\&e src/*.rs 2>&1 | wc -l >/dev/null",
    "git diff --stat && git log -3; ls",
    "sed -n 10,20p a.txt",
    "FOO=1 make > out.txt",
];
const PATTERNS: [&str; 6] =
    ["npm test *", "Bash(git diff:*)", "ls src/*", "Edit(src/**/*.rs)", "Bash", "mcp__db__*"];
const PATHS: [&str; 3] = ["src/a/b.rs", "/shop/src/../.git/config", "../src/lib.rs"];

#[test]
fn a_plain_command_has_the_words_that_a_shell_would_give_it() {
    fuzz(2000, |mutator| {
        let line = mutator.text(&COMMANDS);
        let Some(parts) = shell::parse(&line) else { return };
        let words: Vec<_> = parts.concat().into_iter().map(|word| word.text).collect();
        if !line.contains([';', '&', '|', '>']) {
            assert_eq!(shlex::split(&line), Some(words));
        }
    });
}

#[test]
fn no_command_rides_along_with_an_allowed_one() {
    fuzz(1000, |mutator| {
        let line = mutator.text(&COMMANDS);
        let longer = format!("{line}{} rm x", mutator.pick(&[" ;", " \n", " &&", " |", " &"]));
        let rule = like(&command(&line));
        assert!(!reading::only_reads(&longer));
        assert!(!match_whole(&Pattern::all(&rule), &command(&longer), Path::new("/")), "{rule:?}");
    });
}

#[test]
fn what_a_pattern_allows_it_also_forbids_and_so_does_one_that_covers_it() {
    fuzz(2000, |mutator| {
        let [wide, narrow] = [mutator.text(&PATTERNS), mutator.pick(&PATTERNS).to_string()];
        let (Ok(wide), Ok(narrow)) = (Pattern::parse(&wide), Pattern::parse(&narrow)) else {
            return;
        };
        let directory = Path::new("/shop");
        for call in [command(&mutator.text(&COMMANDS)), edit(&mutator.text(&PATHS))] {
            let allows = |it| match_whole(std::slice::from_ref(it), &call, directory);
            assert!(!allows(&wide) || wide.touches(&call, directory));
            assert!(!(wide.covers(&narrow) && allows(&narrow)) || allows(&wide));
        }
    });
}
