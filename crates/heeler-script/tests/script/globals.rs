use heeler_core::agent::Effort;
use heeler_core::ask::Form;
use heeler_core::json::Json;
use heeler_core::script::{AgentCall, Call, Gate, Items, Output, Program, Scope};
use heeler_core::time::Millis;
use serde_json::json;

use crate::rig::{Turn, play, program, run};

#[test]
fn agent_passes_on_every_option() {
    let pass = run("phase('Plan')
        await agent(7, { effort: 'most', isolation: true, model: undefined, other: 1 })
        await parallel([() => 0, () => agent('p', { label: 'l', phase: 'P', model: 'm', agent: 'a',
          schema: { type: 'object' }, effort: 'max', isolation: 'worktree', agentType: 't',
          stallMs: 1.5, timeoutMs: 9 })])");
    let plain = AgentCall { prompt: "7".into(), phase: Some("Plan".into()), ..Default::default() };
    let full = AgentCall {
        exec: None,
        heads: Vec::new(),
        prompt: "p".into(),
        label: Some("l".into()),
        phase: Some("P".into()),
        schema: Some(Json::of(&json!({"type": "object"}))),
        model: Some("m".into()),
        effort: Some(Effort::Max),
        worktree: true,
        agent_type: Some("t".into()),
        agent: Some("a".into()),
        stall: Some(Millis(2)),
        timeout: Some(Millis(9)),
        scope: Some(Scope { group: 0, item: 1, stage: 0 }),
    };
    assert_eq!(Vec::from_iter(pass.requests()), [&plain, &full]);
    assert_eq!(pass.result(), json!(null));
}

#[test]
fn entries_may_share_a_call_or_be_calls_themselves() {
    let pass = run("const shared = agent('a'); const failing = agent('fail')
        return [await parallel([() => failing, () => failing, () => shared, () => shared]),
          await pipeline([agent('b'), agent('fail'), 'c'], (x) => agent(x), (x) => x + 1)]");
    assert_eq!(pass.result(), json!([[null, null, "a", "a"], ["b1", null, "c1"]]));
}

#[test]
fn misuse_rejects_and_makes_no_call() {
    for (call, why) in [
        ("agent('x', { schema: { type: 'array' } })", "root of the schema"),
        ("agent('x', { model: 3 })", "must be a string"),
        ("agent('x', { isolation: 'remote' })", "not available"),
        ("agent('x'.repeat(9e6))", "the prompt has"),
        ("parallel([1])", "takes functions"),
        ("parallel(Array(4097).fill(() => 1))", "at most 4096"),
        ("pipeline('ab')", "takes an array"),
        ("pipeline([1], 2)", "must be functions"),
        ("workflow(3)", "scriptPath"),
        ("ask()", "needs a question"),
        ("ask('?', { choices: [] })", "one or more"),
        ("sleep('1s')", "milliseconds"),
        ("exec(['ls'])", "needs a shell command"),
    ] {
        let pass = run(&format!("return {call}.catch((error) => error.message)"));
        assert!(pass.result().as_str().unwrap().contains(why), "{pass:?}");
        assert_eq!(pass.calls().count(), 0);
    }
}

#[test]
fn dropped_items_are_reported_and_progress_is_tracked() {
    let pass = run("return pipeline(['a', 'fail', 'b', null],
(x) => agent(x), (x) => x === 'b' ? null : parallel([() => agent(x + 2)]))");
    assert_eq!(pass.result(), json!([["a2"], null, null, null]));
    let (mut dropped, mut progress) = (Vec::new(), Vec::new());
    for output in &pass.outputs {
        match output {
            Output::Dropped(text) => dropped.push(text.as_str()),
            Output::Items(Items { total: 4, done, failed, stage }) => {
                progress.push((*done, *failed, *stage));
            }
            _ => {}
        }
    }
    let threw = "pipeline[1], stage 1: test.js:3:14: Error: no answer";
    assert_eq!(dropped, ["pipeline[3]: the item is null", threw, "pipeline[2]: stage 2 gave null"]);
    let (first, second) = (Some((1, 2)), Some((2, 2)));
    assert_eq!(progress, [(1, 1, first), (2, 2, first), (3, 3, second), (4, 3, None)]);
}

#[test]
fn a_called_workflow_has_its_own_args_and_phase() {
    let pass = run("phase('Outer')
        const child = `phase('Inner'); log(args)
          return [await agent(args, { phase: 'x' }), await workflow('').catch(() => 'refused')]`
        return [await workflow(child, 'hello'), await agent('after')]");
    assert_eq!(pass.result(), json!([["hello", "refused"], "after"]));
    let phases = Vec::from_iter(pass.requests().map(|call| call.phase.as_deref().unwrap()));
    assert_eq!(phases, ["test", "Outer"]);
    assert!(pass.outputs.contains(&Output::Log("[test] hello".into())));
    assert!(!pass.outputs.contains(&Output::Phase("Inner".into())));
}

#[test]
fn ask_takes_each_form() {
    let pass = run("await ask('Go?', { detail: 'why', timeoutMs: 5 })
        await ask('Go?', { choices: ['a'] }); await ask('Go?', { text: true })");
    let gate = |form| Gate { question: "Go?".into(), detail: String::new(), form, timeout: None };
    let approval = Gate { detail: "why".into(), timeout: Some(Millis(5)), ..gate(Form::Approval) };
    let gates = [approval, gate(Form::Choice(vec!["a".into()])), gate(Form::Text(vec![]))];
    assert_eq!(Vec::from_iter(pass.calls().cloned()), gates.map(Call::Ask));
}

#[test]
fn a_cleared_timer_never_fires() {
    let pass = run("const fired = []
        clearTimeout(setTimeout(() => fired.push('cleared'), 10))
        setTimeout(() => { fired.push('kept'); throw 1 }, 10)
        await sleep(20); return fired");
    assert_eq!(pass.result(), json!(["kept"]));
}

#[test]
fn args_arrive_unchanged() {
    let body = "return [typeof args, args]";
    assert_eq!(run(body).result(), json!(["undefined", null]));
    let given = Program { args: Some(Json::of("{}")), ..program(body) };
    assert_eq!(play(given, &[], Turn::Oldest).result(), json!(["string", "{}"]));
}

#[test]
fn a_script_may_shadow_any_global() {
    let pass =
        run("const agent = 1, args = 2, meta = 3, host = 4; let sleep = 5; function ask() {}
        const Promise = 6; await 0; return agent + args + meta + host + sleep + Promise");
    assert_eq!(pass.result(), json!(21));
}

#[test]
fn lone_surrogates_are_made_well_formed() {
    let pass = run(r"const half = '😀'[0]; log(half); phase(half)
        return { [half]: [await agent(half, { label: half }), half, '\\ud83d'] }");
    assert_eq!(pass.result(), json!({"\u{fffd}": ["\u{fffd}", "\u{fffd}", "\\ud83d"]}));
}

#[test]
fn there_is_no_clock_randomness_or_code_from_text() {
    let pass = run("const [D, M] = [Date, Math]
        const tries = [() => D.now(), () => new D(), () => D(), () => M.random(), () => eval('1'),
          () => new (new D(0).constructor)(), () => Function(''), () => (async () => {}).constructor(''),
          () => performance, () => WeakRef, () => process, () => fetch, () => require, () => scope]
        return [tries.filter((it) => { try { it(); return true } catch {} }).map(String), +new D(5)]");
    assert_eq!(pass.result(), json!([[], 5]));
}

#[test]
fn sorts_and_shows_numbers_as_en_us_does() {
    let pass = run("return [[...'bAaBéz_9-'].sort((a, b) => a.localeCompare(b)).join(''),
        'a10'.localeCompare('a9', 'en', { numeric: true }), (-1234567.5).toLocaleString()]");
    assert_eq!(pass.result(), json!(["_-9aAbBéz", 1, "-1,234,567.5"]));
}
