//! `open`, `pair` and `devices`, and the cookie that they lead to.

use std::time::Duration;

use serde_json::json;
use tokio::time::timeout;

use crate::harness::{Device, Home, Terminal, eventually, id_of};

const PATIENCE: Duration = Duration::from_secs(60);

#[tokio::test]
async fn a_link_lets_one_browser_in_once_and_outlives_the_daemon() {
    let home = Home::new();
    let (mut device, link) = (Device::new(&home), home.json("open"));
    let page = device.with("accept", Some("text/html"));
    assert_eq!(page.get("/").await.status(), 401);
    assert_eq!(page.get("/enter").await.status(), 200);
    assert_eq!(device.status("run.list").await, 401);

    home.heeler("daemon stop").exits(0);
    assert_eq!(Device::new(&home).url, device.url);
    let reply = device.enter(&link).await;
    let cookie = reply.headers()["set-cookie"].to_str().unwrap();
    assert!(cookie.contains("HttpOnly; SameSite=Lax") && !cookie.contains("Secure"), "{cookie}");
    assert_eq!(device.status("run.list").await, 200);
    assert_eq!(Device::new(&home).enter(&link).await.status(), 403);

    assert_eq!(device.enter(&home.json("open")).await.status(), 200);
    assert_eq!(home.json("devices").as_array().unwrap().len(), 1);
    let stored =
        home.program("grep").args(["-rlE", "heeler_[0-9a-f]{64}"]).arg(home.files().state).output();
    assert_eq!(stored.unwrap().stdout, b"");
}

#[tokio::test]
async fn a_cookie_acts_only_from_the_daemons_own_pages() {
    let home = Home::new();
    let device = Device::let_in(&home, "open").await;
    for origin in [None, Some("null"), Some("http://127.0.0.1:1"), Some("https://other.example")] {
        let forged = device.with("origin", origin);
        assert_eq!(forged.status("run.list").await, 403, "{origin:?}");
        assert_eq!(forged.with("upgrade", Some("websocket")).get("/ws").await.status(), 403);
    }
    assert_eq!(device.with("host", Some("rebound.example")).get("/enter").await.status(), 403);
    assert_eq!(device.with("origin", None).get("/api/daemon.stop").await.status(), 405);
}

#[tokio::test]
async fn a_device_has_its_scope_until_revoking_ends_its_streams() {
    let home = Home::new();
    home.begin("start 'ASK make'");
    let approval = json!({ "id": id_of(&home.next_ask()), "verdict": "approve" });
    let onlooker = Device::let_in(&home, "pair --scope observe --name kitchen").await;
    assert_eq!(onlooker.call("ask.decide", approval.clone()).await.status(), 403);
    let wider = json!({ "kind": "pair", "scope": "manage" });
    assert_eq!(onlooker.call("link.create", wider).await.status(), 403);

    let mut changes = onlooker.call("change.watch", json!({})).await;
    assert!(changes.chunk().await.unwrap().unwrap().starts_with(b"data:"));
    home.heeler("devices").prints("kitchen");
    home.heeler(&format!("devices revoke {}", id_of(&home.json("devices")[0]))).exits(0);
    timeout(PATIENCE, changes.text()).await.expect("the stream ends").unwrap();
    assert_eq!(onlooker.status("run.list").await, 401);

    let phone = Device::let_in(&home, "pair").await;
    assert_eq!(phone.call("ask.decide", approval).await.status(), 200);
}

#[tokio::test]
async fn a_public_url_is_in_links_checks_and_cookies() {
    let home = Home::new();
    home.configure("[server]\npublic_url = 'https://Desk.example/'");
    let link = home.json("pair");
    assert!(link["url"].as_str().unwrap().starts_with("https://desk.example/enter#"), "{link}");
    let mut phone = Device::new(&home).with("origin", Some("https://desk.example"));
    let reply = phone.enter(&link).await;
    assert!(reply.headers()["set-cookie"].to_str().unwrap().contains("Secure"));

    let proxied = phone.with("host", Some("desk.example"));
    assert_eq!(proxied.status("run.list").await, 200);
    assert_eq!(proxied.with("origin", Some("http://desk.example")).status("run.list").await, 403);

    let home = Home::new();
    home.configure("[server]\npublic_url = 'https://desk.example/heeler'");
    home.heeler("pair").exits(2).says("without a path");
}

#[tokio::test]
async fn with_approvals_left_to_devices_only_they_pair_and_the_desk_only_prompts() {
    let home = Home::new();
    let desk = Device::let_in(&home, "open").await;
    let phone = Device::let_in(&home, "pair --scope manage").await;
    home.configure("approvals = 'device'");
    home.heeler("pair").exits(1).says("devices");
    assert_eq!(home.json("open")["scope"], "prompt");

    let pair = json!({ "kind": "pair", "scope": "approve" });
    assert_eq!(desk.call("link.create", pair.clone()).await.status(), 403);
    assert_eq!(phone.call("link.create", pair).await.status(), 200);
}

#[test]
fn an_agent_can_neither_open_nor_pair() {
    let home = Home::new();
    home.script("return agent('SHELL heeler open --print; heeler pair')");
    home.heeler("run test.js").prints("may not open the panel").prints("may not pair a device");
}

#[test]
fn pair_shows_a_code_that_fits_a_terminal() {
    let home = Home::new();
    let terminal = Terminal::open(&home, 80, "heeler pair");
    terminal.await_text("[exit 0]");
    let rows = terminal.screen().lines().filter(|line| line.starts_with(['█', '▀'])).count();
    assert!((15..=24).contains(&rows), "{rows} rows");
}

#[tokio::test]
async fn a_device_that_comes_late_sees_every_open_ask() {
    let home = Home::new();
    home.script("await Promise.all([agent('ASK make one'), agent('ASK make two'), ask('Go on?')])");
    home.begin("run test.js --detach");
    eventually("all three are open", || home.json("asks").as_array().unwrap().len() == 3);
    let page = Device::let_in(&home, "pair").await.get("/").await.text().await.unwrap();
    for ask in ["make one", "make two", "Go on?"] {
        assert!(page.contains(ask), "no {ask:?} in {page}");
    }
}
