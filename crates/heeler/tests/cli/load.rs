//! What clients and long histories cost the daemon, as Linux tells it.

use std::fs::{self, File};
use std::os::unix::fs::FileExt;

use serde_json::json;

use crate::harness::{Device, Home, eventually};
use crate::websocket::Client;

#[tokio::test]
async fn the_end_of_a_huge_transcript_is_shown_without_reading_the_rest() {
    const HISTORY: u64 = 512 << 20;
    let home = Home::new();
    let id = home.begin("start 'ANSWER first'");
    home.await_field(&id, "group", "idle");
    let lines = "more\n".repeat(1000);
    home.heeler(&format!("send {id} '{lines}'")).exits(0);
    home.await_field(&id, "group", "idle");
    home.heeler(&format!("send {id} 'ANSWER the end'")).exits(0);
    home.await_field(&id, "last_message", "the end");
    home.heeler("daemon stop").exits(0);
    let path = home.files().transcripts().join(format!("{id}.jsonl"));
    let end = fs::read(&path).unwrap();
    File::create(&path).unwrap().write_all_at(&[b"\n", &*end].concat(), HISTORY).unwrap();

    home.heeler(&format!("logs {id} --lines 5")).exits(0).prints("the end");
    let attached = Client::with_scope(&home, "observe").call("bg-attach", json!({ "bgId": id }));
    assert!(attached["log"].as_str().unwrap().contains("the end"));
    let page = Device::let_in(&home, "open").await.get(&format!("/sessions/{id}")).await;
    assert!(page.text().await.unwrap().contains("the end"));

    let io = fs::read_to_string(format!("/proc/{}/io", home.daemon().unwrap())).unwrap();
    let read = io.lines().find_map(|line| line.strip_prefix("rchar: ")).unwrap();
    assert!(read.parse::<u64>().unwrap() < HISTORY / 10, "{read} bytes are read");
}

#[tokio::test]
async fn a_client_that_reconnects_again_and_again_leaves_nothing_open() {
    const ROUNDS: usize = 40;
    let home = Home::new();
    let id = home.begin("start hello");
    home.await_field(&id, "group", "idle");
    let page = Device::let_in(&home, "open").await.with("accept", Some("text/event-stream"));
    let descriptors = format!("/proc/{}/fd", home.daemon().unwrap());
    let open = || fs::read_dir(&descriptors).unwrap().count();
    let before = open();
    for _ in 0..ROUNDS {
        Client::with_scope(&home, "observe").call("bg-attach", json!({ "bgId": id }));
        assert!(page.get(&format!("/sessions/{id}")).await.chunk().await.unwrap().is_some());
    }
    eventually("the connections are closed", || open() < before + ROUNDS / 4);
}
