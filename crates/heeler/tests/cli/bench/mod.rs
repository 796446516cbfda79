//! Benchmarks, a module for each part of `scripts/bench`. They print rows of a table and fail only
//! if the work itself goes wrong. docs/performance.md has their methods.

mod agents;
mod engine;
mod history;
mod measure;
mod oversight;
mod process;
mod row;
mod runners;
mod sessions;
mod wide;
mod worktrees;

use serde_json::json;

use crate::harness::Home;

const CHAIN: &str = "for (let n = 0; n < args; n++) await agent(`step ${n}`)";
const FAN_OUT: &str =
    "await parallel([...Array(args).keys()].map((n) => () => agent(`step ${n}`)))";

/// Runs `test.js` for that many requests on the rehearsal agent.
fn rehearsal(requests: u32) -> String {
    format!(
        "run test.js --agent rehearsal --concurrency 16 --max-agents {requests} --args {requests}"
    )
}

/// Adds the agent `talker`. Its file explains the arguments.
fn add_talker(home: &Home, arguments: &str) {
    let talker = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/bench/talker");
    let command: Vec<_> = [talker].into_iter().chain(arguments.split(' ')).collect();
    home.configure(&format!("[agents.talker]\nprotocol = 'acp'\ncommand = {}", json!(command)));
}

/// A repository of that many small files, a hundred to a folder.
fn repository(files: u32) -> Home {
    let home = Home::with_repository(&[]);
    for n in 0..files {
        home.write(&format!("{}/{n}.txt", n / 100), &format!("file {n}\n"));
    }
    home.sh("git add -A && git -c gc.auto=0 commit -qm files");
    home
}
