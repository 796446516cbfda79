mod episodes;
mod healthy;
mod loops;

use serde_json::json;

use super::*;

fn run(command: &str, output: &str, exit: i32) -> Step {
    Step { exit: Some(exit), ..unmarked(command, output) }
}

/// From an agent that gives no status.
fn unmarked(command: &str, output: &str) -> Step {
    Step::of_tool("Bash", command, output)
}

fn tool(name: &str, input: serde_json::Value, output: &str, failed: bool) -> Step {
    Step { failed: Some(failed), ..Step::of_tool(name, input.to_string(), output) }
}

fn replace(old: &str, new: &str) -> Step {
    let input = json!({"file_path": "src/db.rs", "old_string": old, "new_string": new});
    tool("Edit", input, "The file has been updated.", false)
}

/// An edit that was not made before.
fn edit(round: usize) -> Step {
    replace("before", &format!("try {round}"))
}

fn read(file: &str, content: &str) -> Step {
    tool("Read", json!({"file_path": file}), content, false)
}

/// A build that fails at these lines. The source that it quotes differs in each round.
fn build(round: usize, lines: &[usize]) -> Step {
    let error = |line| {
        format!(
            "error[E0308]: mismatched types\n --> src/db.rs:{line}:{round}\n{line} | try_{round}()\n\n"
        )
    };
    let errors: String = lines.iter().map(error).collect();
    let end = format!("error: could not compile `db` due to {} previous errors", lines.len());
    run("cargo build", &format!("   Compiling part{round} v1.0.0\n{errors}{end}"), 101)
}

fn green() -> Step {
    run("cargo build", "    Finished `dev` profile in 0.31s", 0)
}

fn rounds<const N: usize>(count: usize, round: impl Fn(usize) -> [Step; N]) -> Vec<Step> {
    (0..count).flat_map(round).collect()
}

/// Each finding, with the number of steps that it took.
fn findings(steps: &[Step]) -> Vec<(usize, Finding)> {
    let mut detector = Detector::default();
    (1..)
        .zip(steps)
        .filter_map(|(taken, step)| Some((taken, detector.observe(&Thresholds::default(), step)?)))
        .collect()
}

#[track_caller]
fn assert_one_loop(steps: &[Step], after: usize, kind: LoopKind) -> Loop {
    match findings(steps).as_slice() {
        [(taken, Finding::Began(found))] if (*taken, found.kind) == (after, kind) => found.clone(),
        other => panic!("expected {kind:?} after {after} steps, and nothing else: {other:#?}"),
    }
}

#[track_caller]
fn assert_healthy(steps: &[Step]) {
    assert_eq!(findings(steps), []);
}
