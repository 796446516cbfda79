//! What the common programs and tools are for.

use super::Purpose;
use super::shell::{self, Simple, unquoted};

pub fn of_tool(tool: &str) -> Purpose {
    let name = tool.to_ascii_lowercase();
    let waits = ["wait", "sleep", "poll", "monitor", "output", "stdin", "status"];
    if waits.iter().any(|word| name.contains(word)) {
        Purpose::Poll
    } else if names_a_check(&name) {
        Purpose::Check
    } else {
        Purpose::Tool
    }
}

/// The words from the real program on, past variables, keywords and programs that start another.
pub fn invocation<'a>(command: &'a Simple) -> &'a [&'a str] {
    let mut words = command.words.as_slice();
    loop {
        words = match words {
            ["uv" | "poetry" | "pipenv" | "bundle" | "pnpm", "run" | "exec", rest @ ..]
            | [
                "sudo" | "env" | "time" | "timeout" | "nice" | "nohup" | "xargs" | "npx" | "bunx"
                | "xcrun" | "do" | "then" | "else" | "if" | "while" | "until" | "!" | "{",
                rest @ ..,
            ] => rest,
            [python, "-m", rest @ ..] if python.contains("python") => rest,
            [first, rest @ ..] if is_setting(first) => rest,
            _ => return words,
        };
    }
}

/// A variable, or an option or the duration of a program that starts another.
fn is_setting(word: &str) -> bool {
    word.contains('=') || word.starts_with(|it: char| it == '-' || it.is_ascii_digit())
}

pub fn of_simple(command: &Simple) -> Purpose {
    let Some((path, arguments)) = invocation(command).split_first() else { return Purpose::Say };
    let program = file_name(path);
    let has = |flag: &str| arguments.iter().any(|word| word.starts_with(flag));
    let mut operands = arguments.iter().map(|it| unquoted(it)).filter(|it| !it.starts_with('-'));
    let purpose = match program {
        "echo" | "printf" | "true" | ":" | "cd" | "export" | "set" | "source" | "." | "for"
        | "done" | "fi" | "}" => Purpose::Say,
        "sleep" | "wait" | "watch" | "ps" | "pgrep" | "jobs" | "top" | "lsof" | "ss" | "date"
        | "journalctl" | "squeue" | "nvidia-smi" | "pg_isready" => Purpose::Poll,
        "sed" | "perl" if has("-i") || has("-pi") || has("--in-place") => Purpose::Edit,
        "patch" | "apply_patch" | "ed" => Purpose::Edit,
        "tee" if command.piped => Purpose::Say,
        "tee" => Purpose::Edit,
        "cat" | "head" | "tail" | "nl" | "sed" | "awk" | "grep" | "egrep" | "rg" | "find"
        | "fd" | "ls" | "tree" | "wc" | "sort" | "uniq" | "cut" | "tr" | "jq" | "less" | "diff"
        | "pwd" | "which" | "stat" | "file" => match arguments {
            _ if command.piped => Purpose::Say,
            [.., file] if is_log(file) || (program == "tail" && has("-f")) => Purpose::Poll,
            _ => Purpose::Look,
        },
        "test" | "[" if program == *path => Purpose::Look,
        "rm" | "mv" | "cp" | "mkdir" | "rmdir" | "touch" | "chmod" | "ln" | "kill" | "pkill"
        | "pip" | "pip3" | "apt-get" | "rustfmt" | "gofmt" | "black" => Purpose::Chore,
        "git" => match operands.next() {
            Some("diff" | "log" | "show" | "grep" | "blame" | "ls-files") => Purpose::Look,
            Some("apply") => Purpose::Edit,
            _ => Purpose::Chore,
        },
        "gh" | "glab" | "kubectl" | "docker" | "systemctl" | "tmux" | "heeler" | "aws" => {
            of_service(operands)
        }
        _ if is_shell(program) => match arguments {
            ["-c" | "-lc", line, ..] => of_inner(line),
            _ if operands.next().is_some_and(names_a_check) => Purpose::Check,
            _ => Purpose::Run,
        },
        _ if program.starts_with("python") || matches!(program, "node" | "ruby" | "tsx") => {
            of_script(arguments, command.document)
        }
        _ => of_program(program, operands),
    };
    let writes_text = matches!(purpose, Purpose::Say | Purpose::Look) && !command.piped;
    if writes_text && command.target.is_some() { Purpose::Edit } else { purpose }
}

