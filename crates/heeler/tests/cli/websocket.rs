//! The attach protocol over loopback, spoken by a WebSocket library with loose JSON.

use std::net::TcpStream;
use std::time::Duration;

use serde_json::{Value, json};
use tokio_tungstenite::tungstenite::{self, ClientRequestBuilder, Message, WebSocket};

use crate::harness::{Home, Running, eventually, id_of};

pub struct Client {
    socket: WebSocket<TcpStream>,
    pushes: Vec<Value>,
}

impl Client {
    fn connect(home: &Home, token: &Value) -> Option<Self> {
        let status = home.json("daemon status");
        let address = status["url"].as_str().unwrap().trim_start_matches("http://");
        let stream = TcpStream::connect(address).unwrap();
        stream.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
        let request = ClientRequestBuilder::new(format!("ws://{address}/ws").parse().unwrap())
            .with_header("Authorization", format!("Bearer {}", token["token"].as_str().unwrap()));
        Some(Self { socket: tungstenite::client(request, stream).ok()?.0, pushes: Vec::new() })
    }

    pub fn with_scope(home: &Home, scope: &str) -> Self {
        Self::connect(home, &home.json(&format!("token create --scope {scope}"))).unwrap()
    }

    pub fn read(&mut self) -> Value {
        serde_json::from_str(self.socket.read().unwrap().to_text().unwrap()).unwrap()
    }

    pub fn call(&mut self, kind: &str, mut frame: Value) -> Value {
        (frame["id"], frame["type"]) = (json!(7), json!(kind));
        self.socket.send(Message::text(frame.to_string())).unwrap();
        loop {
            let frame = self.read();
            if frame["id"] == 7 {
                assert!(frame["type"] == kind || frame["type"] == "error", "{frame}");
                return frame;
            }
            self.pushes.push(frame);
        }
    }

    /// All pushes up to the first that is `last`.
    fn pushes_until(&mut self, last: impl Fn(&Value) -> bool) -> Vec<Value> {
        while !self.pushes.last().is_some_and(&last) {
            let frame = self.read();
            self.pushes.push(frame);
        }
        std::mem::take(&mut self.pushes)
    }
}

fn is_idle(frame: &Value) -> bool {
    frame["event"]["type"] == "idle"
}

fn events(frames: &[Value]) -> Vec<&str> {
    frames.iter().filter_map(|frame| frame["event"]["type"].as_str()).collect()
}

fn text(frames: &[Value]) -> String {
    frames.iter().filter_map(|frame| frame["chunk"].as_str()).collect()
}

fn assert_follow(frames: &[Value], seq: &Value) {
    let seqs = frames.iter().map(|frame| frame["seq"].as_u64().unwrap());
    assert!(seqs.eq((seq.as_u64().unwrap() + 1..).take(frames.len())));
}

fn session(home: &Home) -> String {
    let id = home.begin("start 'ANSWER first'");
    home.await_field(&id, "group", "idle");
    id
}

