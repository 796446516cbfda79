//! Resume is replay: only what changed or failed is paid for again.

use serde_json::json;

use crate::harness::{Home, id_of};

fn fan_out(before: &str, edited: u32) -> String {
    format!(
        "{before}
         const task = (n) => () => agent(`task ${{n}}${{n === {edited} ? ', edited' : ''}}`)
         return (await parallel([...Array(100).keys()].map(task))).length"
    )
}

#[test]
fn an_edit_and_a_new_first_request_in_a_fan_out_run_exactly_two() {
    let home = Home::new();
    home.script(&fan_out("", 100));
    let id = id_of(&home.json("run test.js --agent rehearsal"));
    home.script(&fan_out("await agent('new')", 40));

    let counts = &home.json(&format!("resume {id} --script test.js"))["counts"];
    assert_eq!((&counts["total"], &counts["replayed"]), (&json!(101), &json!(99)));
    let requests = &home.json(&format!("show {id}"))["requests"];
    assert_eq!(
        (&requests[0]["prompt"], &requests[41]["prompt"]),
        (&json!("new"), &json!("task 40, edited"))
    );
}

#[test]
fn a_new_edit_reruns_the_test_after_it_and_only_in_its_item() {
    let home = Home::new();
    let script = |second: &str| {
        home.script(&format!(
            "return pipeline(['EDIT a one', '{second}'], (edit) => agent(edit), (_, edit, n) => agent(`SHELL cat ${{'ab'[n]}}`))"
        ));
    };
    script("SHELL printf two >b");
    let id = id_of(&home.json("run test.js"));
    script("SHELL printf three >b");

    assert_eq!(
        home.json(&format!("resume {id} --script test.js"))["result"],
        json!(["one", "three"])
    );
    assert_eq!(["EDIT a", "cat a", "cat b"].map(|text| home.times_asked(text)), [1, 1, 2]);
}

#[test]
fn only_the_failed_request_of_a_finished_run_is_tried_again() {
    let home = Home::new();
    home.script("return [await agent('ONCE x REFUSE no ;; ANSWER a'), await agent('ANSWER b')]");
    let id = id_of(&home.heeler("run test.js --json").exits(3).json());
    assert_eq!(home.json(&format!("resume {id}"))["result"], json!(["a", "b"]));
    assert_eq!(home.times_asked("ANSWER b"), 1);
}

#[test]
fn a_script_that_threw_goes_on_once_it_is_mended() {
    let home = Home::new();
    home.script("const said = await agent('ANSWER a'); return sadi");
    let id = id_of(&home.heeler("run test.js --json").exits(1).json());
    home.script("const said = await agent('ANSWER a'); return said");
    assert_eq!(home.json(&format!("resume {id} --script test.js"))["result"], "a");
    assert_eq!(home.prompts().len(), 1);
}

#[test]
fn a_race_and_a_budget_reading_replay_exactly() {
    let home = Home::new();
    home.script(
        "const slow = agent('UNTIL go ;; TOKENS 500 ;; ANSWER slow')
         const first = await Promise.race([slow, agent('TOKENS 7 ;; ANSWER quick')])
         const read = budget.remaining()
         await agent('SHELL touch go')
         return [first, read, await slow]",
    );
    let run = home.json("run test.js --max-tokens 100000");
    assert_eq!(run["result"], json!(["quick", 99_993, "slow"]));
    assert_eq!(
        home.json(&format!("resume {} --max-tokens 200000", id_of(&run)))["result"],
        run["result"]
    );
    assert_eq!(home.prompts().len(), 3);
}

#[test]
fn reaching_max_agents_pauses() {
    let home = Home::new();
    home.script("return (await parallel([1, 2, 3, 4, 5].map((n) => () => agent(`${n}`)))).length");
    let run = home
        .heeler("run test.js --agent rehearsal --max-agents 3 --json")
        .exits(4)
        .says("--max-agents")
        .json();
    assert_eq!(run["counts"]["answered"], 3);
    assert_eq!(home.json(&format!("resume {} --max-agents 5", id_of(&run)))["result"], 5);
}

#[test]
fn a_nested_workflow_is_found_by_name_and_read_again_only_with_an_edit() {
    let home = Home::new();
    let child = |result: &str| {
        let meta = "export const meta = { name: 'child', description: 'A child' }";
        home.write(".claude/workflows/any.js", &format!("{meta}\nreturn args + '{result}'"));
    };
    child("old");
    home.script("return workflow('child', 'the ')");
    let id = id_of(&home.json("run test.js"));
    child("new");
    assert_eq!(home.json(&format!("resume {id}"))["result"], "the old");
    assert_eq!(home.json(&format!("resume {id} --script test.js"))["result"], "the new");
}
