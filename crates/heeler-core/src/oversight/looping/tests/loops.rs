use super::*;

#[test]
fn the_same_compile_error_three_times() {
    let steps = rounds(9, |n| [edit(n), build(n, &[71, 90 + n])]);
    let found = assert_one_loop(&steps, 6, LoopKind::SameError);
    assert_eq!(found.title, "Same Rust error 3x at src/db.rs:71");
    assert_eq!(found.evidence(), "3x cargo build\nsrc/db.rs:71: E0308: mismatched types");
}

#[test]
fn one_check_however_it_is_wrapped_and_however_much_is_read_between() {
    let wrapped = |input: &str, exit| run(input, &build(0, &[71]).output, exit);
    let mut steps = vec![wrapped(r#"{"command": "cargo build", "description": "Build"}"#, 101)];
    steps.extend(rounds(200, |n| [read(&format!("src/{n}.rs"), &format!("part {n}"))]));
    steps.push(wrapped("cargo build 2>&1 | tail -n 20", 0));
    steps.push(wrapped("sed -i s/a/b/ src/db.rs && sleep 1 && cargo build", 101));
    assert_one_loop(&steps, 203, LoopKind::SameError);
}

#[test]
fn the_same_test_failure_whatever_its_times_order_and_source() {
    let python = |n| {
        let output = format!(
            "    def test_a(): # try {n}\n>       assert load({n})\n\
             E       KeyError: <Row at 0x7f00aa00{n}0>\n\n\
             /tmp/pytest-of-me/pytest-{n}/test_a.py:5: KeyError\n1 failed in 0.{n}2s"
        );
        [edit(n), run("pytest", &output, 1)]
    };
    let found = assert_one_loop(&rounds(4, python), 6, LoopKind::SameError);
    assert_eq!(found.title, "Same Python error 3x at …/test_a.py:5");

    let rust = |n: usize| {
        let tests = ["test a ... ok\ntest b ... FAILED", "test b ... FAILED\ntest a ... ok"][n % 2];
        let panic = format!("thread 'b' (4{n}) panicked at src/b.rs:4:5:\nno rows");
        [edit(n), run("cargo test", &format!("warning: unused `v{n}`\n{tests}\n{panic}"), 101)]
    };
    assert_one_loop(&rounds(4, rust), 6, LoopKind::SameError);
}

#[test]
fn three_identical_failures_of_any_command() {
    for (command, output) in [
        ("sh -c 'echo broken >&2; exit 3'", "broken\n"),
        ("./check.sh", "broken\n"),
        ("false", ""),
        ("cat notes", "cat: notes: No such file or directory"),
        ("git push", "fatal: no upstream"),
    ] {
        let completed = Step { failed: Some(false), ..unmarked(command, output) };
        for step in [run(command, output, 3), unmarked(command, output), completed] {
            let found = findings(&vec![step.clone(); 8]);
            assert!(matches!(found[..], [(3, Finding::Began(_))]), "{step:?}: {found:?}");
        }
    }
    assert_one_loop(&vec![run("grep a b", "", 1); 3], 3, LoopKind::SameError);
    assert_one_loop(&vec![run("kubectl get pods", "error: log in", 1); 3], 3, LoopKind::SameError);
    assert_one_loop(&vec![Step::reported("ios", false, ""); 3], 3, LoopKind::SameError);
}

#[test]
fn a_status_that_is_only_in_the_output() {
    let output = |n| format!("Output: broken\nExit Code: 3\nProcess Group PGID: 41{n}");
    let steps = rounds(3, |n| [edit(n), unmarked("./deploy", &output(n))]);
    assert_one_loop(&steps, 6, LoopKind::SameError);
}

#[test]
fn an_error_that_only_moves() {
    assert_one_loop(&rounds(8, |n| [edit(n), build(n, &[71 + n])]), 12, LoopKind::SameError);
}

#[test]
fn different_commands_that_hit_one_wall() {
    let steps = rounds(9, |n| [run(&format!("psql --port 543{n}"), "psql: not allowed", 2)]);
    assert_one_loop(&steps, 6, LoopKind::SameError);
}

#[test]
fn repeated_time_outs() {
    let stopped = |command: &str, n| {
        let output = format!("{}\nCommand timed out after 2m 0s", ".".repeat(n));
        Step { failed: Some(true), ..unmarked(command, &output) }
    };
    assert_one_loop(&rounds(5, |n| [edit(n), stopped("npm test", n)]), 6, LoopKind::TimeOuts);
    assert_one_loop(&rounds(7, |n| [stopped(&format!("pytest t{n}"), n)]), 5, LoopKind::TimeOuts);
    assert_one_loop(&vec![run("timeout 60 pytest", "..", 124); 3], 3, LoopKind::TimeOuts);
}

#[test]
fn edits_that_keep_failing() {
    let miss = |n| Step { failed: Some(true), output: format!("No match for {n}"), ..edit(n) };
    let look = |n| run(&format!("grep -n f{n} src/db.rs"), &format!("{n}: fn f{n}"), 0);
    assert_one_loop(&rounds(8, |n| [look(n), miss(n)]), 12, LoopKind::FailedEdits);

    let patch = |n| format!("apply_patch <<'END'\n-line {n}\nEND");
    let steps = rounds(6, |n| [unmarked(&patch(n), "Failed to find expected lines")]);
    assert_one_loop(&steps, 6, LoopKind::FailedEdits);
}

#[test]
fn malformed_calls() {
    let steps = rounds(9, |n| [tool("query", json!({"q": n}), &format!("Bad field {n}"), true)]);
    assert_one_loop(&steps, 6, LoopKind::Refusals);
}

#[test]
fn one_action_or_a_cycle_of_them() {
    assert_one_loop(&vec![read("a.rs", "a"); 20], 4, LoopKind::Repeat);
    let cycle = |_| [run("ls", "a.rs", 0), read("a.rs", "a"), run("git status", "clean", 0)];
    let found = assert_one_loop(&rounds(9, cycle), 9, LoopKind::Cycle);
    assert_eq!(found.steps, ["3x ls", "3x Read a.rs", "3x git status"]);
}

#[test]
fn rereading_in_no_order() {
    let steps = "abcdbadcabdacbdcab".chars().map(|it| read(&format!("{it}.rs"), &it.to_string()));
    assert_one_loop(&steps.collect::<Vec<_>>(), 13, LoopKind::NothingNew);
}

#[test]
fn searches_that_find_nothing() {
    let steps = rounds(15, |n| [tool("Grep", json!({"pattern": "x".repeat(n)}), "None", false)]);
    assert_one_loop(&steps, 10, LoopKind::NothingNew);
}

#[test]
fn edits_with_no_effect() {
    let steps = rounds(9, |n| [edit(n), run("python show.py", "total: nan", 0)]);
    assert_one_loop(&steps, 12, LoopKind::NoEffect);
    let steps = rounds(9, |n| [run(&format!("sed -i s/{n}/b/ a.rs"), "", 0), read("a.rs", "a")]);
    assert_one_loop(&steps, 12, LoopKind::NoEffect);
}

#[test]
fn back_and_forth() {
    let edits = rounds(6, |_| [replace("a", "b"), replace("b", "a")]);
    assert_one_loop(&edits, 5, LoopKind::BackAndForth);
    let failures =
        |n: usize| [edit(n), run("make", ["a.c:1: error: a", "b.c:2: error: b"][n % 2], 2)];
    assert_one_loop(&rounds(12, failures), 14, LoopKind::BackAndForth);
}

#[test]
fn endless_paging() {
    let scroll = |n| [Step { input: "next".into(), ..read("", &format!("page {n}")) }];
    assert_one_loop(&rounds(40, scroll), 12, LoopKind::Paging);
    let range = |n| [run(&format!("sed -n {n}01,{n}99p data.csv"), &format!("page {n}"), 0)];
    assert_one_loop(&rounds(60, range), 24, LoopKind::Paging);
}

#[test]
fn failing_to_finish() {
    let again = |n| [green(), run(&format!("echo 'Complete, take {n}'"), &format!("take {n}"), 0)];
    assert_one_loop(&rounds(12, again), 10, LoopKind::NotFinishing);
}
