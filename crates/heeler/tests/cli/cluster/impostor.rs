//! A runner that the test plays itself, message by message.

use std::time::Duration;

use async_nats::{Client, ConnectOptions, jetstream};
use heeler_core::id::Stem;
use serde_json::{Value, json};

use super::rig::Nats;
use crate::harness::{Home, eventually, id_of};

pub struct Impostor {
    client: Client,
    name: String,
    daemon: String,
}

impl Impostor {
    /// Returns once the daemon listens, which may be after a run has begun.
    pub async fn new(nats: &Nats, home: &Home, name: &str) -> Self {
        let id = home.files().private().join("cluster-id");
        eventually("the daemon has an id", || id.exists());
        let options = ConnectOptions::new().custom_inbox_prefix(format!("heeler.inbox.{name}"));
        let options = options.request_timeout(Some(Duration::from_mins(1)));
        let client = options.connect(nats.url()).await.unwrap();
        let new = Self { client, name: name.into(), daemon: std::fs::read_to_string(id).unwrap() };
        let listens = async {
            while new.try_query(json!({"renew": {"held": []}})).await.is_none() {
                tokio::time::sleep(Duration::from_millis(20)).await;
            }
        };
        tokio::time::timeout(Duration::from_mins(1), listens).await.expect("the daemon listens");
        new
    }

    fn seal(&self, body: Value) -> String {
        json!({"protocol": 1, "from": Stem::of(&self.name), "body": body}).to_string()
    }

    pub async fn query(&self, query: Value) -> Value {
        self.try_query(query).await.expect("the daemon replies")
    }

    async fn try_query(&self, query: Value) -> Option<Value> {
        let subject = format!("heeler.claims.{}.{}", self.name, self.daemon);
        let reply = self.client.request(subject, self.seal(query).into()).await.ok()?;
        Some(serde_json::from_slice::<Value>(&reply.payload).unwrap()["body"].take())
    }

    /// Gives the attempt, once one waits.
    pub async fn claim(&self, agent: &str) -> Value {
        loop {
            match self.query(json!({"claim": {"agent": agent}})).await.get_mut("granted") {
                Some(granted) => return granted["attempt"].take(),
                None => tokio::time::sleep(Duration::from_millis(20)).await,
            }
        }
    }

    async fn post(&self, message: String) {
        let subject = format!("heeler.reports.{}.{}", self.name, self.daemon);
        let mut jetstream = jetstream::new(self.client.clone());
        jetstream.set_timeout(Duration::from_mins(1));
        jetstream.publish(subject, message.into()).await.unwrap().await.unwrap();
    }

    /// Each item is an attempt and its news.
    pub async fn tell(&self, items: Vec<Value>) {
        self.post(self.seal(json!({"items": items}))).await;
    }
}

pub fn report(attempt: &Value, position: u64, events: Value) -> Value {
    json!([attempt, {"report": {"position": position, "events": events}}])
}

pub fn answer(attempt: &Value, text: &str) -> Value {
    let said = json!({"turn_ended": {"turn": attempt["number"], "outcome": {"said": text}}});
    report(attempt, u64::MAX, json!([said, "closed"]))
}

/// Starts a run of one request.
fn begin(home: &Home) -> String {
    home.script("return agent('a')");
    let run = home.begin("run test.js --remote --detach");
    home.await_reason(&run, "it waits for a runner");
    run
}

#[track_caller]
fn await_set_aside(home: &Home, name: &str, why: &str) {
    let is_listed = || home.runner(name)["set_aside"].as_str().is_some_and(|it| it.contains(why));
    eventually(&format!("a message is set aside, as {why}"), is_listed);
}

#[tokio::test]
async fn what_cannot_be_read_is_set_aside_with_a_reason() {
    let nats = Nats::start();
    let home = nats.join(Home::new(), "");
    let run = begin(&home);
    let other = Impostor::new(&nats, &home, "newer").await;
    other.post(r#"{"protocol": 2, "shape": "unknown"}"#.into()).await;
    home.await_reason(&run, "runner newer is set aside, as it speaks protocol version 2");
    other.post("not JSON".into()).await;
    await_set_aside(&home, "newer", "malformed");
    other.post(other.seal(json!({"parcel": {"name": "none"}}))).await;
    await_set_aside(&home, "newer", "a large message is lost");

    let attempt = other.claim("fake").await;
    other.tell(vec![json!(["no attempt"]), answer(&attempt, "good")]).await;
    assert_eq!(home.json(&format!("wait {run}"))["result"], "good");
    assert!(std::fs::read_to_string(home.files().log()).unwrap().contains("set aside"));
}

#[tokio::test]
async fn only_the_holder_of_a_claim_that_stands_is_heard() {
    let nats = Nats::start();
    let home = nats.join(Home::new(), "lease = '1h'");
    let run = begin(&home);
    let (holder, other) =
        (Impostor::new(&nats, &home, "holder").await, Impostor::new(&nats, &home, "other").await);
    let first = holder.claim("fake").await;
    other.tell(vec![answer(&first, "forged")]).await;
    await_set_aside(&home, "other", "another runner's");
    let renewal = json!({"renew": {"held": [first]}});
    assert_eq!(other.query(renewal.clone()).await["renewed"]["void"], json!([first]));
    assert_eq!(holder.query(renewal).await["renewed"]["void"], json!([]));

    holder.tell(vec![report(&first, 1, json!(["closed"]))]).await;
    let second = other.claim("fake").await;
    holder.tell(vec![answer(&first, "late")]).await;
    other.tell(vec![answer(&second, "right"), answer(&second, "twice")]).await;
    assert_eq!(home.json(&format!("wait {run}"))["result"], "right");
}

#[tokio::test]
async fn a_bundle_that_would_write_into_git_is_refused() {
    let nats = Nats::start();
    let home = nats.join(Home::with_repository(&[]), "lease = '1h'\n[retry]\nattempts = 1");
    let run = begin(&home);
    let commit =
        home.sh(r#"git init -q ../bad && cd ../bad && blob=$(echo | git hash-object -w --stdin) &&
           tree=$(printf "100644 blob $blob\t.GIT" | git mktree) &&
           git update-ref HEAD $(git -c user.name=a -c user.email=a@b commit-tree -m a $tree) &&
           git bundle create -q bundle HEAD && git rev-parse HEAD"#);
    let runner = Impostor::new(&nats, &home, "build").await;
    let attempt = runner.claim("fake").await;
    let mut orders = runner.client.subscribe("heeler.orders.build").await.unwrap();
    let stream = jetstream::new(runner.client.clone()).get_stream("HEELER_ORDERS").await.unwrap();
    if stream.cached_info().state.messages == 0 {
        futures_util::StreamExt::next(&mut orders).await;
    }
    let bucket = jetstream::new(runner.client.clone()).get_object_store("heeler-reports").await;
    let bundle = std::fs::read(home.path("../bad/bundle")).unwrap();
    bucket.unwrap().put("bad", &mut &bundle[..]).await.unwrap();
    let changes = json!({"commit": commit.trim(), "bundle": {"name": "bad"}});
    runner
        .tell(vec![json!([attempt, {"changed": {"Ok": changes}}]), answer(&attempt, "done")])
        .await;

    let ended = home.heeler(&format!("wait {run} --json")).json();
    let error = home.requests(&id_of(&ended))[0]["error"].take();
    assert!(error.as_str().unwrap().contains("hasDotgit"), "{error}");
    assert_eq!(ended["apply"], Value::Null);
}