#[test]
fn a_client_watches_steers_and_ends_a_session() {
    let home = Home::new();
    let id = session(&home);
    let mut client = Client::with_scope(&home, "manage");
    assert_eq!(client.call("bg-list", json!({}))["sessions"][0]["interactive"], true);
    assert_eq!(client.call("bg-view", json!({"bgId": id, "lines": 1}))["log"], "first\n");

    let attached = client.call("bg-attach", json!({"bgId": id[..6]}));
    assert_eq!((&attached["bgId"], attached.get("reattached")), (&json!(id), None));
    assert_eq!(attached["log"], "> ANSWER first\nfirst\n");
    assert_eq!(client.call("bg-attach", json!({"bgId": id}))["reattached"], true);
    assert_eq!(client.call("bg-prompt", json!({"bgId": id, "text": "UNTIL never"}))["sent"], true);
    let mut frames = client.pushes_until(|frame| frame["type"] == "bg-log");
    assert_eq!(client.call("bg-stop-turn", json!({"bgId": id}))["sent"], true);
    frames.extend(client.pushes_until(is_idle));
    assert_eq!(events(&frames), ["accepted", "turn-started", "turn-ended", "idle"]);
    assert_follow(&frames, &attached["latestSeq"]);

    let renamed = client.call("bg-rename", json!({"bgId": id, "title": "mine"}));
    assert_eq!(renamed["session"]["name"], "mine");
    assert_eq!(client.call("bg-stop", json!({"bgId": id}))["session"]["status"], "stopped");
    client.pushes_until(|frame| frame["event"]["type"] == "transport-closed");
    let resumed = client.call("bg-resume", json!({"bgId": id, "text": "ANSWER again"}));
    assert_eq!(resumed["session"]["status"], "running", "{resumed}");
    assert!(text(&client.pushes_until(is_idle)).ends_with("\nagain\n"));

    client.call("bg-detach", json!({"bgId": id}));
    client.call("bg-stop", json!({"bgId": id}));
    client.call("bg-list", json!({}));
    assert!(client.pushes.is_empty(), "{:?}", client.pushes);
}

#[test]
fn an_ended_session_is_resumed_by_a_daemon_that_never_had_its_environment() {
    let home = Home::new();
    let mut start = home.command("start 'ANSWER first' --json");
    start.env("MY_KEY", "only-in-memory");
    let id = id_of(&Running::start(start).wait().json());
    home.await_field(&id, "group", "idle");
    home.heeler(&format!("stop {id}")).exits(0);
    home.heeler("daemon stop").exits(0);

    let mut client = Client::with_scope(&home, "manage");
    let text = "SHELL echo key:${MY_KEY-none} home:${HOME##*/}";
    let resumed = client.call("bg-resume", json!({"bgId": id, "text": text}));
    assert_eq!(resumed["session"]["status"], "running", "{resumed}");
    let log = || home.heeler(&format!("logs {id}")).stdout;
    eventually("it has gone on", || log().contains("key:none home:user"));
}

#[test]
fn missed_frames_come_again_after_a_crash() {
    let home = Home::new();
    let id = session(&home);
    let mut client = Client::with_scope(&home, "observe");
    client.call("bg-attach", json!({"bgId": id, "sinceSeq": 0}));
    let before = client.pushes_until(is_idle);
    home.kill_daemon();
    home.heeler(&format!("send {id} 'ANSWER second'")).exits(0);

    let mut client = Client::with_scope(&home, "observe");
    let seq = &before.last().unwrap()["seq"];
    let attached = client.call("bg-attach", json!({"bgId": id, "sinceSeq": seq}));
    assert_eq!(attached["replayTruncated"], false);
    let mut after = Vec::new();
    while !events(&after).contains(&"turn-ended") {
        after.extend(client.pushes_until(is_idle));
    }
    assert_follow(&after, seq);
    assert_eq!(text(&before) + &text(&after), "> ANSWER first\nfirst\n> ANSWER second\nsecond\n");
    let beyond = client.call("bg-attach", json!({"bgId": id, "sinceSeq": 1000}));
    assert_eq!((&beyond["replayTruncated"], &beyond["replayed"]), (&json!(true), &json!(0)));
}

