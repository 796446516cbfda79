//! Each script of `tests/dialect` gives the same on heeler as on Claude Code's own engine.

use std::path::Path;

use serde_json::{Value, json};

use crate::harness::{Home, Running, sandboxed};

const SCRIPTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/dialect");

#[test]
fn scripts_give_the_same_as_on_claude_codes_engine() {
    sandboxed(|| {
        let home = Home::in_sandbox();
        let copied = home.program("cp").args(["-r", &format!("{SCRIPTS}/."), "."]).status();
        assert!(copied.unwrap().success());
        let paths = std::fs::read_dir(SCRIPTS).unwrap().map(|entry| entry.unwrap().path());
        let scripts: Vec<_> =
            paths.filter(|path| path.extension() == Some("js".as_ref())).collect();
        assert!(scripts.len() >= 15);
        for script in scripts {
            let (theirs, ours) = outcomes(&home, &script);
            assert_eq!(ours, theirs, "{}", script.display());
        }
    });
}

fn outcomes(home: &Home, script: &Path) -> (Value, Value) {
    let args = std::fs::read_to_string(script.with_extension("args.json")).ok();
    let start = |mut command: std::process::Command| {
        command
            .arg(script.file_name().unwrap())
            .args(args.iter().flat_map(|args| ["--args", args]));
        Running::start(command)
    };
    let oracle = start(home.program("claude-workflow"));
    let heeler = start(home.command("run --agent claude --permissions full --json")).wait();
    let oracle = oracle.wait().json();
    let ours = match heeler.code {
        Some(0 | 3) => json!(["completed", heeler.json()["result"]]),
        Some(1) => json!(["failed", null]),
        Some(2) => json!(["rejected", null]),
        _ => panic!("{heeler:#?}"),
    };
    (json!([oracle["status"], oracle["result"]]), ours)
}
