use heeler_core::refusal::Code;
use heeler_core::script::Program;
use heeler_script::{named_agents, parse};

use crate::rig::{META, Turn, play, program, run};

#[track_caller]
fn assert_refused(source: &str, expected: &str) {
    let refusal = parse("a.js", source).unwrap_err();
    assert!(refusal.message.contains(expected), "{refusal:?}");
    assert!(refusal.code == Code::BadScript && refusal.hint.is_some());
}

#[test]
fn reads_meta_however_the_file_was_saved() {
    let clean = "// One\n/* two */\nexport const meta = { name: `n`, 'description': 'd', x: -1,
        whenToUse: 'w', phases: [{ title: 'A' }, 'B', {}] }\nreturn 'Date.now()'";
    let workflow = parse("a.js", clean).unwrap();
    assert_eq!(workflow.meta.name, "n");
    assert_eq!(workflow.meta.when_to_use.as_deref(), Some("w"));
    assert_eq!(workflow.meta.phases, ["A"]);
    assert_eq!(parse("a.js", &format!("\u{feff}{}", clean.replace('\n', "\r\n"))), Ok(workflow));
}

#[test]
fn refuses_a_bad_meta() {
    assert_refused("", "a.js:1:1: a script must begin");
    assert_refused("// x\nexport let meta = {}", "a.js:2:1: a script must begin");
    assert_refused(&format!("/* a */ f() /* b */ {META}"), "a.js:1:9: a script must begin");
    assert_refused(&format!("{META}, other = 1"), "declared alone");
    assert_refused("export const meta = { name: 'n' }", "a.js:1:21: `meta.description`");
    assert_refused("export const meta = { __proto__: {} }", "a.js:1:23: `meta` may not");
    for entry in ["a: 'a' + 'b'", "a", "...a", "['a']: 1", "a() {}", "a: [,]", "a: `${1}`"] {
        assert_refused(&format!("export const meta = {{ {entry} }}"), "plain literal");
    }
}

#[test]
fn refuses_a_bad_body_at_its_position() {
    for (body, expected) in [
        ("'é😀'; let a: number", "a.js:2:12: SyntaxError"),
        ("export default 1", "a.js:2:1: SyntaxError"),
        ("with (args) {}", "a.js:2:1: SyntaxError"),
        ("let a; let a", "SyntaxError"),
        ("} }); (function () { {", "unbalanced"),
        ("'é'; Date.now()", "a.js:2:6: Date.now()"),
        (";`${Math.random()}`", "a.js:2:5: Math.random()"),
        ("new Date", "a.js:2:1: new Date()"),
        ("import('fs')", "a.js:2:1: import()"),
        ("await using a = null", "a.js:2:1: `await using`"),
        (&" ".repeat(1 << 19), "at most 524288 bytes"),
    ] {
        assert_refused(&format!("{META}\n{body}"), expected);
    }
}

#[test]
fn refuses_hostile_nesting() {
    for piece in ["(", "[", "{", "!", "a=>", "a=", "`${", "if(a)", "new ", "a+", "a.", "a()."] {
        assert_refused(&format!("{META}\n{}a", piece.repeat(100_000)), "a.js:");
    }
}

#[test]
fn errors_point_into_the_users_own_text() {
    for (body, expected) in [
        ("await 'é😀'; await 1; missing", "test.js:2:22: ReferenceError"),
        ("await 0; throw 'text'", "test.js:2:16: text"),
        ("\nawait agent('fail')", "test.js:3:7: Error: no answer"),
        ("await parallel(0)", "test.js:2:7: TypeError"),
        ("await workflow('\\n  missing')", "child.js:3:3: ReferenceError"),
    ] {
        let pass = run(body);
        assert!(pass.error().starts_with(expected), "{body}: {}", pass.error());
    }
    let workflow = parse("a.js", &format!("{META}; missing")).unwrap();
    let pass = play(Program { workflow, ..program("") }, &[], Turn::Oldest);
    assert!(pass.error().starts_with(&format!("a.js:1:{}: ", META.len() + 3)), "{pass:?}");
}

#[test]
fn lists_agents_that_are_named_outright() {
    let body = "agent('p', { agent: 'codex' }); agent('p', { agent: args }); f(1, { agent: 'x' })";
    assert_eq!(named_agents(&program(body).workflow), [("codex".into(), "test.js:2:21".into())]);
}