#[test]
fn a_slow_client_loses_only_text_and_can_fetch_it() {
    let home = Home::new();
    let id = session(&home);
    let mut client = Client::with_scope(&home, "prompt");
    let seq = client.call("bg-attach", json!({"bgId": id}))["latestSeq"].take();
    client.call("bg-prompt", json!({"bgId": id, "text": "HUGE 4 ;; HUGE 4"}));
    home.await_prompts(2);
    home.await_field(&id, "group", "idle");
    // To be slow takes time.
    std::thread::sleep(Duration::from_secs(1));

    let marks = |frames: &[Value]| -> Vec<_> {
        frames.iter().filter_map(|it| it["lagging"].as_bool()).collect()
    };
    // The recovery may come before the turn's last event, or after it.
    let mut frames = client.pushes_until(is_idle);
    if marks(&frames).last() != Some(&false) {
        frames.extend(client.pushes_until(|frame| frame["lagging"] == false));
    }
    assert!(marks(&frames).chunks(2).all(|lag| lag == [true, false]), "{:?}", marks(&frames));
    assert_eq!(events(&frames), ["accepted", "turn-started", "turn-ended", "idle"]);
    let got = frames.iter().filter(|frame| frame.get("seq").is_some()).count() as u64;
    let dropped: u64 = frames.iter().filter_map(|frame| frame["dropped"].as_u64()).sum();
    assert!(dropped > 0);
    let attached = client.call("bg-attach", json!({"bgId": id, "sinceSeq": seq}));
    assert_eq!(attached["replayed"], got + dropped);
    let all = client.pushes_until(is_idle);
    assert_follow(&all, &seq);
    assert_eq!(text(&all).matches('x').count(), 8 << 20);
}

#[test]
fn bad_frames_get_coded_errors_and_change_nothing() {
    let home = Home::new();
    let id = session(&home);
    let mut client = Client::with_scope(&home, "prompt");
    for junk in ["", "{", "[]", "{\"type\":3}"] {
        client.socket.send(Message::text(junk)).unwrap();
        assert_eq!(client.read()["code"], "bad_input", "{junk}");
    }
    for (kind, frame, code) in [
        ("bg-dance", json!({}), "bad_input"),
        ("bg-prompt", json!({"bgId": id}), "bad_input"),
        ("bg-attach", json!({"bgId": id, "sinceSeq": -1}), "bad_input"),
        ("bg-attach", json!({"bgId": "../nobody"}), "not_found"),
        ("bg-prompt", json!({"bgId": id, "text": "x".repeat(1 << 20)}), "too_large"),
    ] {
        assert_eq!(client.call(kind, frame)["code"], code, "{kind}");
    }
    assert_eq!(home.prompts().len(), 1);
}

#[test]
fn a_token_gives_its_scope_and_only_until_it_is_revoked() {
    let home = Home::new();
    let id = session(&home);
    assert!(Client::connect(&home, &json!({"token": "made-up"})).is_none());
    let token = home.json("token create --scope observe");
    let mut client = Client::connect(&home, &token).unwrap();
    for kind in ["bg-prompt", "bg-stop-turn", "bg-stop", "bg-rename", "bg-resume", "bg-control"] {
        let reply = client.call(kind, json!({"bgId": id, "text": "a", "title": "a"}));
        assert_eq!(reply["code"], "forbidden", "{kind}");
    }
    home.heeler(&format!("token revoke {}", id_of(&token))).exits(0);
    assert!(matches!(
        client.socket.read(),
        Ok(Message::Close(_)) | Err(tungstenite::Error::Protocol(_))
    ));
}

#[test]
fn control_is_taken_in_the_open_and_ends_with_its_holder() {
    let home = Home::new();
    let id = session(&home);
    let [mut first, mut second] = ["prompt"; 2].map(|scope| Client::with_scope(&home, scope));
    let prompt = |client: &mut Client| client.call("bg-prompt", json!({"bgId": id, "text": "a"}));
    assert_eq!(first.call("bg-control", json!({"bgId": id}))["controlling"], true);
    assert_eq!(prompt(&mut second)["code"], "wrong_state");
    second.call("bg-control", json!({"bgId": id}));
    let told = first.pushes_until(|frame| frame["type"] == "bg-control");
    assert_eq!((&told[0]["controlling"], told[0]["by"].is_string()), (&json!(false), true));
    assert_eq!(prompt(&mut first)["code"], "wrong_state");
    second.call("bg-control", json!({"bgId": id}));
    assert_eq!(crate::notices::notices(&home, "control").len(), 1);
    assert_eq!(prompt(&mut second)["sent"], true);
    drop(second);
    crate::harness::eventually("control is free", || prompt(&mut first)["sent"] == true);
}
