//! Deciding by command, and what goes with it: rules, tokens, trust and the audit log.

use serde_json::json;

use crate::harness::{Home, id_of};

#[test]
fn a_pipe_shows_the_ask_and_a_command_that_decides_it_once() {
    let home = Home::new();
    home.script("return await agent('RUN touch made && echo ran')");
    let run = home.spawn("run test.js");
    let ask = home.next_ask();
    let approve = format!("approve {} --binding {}", id_of(&ask), ask["binding"].as_str().unwrap());
    run.await_text(&format!("heeler {approve}"));
    home.heeler("asks").prints("touch made && echo ran").prints(&approve);

    home.heeler(&format!("approve {} --binding 00", id_of(&ask))).exits(1);
    assert!(!home.path("made").exists());
    home.heeler(&approve).exits(0);
    run.wait().exits(0).prints("ran");
    assert_ne!(home.heeler(&approve).code, Some(0));
    home.heeler("audit").exits(0).prints(&id_of(&ask)).prints("(refused)");
}

#[test]
fn a_denial_shows_in_every_summary() {
    let home = Home::new();
    home.script("return await agent('RUN touch made')");
    let id = home.begin("run test.js --detach");
    home.heeler(&format!("deny {} 'not today'", id_of(&home.next_ask()))).exits(0);
    home.heeler(&format!("wait {id}")).exits(0).says("⚠ test finished").says("denied 1");
    home.heeler(&format!("show {id}")).prints("denied 1");
    home.heeler("runs").prints("1 denied");
    assert!(!home.path("made").exists());
}

#[test]
fn the_like_is_allowed_until_its_rule_is_revoked() {
    let home = Home::new();
    let id = home.begin("start 'ASK make one ;; ASK make two'");
    home.heeler(&format!("approve {} --like 'make *'", id_of(&home.next_ask()))).exits(0);
    home.await_field(&id, "group", "idle");
    home.heeler("rules").prints("make *");
    home.heeler(&format!("rules revoke {}", id_of(&home.json("rules list")[0]))).exits(0);
    home.heeler(&format!("send {id} 'ASK make three'")).exits(0);
    assert!(home.next_ask()["detail"].as_str().unwrap().contains("make three"));
}

#[test]
fn a_token_is_shown_once() {
    let home = Home::new();
    let new = home.json("token create --scope observe --name board");
    let listed = home.heeler("token list").exits(0).prints("observe").prints("board");
    assert!(!listed.stdout.contains(new["token"].as_str().unwrap()));
    home.heeler(&format!("token revoke {}", id_of(&new))).exits(0);
    assert_eq!(home.json("token list"), json!([]));
}

#[test]
fn trust_names_the_real_directory() {
    let home = Home::new();
    home.write("shop/README", "");
    assert_eq!(home.json("trust ./shop"), json!(home.path("shop")));
    home.heeler("trust shop --revoke").exits(0).says("No longer trusted");
    home.heeler("trust nosuch").exits(2);
}

#[test]
fn a_choice_is_answered_by_its_number() {
    let home = Home::new();
    home.script("return await ask('Which?', { choices: ['red', 'green'] })");
    let run = home.spawn("run test.js");
    run.await_text("2. green");
    let id = id_of(&home.next_ask());
    home.heeler(&format!("answer {id} 3")).exits(2);
    home.heeler(&format!("answer {id} 2")).exits(0);
    assert_eq!(run.wait().exits(0).stdout, "green\n");
}

#[test]
fn yes_and_no_are_answers_to_a_gate() {
    let home = Home::new();
    home.script("return [await ask('First?'), await ask('Second?')]");
    let run = home.spawn("run test.js --json");
    for text in ["Yes", "no"] {
        let ask = id_of(&home.next_ask());
        home.heeler(&format!("answer {ask} maybe")).exits(2).says("yes or no");
        home.heeler(&format!("answer {ask} {text}")).exits(0);
    }
    assert_eq!(run.wait().json()["result"], json!([true, false]));
}
