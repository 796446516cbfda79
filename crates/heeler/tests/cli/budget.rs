//! Spending no more than allowed.

use serde_json::json;

use crate::harness::{Home, id_of};

fn many(count: u32, steps: &str) -> String {
    format!(
        "return (await parallel([...Array({count}).keys()].map((n) => () => agent(`{steps} ;; ANSWER ${{n}}`)))).length"
    )
}

#[test]
fn requests_of_one_dollar_eight_at_a_time_stop_at_a_cap_of_twenty() {
    let home = Home::new();
    home.script(&many(24, "COST 1"));
    let run = home
        .heeler("run test.js --concurrency 8 --max-cost 20 --json")
        .exits(4)
        .says("--max-cost")
        .json();
    assert_eq!((&run["usage"]["cost_usd"], home.prompts().len()), (&json!(20.0), 20));

    home.kill_daemon();
    let id = id_of(&run);
    home.heeler(&format!("resume {id}")).exits(4);
    let run = home.json(&format!("resume {id} --max-cost 24"));
    assert_eq!((&run["result"], &run["usage"]["cost_usd"]), (&json!(24), &json!(24.0)));
}

#[test]
fn streamed_cost_at_the_cap_interrupts_the_turn_and_keeps_its_conversation() {
    let home = Home::new();
    home.script("return agent('ONCE x COST 5 ;; UNTIL go ;; ANSWER done')");
    let id = id_of(&home.heeler("run test.js --max-cost 2 --json").exits(4).json());
    home.write("go", "");
    home.heeler(&format!("resume {id} --max-cost 9"))
        .exits(0)
        .says("resumes its conversation")
        .prints("done");
    assert_eq!(home.json(&format!("show {id}"))["usage"]["cost_usd"], 5.0);
}

#[test]
fn failed_attempts_and_corrections_count() {
    let home = Home::new();
    home.configure("[retry]\nbackoff = '1ms'");
    home.script(
        "const schema = { type: 'object', properties: {} }
         return agent('COST 1 ;; ONCE x FAIL busy ;; ANSWER prose ;; END ;; COST 1 ;; ANSWER {}', { schema })",
    );
    let run = home.json("run test.js");
    assert_eq!((&run["usage"]["cost_usd"], &run["counts"]["recovered"]), (&json!(3.0), &json!(1)));
}

#[test]
fn a_cost_that_is_not_reported_is_null_or_an_estimate() {
    let home = Home::new();
    home.script("return agent('TOKENS 1000', { model: args })");
    home.configure("[prices]\nhomely = { input = 1, output = 2000 }");
    assert_eq!(
        home.json("run test.js")["usage"],
        json!({"tokens": 1000, "cost_usd": null, "estimated": false})
    );
    let priced = home.json(r#"run test.js --args '"homely-1"'"#);
    assert_eq!(priced["usage"], json!({"tokens": 1000, "cost_usd": 2.0, "estimated": true}));
}

#[test]
fn a_cap_that_cannot_be_measured_pauses_the_run() {
    let home = Home::new();
    home.script("await agent('one'); return agent('two')");
    let run =
        home.heeler("run test.js --max-cost 5 --json").exits(4).says("cannot be measured").json();
    assert_eq!(home.prompts().len(), 1);
    home.heeler(&format!("resume {}", id_of(&run))).exits(0);
}

#[test]
fn the_days_cap_holds_across_runs_and_restarts() {
    let home = Home::new();
    home.configure("[budget.daily]\ntokens = 100");
    home.script("return agent('TOKENS 100')");
    home.heeler("run test.js").exits(0);
    home.kill_daemon();
    home.heeler("run test.js").exits(4).says("daily cap of 100 tokens");
    home.heeler("start hello").exits(1).says("daily cap");
    assert_eq!(home.prompts().len(), 1);
}

#[test]
fn a_time_cap_pauses_the_run() {
    let home = Home::new();
    home.script("await sleep(3600_000)");
    home.heeler("run test.js --max-time 1s").exits(4).says("--max-time");
}

#[test]
fn the_machines_slots_are_shared_fairly_and_an_ask_frees_one() {
    let home = Home::new();
    home.configure("[limits]\nmachine_concurrency = 2");
    home.script("return parallel([0, 1, 2, 3].map((n) => () => agent(`${args} ${n}\\n${n ? 'UNTIL never' : `UNTIL ${args} ;; ASK make`}`)))");
    home.begin(r#"run test.js --detach --args '"early"'"#);
    home.await_prompts(2);
    let late = home.begin(r#"run test.js --detach --args '"late"'"#);
    home.await_field(&late, "state", "waiting");
    home.write("early", "");
    home.await_prompts(3);
    assert_eq!((home.times_asked("late 0"), home.prompts().len()), (1, 3));
}
