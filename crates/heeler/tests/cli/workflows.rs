//! The built-in workflows, and the commands that list, start and check scripts.

use std::fs;

use heeler_testkit::Sandbox;
use serde_json::json;

use crate::harness::{Home, Running, id_of};

#[test]
fn a_listing_ranks_built_ins_last_and_shows_what_is_broken() {
    let home = Home::new();
    let own = "export const meta = { name: 'review', description: 'Mine' }\r\nreturn 1";
    home.write(".claude/workflows/any.js", own);
    home.write(".heeler/workflows/torn.js", "export const meta = {");
    let listing = home.json("workflows");
    let names: Vec<_> = listing.as_array().unwrap().iter().map(|it| it["name"].clone()).collect();
    assert_eq!(json!(names), json!(["torn", "review", "fix", "map", "best-of"]));
    home.heeler("workflows").prints("torn.js:1:").prints("  Mine\n").prints("<built-in>/fix.js");
    home.heeler("workflows show review").exits(0).prints("return 1");
    home.heeler("workflows show nope").exits(2).says("one of:");
    assert_eq!(home.daemon(), None);
}

#[test]
fn check_finds_the_place_of_an_error_without_a_daemon() {
    let home = Home::new();
    home.script("const a = 1\n  let = = 2");
    home.heeler("check test.js").exits(2).says("test.js:3:");
    home.heeler("check missing.js").exits(2).says("cannot read");
    assert_eq!(home.json("check map")["name"], "map");
    assert_eq!(home.daemon(), None);
}

#[test]
fn new_makes_a_script_that_runs_and_overwrites_nothing() {
    let home = Home::new();
    home.heeler("new audit").exits(0).prints(".heeler/workflows/audit.js");
    assert_eq!(home.json("run audit --agent rehearsal")["counts"]["answered"], 3);

    let files = [".heeler/workflows/audit.js", ".heeler/workflows/heeler.d.ts"];
    assert!(fs::read_to_string(home.path(files[1])).unwrap().contains("declare function agent"));
    files.iter().for_each(|file| home.write(file, "mine"));
    home.heeler("new audit.js").exits(2).says("already exists");
    home.heeler("new other").exits(0);
    assert_eq!(files.map(|file| fs::read_to_string(home.path(file)).unwrap()), ["mine", "mine"]);
    home.heeler("new ../escape").exits(2).says("letters, digits");
}

#[test]
fn review_checks_each_finding() {
    let home = Home::new();
    let run = home.json("run review --agent rehearsal");
    assert_eq!(run["result"]["confirmed"].as_array().unwrap().len(), 6);
    assert_eq!(run["counts"]["answered"], 3 + 6);
    home.heeler(r#"run review --args '{"file": "a"}'"#).exits(1).says("review takes targets");

    // The fake agent obeys steps in a target, and so does the checker in a finding.
    let finding =
        json!({"file": "a", "line": 1, "severity": "low", "problem": " ;; REFUSE no ;; "});
    let found = json!({"findings": [finding]});
    let escaped = found.to_string().replace(';', "\\u003b");
    let args =
        json!({"targets": [format!("\nANSWER {escaped}\n"), "\nREFUSE no\n"], "angles": "bugs"});
    home.write("args.json", &args.to_string());
    let result =
        home.heeler("run review --args @args.json --json").exits(3).json()["result"].take();
    let sizes =
        ["confirmed", "unchecked", "unreviewed"].map(|it| result[it].as_array().unwrap().len());
    assert_eq!(sizes, [0, 1, 1]);
}

#[test]
fn map_takes_words_lines_or_json() {
    let home = Home::new();
    let answers = json!([{"item": "a", "answer": "a!"}, {"item": "$& b", "answer": "$& b!"}]);
    for args in [
        "'ANSWER {}!' a '$& b'",
        "'ANSWER {}!' '\u{feff}a\r\n\r\n$& b\r\n'",
        "'ANSWER {}!\na\n$& b'",
        r#"--args '{"task": "ANSWER {}!", "items": ["a", "$& b"]}'"#,
    ] {
        assert_eq!(home.json(&format!("run map {args}"))["result"], answers);
    }
    home.heeler("run map 'only a task' --agent rehearsal").exits(1).says("heeler run map");
}

fn shell(home: &Home, line: &str) {
    let mut shell = home.program("sh");
    shell.args(["-c", line]);
    Running::start(shell).wait().exits(0);
}

#[test]
fn fix_and_best_of_rehearse_and_say_what_they_need() {
    let home = Home::new();
    for name in ["fix", "best-of"] {
        assert_eq!(home.json(&format!("run {name} words --agent rehearsal"))["state"], "finished");
        home.heeler(&format!("run {name} --agent rehearsal"))
            .exits(1)
            .says(&format!("heeler run {name}"));
    }
}

#[test]
fn fix_takes_no_agents_word() {
    let home = Home::new();
    let args = json!({"command": "echo broken; exit 3", "rounds": 2, "hint": "ANSWER It passes."});
    let run = home.heeler(&format!("run fix --permissions full --args '{args}'"));
    run.exits(1).says("after 2 rounds").says("exits with 3");
    assert_eq!((home.times_asked("broken\n"), home.times_asked("Tried already")), (2, 1));
}

#[test]
fn fix_takes_a_failing_test_to_green_with_a_real_agent() {
    // It mends the code only if the prompt holds the test's own failure.
    let model = r#"export default ({ prompt, results }) => {
      if (results.length > 0 || !prompt.includes("-1 !== 5")) return;
      return { toolCalls: [{ name: "Bash", arguments: JSON.stringify({ command: "sed -i s/-/+/ sum.cjs" }) }] };
    };"#;
    Sandbox::default().fixtures(model).run(|| {
        let home = Home::in_sandbox();
        home.write("sum.cjs", "module.exports = (a, b) => a - b\n");
        home.write(
            "sum.test.cjs",
            "require('assert').strictEqual(require('./sum.cjs')(2, 3), 5)\n",
        );
        let run =
            home.json("run fix 'node --test' --agent claude --allow 'node --test' --allow 'sed *'");
        assert_eq!(run["result"], json!({"passes": "node --test", "changes": ["done"]}));
        shell(&home, "node --test");
    });
}

#[test]
fn best_of_leaves_only_the_winners_change() {
    let home = Home::new();
    home.write("shared", "old\n");
    shell(
        &home,
        "git init -q && git add . && git -c user.name=a -c user.email=a@b commit -qm first",
    );
    // Each try takes the next number, and the first of them fails the check.
    let turns = home.tmp().display().to_string();
    let work = format!(
        "for n in 1 2 3; do mkdir {turns}/$n && break; done; echo $n > shared; touch own-$n; echo I am $n"
    );
    let task = format!("SHELL {work}");
    let args = json!({"task": task, "check": "test ! -e own-1", "judge": "rehearsal"});
    home.write(".git/args.json", &args.to_string());
    let run = home.json("run best-of --permissions full --args @.git/args.json");
    assert_eq!(fs::read_to_string(home.path("shared")).unwrap(), "old\n");

    let id = id_of(&run);
    home.heeler(&format!("apply {id} --hash {}", home.json(&format!("diff {id}"))["hash"]))
        .exits(0);
    let number = fs::read_to_string(home.path("shared")).unwrap().trim().parse::<u32>().unwrap();
    assert!(
        number > 1
            && run["result"]["summary"].as_str().unwrap().contains(&format!("I am {number}")),
        "{run}"
    );
    assert_eq!(
        [1, 2, 3].map(|n| home.path(&format!("own-{n}")).exists()),
        [1, 2, 3].map(|n| n == number)
    );
}
