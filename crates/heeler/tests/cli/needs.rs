//! What needs a person, through the API.

use serde_json::{Value, json};

use crate::harness::{Device, Home, eventually, id_of};

fn column(list: &Value, field: &str) -> Value {
    list.as_array().unwrap().iter().map(|it| it[field].clone()).collect()
}

#[tokio::test]
async fn the_longest_blocking_comes_first_with_the_actions_that_fit() {
    let home = Home::new();
    home.script("await agent('COST 2'); await agent('more')");
    home.heeler("run test.js --max-cost 1").exits(4);
    home.heeler("run test.js --max-agents 1").exits(4);
    // What is paused is found in the store, and not only in memory.
    home.heeler("daemon stop").exits(0);
    home.script("throw new Error('no such shop')");
    home.heeler("run test.js").exits(1);
    home.begin("start 'ASK make'");
    let ask = home.next_ask();

    let device = Device::let_in(&home, "open").await;
    let list = device.json("need.list", json!({})).await["needs"].take();
    assert_eq!(column(&list, "category"), json!(["budget", "budget", "failed", "ask"]));
    assert_eq!(list[0]["actions"][0]["raise_cap"]["caps"]["cost"], 4.0);
    assert_eq!(list[1]["actions"][0]["raise_cap"]["max_agents"], 2);
    assert!(list[2]["evidence"].as_str().unwrap().contains("no such shop"));
    assert_eq!((&list[3]["ask"], &list[3]["actions"]), (&ask, &json!(["approve", "deny"])));
}

#[tokio::test]
async fn what_a_person_has_dealt_with_is_only_news() {
    let home = Home::new();
    home.script("throw new Error('at first')");
    home.heeler("run test.js").exits(1);
    home.script("await agent('UNTIL never')");
    let paused = home.json(&format!("pause {}", home.begin("run test.js --detach")));

    let device = Device::let_in(&home, "open").await;
    let view = device.json("need.list", json!({})).await;
    assert_eq!(view["needs"], json!([]));
    assert_eq!(column(&view["meanwhile"], "tone"), json!(["warning", "error"]));
    let news =
        device.json("need.list", json!({ "since": paused["rested_at"] })).await["meanwhile"].take();
    assert_eq!(column(&news, "subject"), json!([{ "kind": "run", "id": id_of(&paused) }]));
}

#[tokio::test]
async fn a_loop_needs_a_person_until_its_session_is_stopped() {
    let home = Home::new();
    home.write("test.sh", "echo 'src/db.c:71:5: error: no member named id'; exit 1");
    let session = home.begin(&format!("start '{}UNTIL never'", "SHELL sh test.sh ;; ".repeat(3)));
    eventually("the loop is told", || home.json("inbox").to_string().contains("looping"));

    let device = Device::let_in(&home, "open").await;
    let need = device.json("need.list", json!({})).await["needs"][0].take();
    assert_eq!((&need["category"], &need["session"]), (&json!("looping"), &json!(session)));
    assert_eq!(need["actions"], json!(["nudge", "stop"]));
    home.heeler(&format!("stop {session}")).exits(0);
    assert_eq!(device.json("need.list", json!({})).await["needs"], json!([]));
}
