use heeler_core::digest::Digest;
use heeler_core::script::{Output, Program};
use serde_json::json;

use crate::rig::{Turn, play, program, run};

/// The prompts that are paid for again after `from` is replaced with `to`.
fn rerun(body: &str, from: &str, to: &str) -> Vec<String> {
    let first = play(program(body), &[], Turn::Newest);
    let mut paid = play(program(&body.replace(from, to)), &first.journal, Turn::Oldest).paid;
    paid.sort();
    paid
}

#[test]
fn an_edit_and_a_new_request_in_a_fan_out_rerun_exactly_two() {
    let body = "const prompts = Array.from({ length: 100 }, (_, n) => `edit ${n}`); /**/
        await parallel(prompts.map((prompt) => () => agent(prompt)))";
    let change = "prompts[50] = 'edit anew'; prompts.unshift('first')";
    assert_eq!(rerun(body, "/**/", change), ["edit anew", "first"]);
}

#[test]
fn a_new_edit_reruns_what_follows_it_but_no_sibling() {
    let body = "await pipeline(['A', 'B'], (it) => parallel([() => agent(`edit ${it}`)]),
        (_, it, n) => agent(`test ${n}`)); await agent('sum up')";
    assert_eq!(rerun(body, "'A'", "'C'"), ["edit C", "sum up", "test 0"]);
    assert_eq!(rerun(&body.replace("edit", "read"), "'A'", "'C'"), ["read C"]);
}

#[test]
fn a_writer_that_outlives_its_task_counts_for_the_scope_around_it() {
    let body = "let late; await parallel([() => { late = agent('edit A') }]); await late
        await agent('test')";
    assert_eq!(rerun(body, "edit A", "edit B"), ["edit B", "test"]);
}

#[test]
fn only_options_that_can_change_the_answer_count() {
    let body = "await agent('p', { /**/ })";
    assert!(rerun(body, "/**/", "label: 'l', phase: 'p', stallMs: 1, timeoutMs: 1").is_empty());
    for option in "model:'m' effort:'low' isolation:'worktree' agentType:'t' agent:'a' \
        schema:{type:'object'}"
        .split(' ')
    {
        assert_eq!(rerun(body, "/**/", option), ["p"]);
    }
}

#[test]
fn editing_an_agent_file_reruns_its_requests() {
    let with_file = |text: &str| Program {
        agent_types: [("t".into(), Digest::of_bytes(text))].into(),
        ..program("await agent('typed', { agentType: 't' }); await agent('plain')")
    };
    let first = play(with_file("old"), &[], Turn::Oldest);
    assert_eq!(play(with_file("new"), &first.journal, Turn::Oldest).paid, ["typed"]);
}

#[test]
fn equal_calls_are_told_apart() {
    assert_eq!(rerun("for (let n = 0; n < 2; n++) await agent('p')", "2", "3"), ["p"]);
}

#[test]
fn races_and_budget_reads_replay_exactly() {
    let body = "const seen = []
        await parallel([...'abc'].map((it) => async () => {
          seen.push(await Promise.race([agent(it + 1), agent(it + 2)]), budget.remaining())
          await agent(`edit ${seen}`) }))
        return seen";
    let live = play(program(body), &[], Turn::Newest);
    assert_eq!(live.result(), json!(["c2", 90, "b2", 60, "a2", 30]));
    let shuffled = Vec::from_iter(live.journal.iter().rev().cloned());
    let replayed = play(program(body), &shuffled, Turn::Oldest);
    let [live, replayed] = [live, replayed].map(|pass| {
        Vec::from_iter(pass.outputs.into_iter().filter(|it| !matches!(it, Output::Items(_))))
    });
    assert_eq!(live, replayed);
}

#[test]
fn scope_follows_the_script_through_every_kind_of_wait() {
    let pass = run("const shared = agent('root'), broken = agent('fail'); broken.catch(() => {})
        async function* twice() { yield await shared; yield shared }
        const group = parallel([0, 1, 2].map((n) => async () => {
          await shared; agent(n)
          await shared.then(() => agent(n)).finally(() => agent(n))
          try { await broken } catch { agent(n) }
          for await (const _ of twice()) agent(n)
          for await (const _ of [shared]) agent(n)
          await new Promise((done) => setTimeout(() => done(agent(n)), 10))
          await workflow('await 0; await agent(args)', n)
        }))
        await shared; await agent('root'); await group; await agent('root')");
    assert_eq!(pass.requests().count(), 4 + 3 * 9);
    for call in pass.requests() {
        assert_eq!(call.scope.map(|scope| scope.item), call.prompt.parse().ok());
    }
}

#[test]
fn following_scope_changes_no_order_of_jobs() {
    let pass = run("const order = [], note = (it) => () => order.push(it)
        const chain = Promise.resolve().then(note(1)).then(note(3)).then(note(5))
        await 0; note(2)(); await(0, Promise.resolve()); note(4)(); await chain; return order");
    assert_eq!(pass.result(), json!([1, 2, 3, 4, 5]));
}
