//! The commands that can neither write nor run anything else.

use super::shell::{self, Word};

/// No argument makes these do more than read.
const READERS: [&str; 19] = [
    "basename", "cat", "cmp", "cut", "dirname", "du", "echo", "grep", "head", "ls", "nl", "pwd",
    "readlink", "realpath", "stat", "tail", "tr", "true", "wc",
];
const GIT_READERS: [&str; 9] =
    ["blame", "diff", "log", "ls-files", "ls-tree", "merge-base", "rev-parse", "show", "status"];
const FIND_ACTIONS: [&str; 5] = ["-delete", "-exec", "-fls", "-fprint", "-ok"];

pub fn only_reads(command: &str) -> bool {
    shell::parse(command).is_some_and(|parts| parts.iter().all(|part| part_only_reads(part)))
}

pub fn part_only_reads(part: &[Word]) -> bool {
    // A file can be named like a flag.
    let may_become_flag = |word: &Word| word.glob && word.text.starts_with(['-', '*', '?', '[']);
    let words: Vec<&str> = part.iter().map(|word| word.text.as_str()).collect();
    match words.as_slice() {
        [program, ..] if READERS.contains(program) => true,
        _ if part.iter().any(may_become_flag) => false,
        ["git", "--no-pager", verb, rest @ ..] | ["git", verb, rest @ ..] => {
            let flags = ["output", "ext-diff", "show-signature", "help", "remerge-diff"];
            GIT_READERS.contains(verb) && lacks(rest, "", &flags)
        }
        ["rg", rest @ ..] => lacks(rest, "z", &["pre", "hostname-bin", "search-zip"]),
        ["sort", rest @ ..] => {
            lacks(rest, "oT", &["output", "compress-program", "temporary-directory"])
        }
        ["find", rest @ ..] => {
            !rest.iter().any(|word| FIND_ACTIONS.iter().any(|action| word.starts_with(action)))
        }
        ["uniq", flags @ ..] => flags.iter().all(|flag| ["-c", "-d", "-i", "-u"].contains(flag)),
        ["sed", "-n", script, files @ ..] => {
            prints_lines(script) && !files.iter().any(|file| file.starts_with('-'))
        }
        _ => false,
    }
}

/// None of these flags is given, not even in a cluster or abbreviated.
fn lacks(arguments: &[&str], short: &str, long: &[&str]) -> bool {
    !arguments.iter().any(|argument| match argument.strip_prefix("--") {
        Some(flag) => {
            let name = flag.split_once('=').map_or(flag, |(name, _)| name);
            !name.is_empty() && long.iter().any(|it| it.starts_with(name))
        }
        None => argument.starts_with('-') && argument.contains(|it| short.contains(it)),
    })
}

/// Such as `10,20p`.
fn prints_lines(script: &str) -> bool {
    let is_range = |range: &str| range.chars().all(|it| matches!(it, '0'..='9' | ',' | '$'));
    script.strip_suffix('p').is_some_and(is_range)
}
