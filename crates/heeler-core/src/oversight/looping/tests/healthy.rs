//! Work that looks like a loop.

use super::*;

#[test]
fn failures_that_shrink() {
    let lines: Vec<_> = (71..80).collect();
    assert_healthy(&rounds(9, |n| [edit(n), build(n, &lines[..9 - n])]));
    let tally = |n| format!("E   KeyError: 'k'\n\ntest_a.py:5: KeyError\n{} failed", 20 - n);
    assert_healthy(&rounds(12, |n| [edit(n), run("pytest", &tally(n), 1)]));
}

#[test]
fn failures_that_change() {
    let output = |n| format!("a.c:7:1: error: 'v{n}' undeclared");
    assert_healthy(&rounds(12, |n| [edit(n), run("make", &output(n), 2)]));
    assert_healthy(&rounds(4, |n| [edit(n), build(n, &[10 + 30 * n])]));
    let jest = |n| format!("  ● adds\n\n    expect(a).toBe(b)\n\n    Received: {n}\n at a.js:2:1");
    assert_healthy(&rounds(4, |n| [edit(n), run("jest", &jest(n), 1)]));
}

#[test]
fn debug_output_that_narrows_a_failure_down() {
    let output = |n| format!("depth={n}\n  File \"a.py\", line 9, in f\n    g()\nKeyError: 'k'");
    assert_healthy(&rounds(4, |n| [edit(n), run("python a.py", &output(n), 1)]));
}

#[test]
fn failures_with_a_success_between() {
    assert_healthy(&rounds(9, |n| [edit(n), build(n, &[71]), edit(n + 100), green()]));
}

#[test]
fn comparing_a_failure_with_the_old_code() {
    let fails = |command| run(command, "1 failed", 1);
    assert_healthy(&[fails("pytest"), fails("git stash && pytest"), fails("pytest")]);
}

#[test]
fn the_same_green_checks_after_each_edit() {
    assert_healthy(&rounds(30, |n| {
        [
            edit(n),
            run("cargo fmt", "", 0),
            green(),
            unmarked("npm run build", "dist/app.js  12 kB"),
            run("python verify.py", "All rows OK", 0),
            run("git status --short", " M src/db.rs", 0),
        ]
    }));
    assert_healthy(&vec![run("pytest", "3 passed", 0); 5]);
}

#[test]
fn a_step_that_prepares_for_one_that_moves_on() {
    let count = |n| run("./count", &format!("{n} rows"), 0);
    assert_healthy(&rounds(12, |n| [edit(n), run("./reset-db", "2 tables", 0), count(n)]));
}

#[test]
fn tuning_for_speed() {
    assert_healthy(&rounds(12, |n| [edit(n), run("./bench", &format!("{}ms", 90 - n), 0)]));
}

#[test]
fn checking_that_a_name_is_gone() {
    assert_healthy(&rounds(8, |n| [edit(n), run("grep -r old_name src", "", 1)]));
}

#[test]
fn waiting_on_purpose() {
    let refused = "curl: (7) Failed to connect";
    for poll in [
        run("gh pr checks 12", "build  pending", 8),
        run("kubectl get pods", "api  0/1  Init", 0),
        run("sleep 30 && curl localhost:3000", refused, 7),
        run("until curl localhost:3000; do sleep 1; done", refused, 124),
        run("tail -n 5 build.log", "linking", 0),
        unmarked("./job-state 7", r#"{"status": "running"}"#),
        unmarked("", ""),
        read("/var/log/app", "listening"),
        tool("TaskOutput", json!({"task_id": "a"}), "no news", false),
        tool("write_stdin", json!({"session_id": 1}), "", false),
    ] {
        assert_healthy(&vec![poll; 30]);
    }
    assert_healthy(&rounds(30, |_| [run("sleep 5", "", 0), run("curl localhost", refused, 7)]));
}

#[test]
fn running_a_server_for_a_moment() {
    let serve = |n| run("timeout 3 ./server", &format!("{n} routes"), 124);
    assert_healthy(&rounds(8, |n| [edit(n), serve(n)]));
}

#[test]
fn reading_a_long_file_or_many_files() {
    let page = |n| tool("Read", json!({"path": "a.rs", "offset": n}), &format!("page {n}"), false);
    assert_healthy(&rounds(20, |n| [page(n)]));
    assert_healthy(&rounds(60, |n| [read(&format!("{n}.md"), &format!("error {n}"))]));
}

#[test]
fn a_batch_of_edits_that_is_refused_at_once() {
    let early = |n| tool("Edit", json!({"file_path": format!("{n}.rs")}), "Read it first", true);
    assert_healthy(&rounds(8, |n| [early(n)]));
}

#[test]
fn taking_a_fix_out_to_see_the_test_fail() {
    let (on, off) = (replace("a", "b"), replace("b", "a"));
    assert_healthy(&[build(0, &[71]), on.clone(), green(), off, build(0, &[71]), on, green()]);
}
