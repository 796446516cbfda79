use super::*;
use crate::oversight::StepKind;

macro_rules! sample {
    ($name:literal) => {
        include_str!(concat!("samples/", $name, ".txt"))
    };
}

/// What the real tools printed, and the start of their first diagnostic.
pub const REAL: [(&str, &str); 20] = [
    (sample!("cargo-build"), "Rust src/lib.rs:3: E0308: mismatched types"),
    (sample!("cargo-short"), "Rust src/lib.rs:3: E0308: mismatched types"),
    (sample!("cargo-test"), "Rust src/lib.rs:4: assertion `left == right` failed"),
    (sample!("gcc"), "C main.c:2: ‘total’ undeclared"),
    (sample!("ld"), "undefined reference to `total'"),
    (sample!("go-build"), "Go main.go:4: undefined: total"),
    (sample!("go-panic"), "Go /app/g/main.go:5: runtime error: index out of range"),
    (sample!("go-test"), "Go main_test.go:6: got 2, want 3"),
    (sample!("java"), "Java Main.java:3: java.lang.NumberFormatException: For input"),
    (sample!("javac"), "Java Main.java:2: incompatible types"),
    (sample!("jest"), "JavaScript j/add.test.js:2: expect(received).toBe(expected)"),
    (sample!("node"), "JavaScript /app/main.js:2: TypeError: Cannot read"),
    (sample!("vitest"), "JavaScript j/add.test.js:2: AssertionError: expected 2 to be 3"),
    (sample!("tsc"), "TypeScript src/a.ts:1: TS2322: Type 'string'"),
    (sample!("tsc-pretty"), "TypeScript src/a.ts:1: TS2322: Type 'string'"),
    (sample!("pytest"), "Python tests/test_add.py:5: assert 0 == 2"),
    (sample!("pytest-short"), "Python tests/test_add.py:5: assert 0 == 2"),
    (sample!("pytest-summary"), "assert 0 == 2"),
    (sample!("python"), "Python /app/load.py:3: json.decoder.JSONDecodeError: Expecting"),
    (sample!("python-syntax"), "Python /app/bad.py:2: IndentationError: unexpected indent"),
];

const WRITTEN: [(&str, &str); 11] = [
    ("a.cpp:1:10: fatal error: 'b.h' file not found", "C++ a.cpp:1: 'b.h' file not found"),
    (
        "> Task :compileJava FAILED\n/app/A.java:5: error: cannot find symbol\n\n* What went wrong:\nx",
        "Java /app/A.java:5: cannot find symbol",
    ),
    (
        "ATest > adds() FAILED\n    org.opentest4j.AssertionFailedError at ATest.java:9\n",
        "Java ATest.java:9: org.opentest4j.AssertionFailedError",
    ),
    ("* What went wrong:\nTask 'tset' not found.\n", "Task 'tset' not found."),
    ("[ERROR] /app/A.java:[5,9] cannot find symbol", "Java /app/A.java:5: cannot find symbol"),
    ("e: file:///app/A.kt:3:5 Unresolved reference", "Kotlin /app/A.kt:3: Unresolved reference"),
    (
        "error: emit-module command failed\n/My App/A.swift:7:9: error: cannot find 'x' in scope",
        "Swift /My App/A.swift:7: cannot find 'x' in scope",
    ),
    (
        "/app/T.swift:12: error: -[T.A testAdd] : XCTAssertEqual failed\n** TEST FAILED **",
        "Swift /app/T.swift:12: XCTAssertEqual failed",
    ),
    (
        "✘ Test adds() recorded an issue at T.swift:5:3: Expectation failed",
        "Swift T.swift:5: Expectation failed",
    ),
    ("xcodebuild: error: Unable to find a destination", "Unable to find a destination"),
    ("=== RUN   TestA\n    a_test.go:6: got 2\n--- FAIL: TestA (0.00s)", "Go a_test.go:6: got 2"),
];

#[test]
fn finds_the_first_diagnostic_of_each_tool() {
    for (output, expected) in REAL.into_iter().chain(WRITTEN) {
        let found = first(output).unwrap_or_else(|| panic!("nothing found for {expected}"));
        let language = found.language.map(|it| format!("{it} ")).unwrap_or_default();
        assert!(format!("{language}{found}").starts_with(expected), "{found:?} is not {expected}");
        assert_eq!(first(&output.replace('\n', "\r\n")), Some(found));
    }
}