/// The command of `sh -c`. A further shell inside it is not followed.
fn of_inner(quoted: &str) -> Purpose {
    let line = quoted.get(1..quoted.len().saturating_sub(1)).unwrap_or_default();
    let purpose = |command: &Simple| match invocation(command) {
        [program, ..] if is_shell(file_name(program)) => Purpose::Run,
        _ => of_simple(command),
    };
    shell::split(line).iter().map(purpose).max().unwrap_or(Purpose::Run)
}

fn of_service<'a>(operands: impl Iterator<Item = &'a str>) -> Purpose {
    const ASKS: [&str; 11] = [
        "checks",
        "status",
        "watch",
        "wait",
        "logs",
        "ps",
        "get",
        "list",
        "view",
        "describe",
        "capture-pane",
    ];
    let asks = operands.take(2).any(|word| ASKS.contains(&word));
    if asks { Purpose::Poll } else { Purpose::Run }
}

fn of_script(arguments: &[&str], document: &str) -> Purpose {
    let writes = |code: &str| [".write", "writeFile"].iter().any(|call| code.contains(call));
    match arguments {
        ["-c" | "-e", code, ..] if writes(code) => Purpose::Edit,
        ["-c" | "-e", ..] => Purpose::Run,
        _ if writes(document) => Purpose::Edit,
        _ if arguments.iter().take(2).any(|it| matches!(*it, "test" | "--test")) => Purpose::Check,
        _ if arguments.iter().take(2).any(|it| names_a_check(it)) => Purpose::Trial,
        _ => Purpose::Run,
    }
}

fn of_program<'a>(program: &str, operands: impl Iterator<Item = &'a str>) -> Purpose {
    match program {
        "cargo" | "go" | "npm" | "pnpm" | "yarn" | "bun" | "deno" | "swift" | "dotnet" | "just" => {
            let task = operands.take(3).find(|word| *word != "run" && !word.starts_with('+'));
            match task {
                Some("install" | "add" | "fmt" | "format") => Purpose::Chore,
                Some(task) if names_a_check(task) || is_checker(task) => Purpose::Check,
                _ => Purpose::Run,
            }
        }
        "make" | "mvn" | "mvnw" | "gradle" | "gradlew" => match operands.last() {
            Some("clean") => Purpose::Chore,
            Some("run" | "serve" | "dev") => Purpose::Run,
            _ => Purpose::Check,
        },
        _ if is_checker(program) || names_a_check(program) => Purpose::Check,
        _ => Purpose::Run,
    }
}

fn is_shell(name: &str) -> bool {
    matches!(name, "sh" | "bash" | "zsh")
}

fn is_checker(name: &str) -> bool {
    const CHECKERS: [&str; 28] = [
        "rustc",
        "clippy",
        "nextest",
        "tsc",
        "jest",
        "vitest",
        "mocha",
        "eslint",
        "biome",
        "pytest",
        "unittest",
        "tox",
        "mypy",
        "pyright",
        "ruff",
        "flake8",
        "pylint",
        "vet",
        "gcc",
        "g++",
        "cc",
        "clang",
        "clang++",
        "ninja",
        "ctest",
        "javac",
        "swiftc",
        "xcodebuild",
    ];
    CHECKERS.contains(&name)
}

/// Such as `test:unit`, `run_tests.sh` or `typecheck`.
fn names_a_check(path: &str) -> bool {
    file_name(path).split(|it: char| !it.is_ascii_alphabetic()).any(|word| {
        matches!(word, "test" | "tests" | "runtests" | "check" | "typecheck" | "lint" | "build")
    })
}

pub fn is_log(path: &str) -> bool {
    let path = unquoted(path);
    [".log", ".out", ".output"].iter().any(|end| path.ends_with(end)) || path.contains("/var/log/")
}

fn file_name(path: &str) -> &str {
    unquoted(path).rsplit('/').next().unwrap_or(path)
}