#[test]
fn warnings_and_logs_are_no_diagnostics() {
    for output in [
        "warning: unused variable\n --> src/lib.rs:3:9",
        "main.c:2:9: warning: unused variable",
        "=== RUN   TestA\n    a_test.go:6: a log line\n--- PASS: TestA (0.00s)",
        "  ● Console\n\n    console.log\n      hello",
        "    except ValueError:\n        raise KeyError",
    ] {
        assert_eq!(first(output), None, "{output}");
    }
}

#[test]
fn times_addresses_and_temporary_paths_are_ignored() {
    let error = |directory, address, time| {
        first(&format!("{directory}/a.c:4:1: error: bad pointer {address} after {time}")).unwrap()
    };
    let found = error("/tmp/.tmpA1b2", "0x7ffd1234abcd", "0.25s");
    assert_eq!(found.to_string(), "…/a.c:4: bad pointer … after …");
    assert_eq!(found, error("/var/folders/zz/x_y/T/build9", "0x55e0aa001000", "13 ms"));
}

fn verdict_of(command: &str, output: &str, exit: Option<i32>) -> Option<Verdict> {
    verdict(&Step { exit, ..Step::of_tool("Bash", command, output) })
}

#[test]
fn tells_checks_from_other_commands() {
    for check in [
        "cargo +nightly clippy --all-targets",
        "cd web && CI=1 npm run test:unit",
        "timeout 60 uv run python -m pytest -x 2>&1 | tail -5",
        "./gradlew assemble",
        "npx tsc --noEmit",
        "bash -lc 'go vet ./...'",
        "python tests/runtests.py forms",
        "bin/test core",
        "xcodebuild -scheme App",
        r#"{"command": "make", "description": "Build"}"#,
        r#"{"command": ["bash", "-lc", "swift build"]}"#,
        "cat > a.c <<'END'\nint main;\nEND\ngcc a.c",
    ] {
        assert_eq!(verdict_of(check, "", Some(0)), Some(Verdict::Green), "{check}");
        assert_eq!(verdict_of(check, "", Some(2)), Some(Verdict::Red), "{check}");
    }
    for other in [
        "cat tests/test_a.py",
        "git commit -m 'run; cargo test'",
        "cat > notes <<END\ncargo test\nEND",
        "ls # then; make",
        "pip install pytest",
        "npm install jest",
        "test -f build",
        "cargo run",
        "gh pr checks",
        "",
    ] {
        assert_eq!(verdict_of(other, "", Some(1)), None, "{other}");
    }
}

#[test]
fn output_decides_where_the_status_is_missing_or_hidden() {
    for (output, name) in REAL {
        assert_eq!(verdict_of("make", output, None), Some(Verdict::Red), "{name}");
        assert_eq!(verdict_of("make | tail", output, Some(0)), Some(Verdict::Red), "{name}");
        assert_eq!(verdict_of("make", output, Some(0)), Some(Verdict::Green), "{name}");
    }
    for output in ["", "test result: ok. 3 passed; 0 failed", "ValueError: as expected\n4 passed"] {
        assert_eq!(verdict_of("make", output, None), Some(Verdict::Green), "{output}");
    }
    let completed = Step { failed: Some(false), ..Step::of_tool("bash", "make", sample!("gcc")) };
    assert_eq!(verdict(&completed), Some(Verdict::Red));
}

#[test]
fn a_reported_check_is_taken_at_its_word() {
    assert_eq!(verdict(&Step::reported("ios", true, sample!("gcc"))), Some(Verdict::Green));
    assert_eq!(verdict(&Step::reported("ios", false, "")), Some(Verdict::Red));
}

#[test]
fn any_text_can_be_read() {
    let pieces = [
        "'", "\"", "\\", "<<", "E", "\n", " ", "|", "&", ">", "2", "é", "●", "sh", "-c", "#", ":",
        "error: ", "a.rs", "File \"", "\x1b[", "\r", "{", "=", "\t",
    ];
    let mut random = fastrand::Rng::with_seed(5);
    for _ in 0..2000 {
        let text: String = (0..12).map(|_| pieces[random.usize(..pieces.len())]).collect();
        let step = Step { exit: Some(1), ..Step::of_tool("Bash", format!("make; {text}"), &text) };
        assert_eq!((step.kind, verdict(&step)), (StepKind::Shell, Some(Verdict::Red)), "{text:?}");
        assert!(first(&text).is_none_or(|found| !found.message.contains(['\n', '\x1b'])));
    }
}
