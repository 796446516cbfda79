//! Web Push, at a push service on this machine. Another project's library decrypts what arrives.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD as BASE64;
use heeler_testkit::{Answer, Received, StandIn};
use serde_json::{Value, json};
use web_push_native::p256::SecretKey;
use web_push_native::p256::ecdsa::signature::Verifier;
use web_push_native::p256::ecdsa::{Signature, VerifyingKey};
use web_push_native::p256::elliptic_curve::sec1::ToEncodedPoint;

use crate::harness::{Device, Home, Terminal, eventually, id_of};

const AUTH: [u8; 16] = [7; 16];

fn browser_key() -> SecretKey {
    SecretKey::from_slice(&[9; 32]).unwrap()
}

fn subscription(endpoint: &str) -> Value {
    let public = BASE64.encode(browser_key().public_key().to_encoded_point(false));
    let keys = json!({ "p256dh": public, "auth": BASE64.encode(AUTH) });
    json!({ "subscription": { "endpoint": endpoint, "expirationTime": null, "keys": keys } })
}

fn decrypted(call: &Received) -> Value {
    let plain = web_push_native::decrypt(call.bytes.to_vec(), &browser_key(), &AUTH.into());
    serde_json::from_slice(&plain.unwrap()).unwrap()
}

/// The claims of a call's VAPID token, if this key has signed it.
fn claims(call: &Received, key: &str) -> Value {
    let header = call.headers["authorization"].to_str().unwrap();
    let token = header.strip_prefix("vapid t=").unwrap().strip_suffix(&format!(", k={key}"));
    let (signed, signature) = token.unwrap().rsplit_once('.').unwrap();
    let key = VerifyingKey::from_sec1_bytes(&BASE64.decode(key).unwrap()).unwrap();
    let signature = Signature::from_slice(&BASE64.decode(signature).unwrap()).unwrap();
    key.verify(signed.as_bytes(), &signature).unwrap();
    serde_json::from_slice(&BASE64.decode(signed.split_once('.').unwrap().1).unwrap()).unwrap()
}

async fn subscribed(more_config: &str) -> (Home, StandIn, Device) {
    let (home, service) = (Home::new(), StandIn::start());
    home.configure(&format!("[push]\nallow = ['{}']\n{more_config}", service.url("")));
    let phone = Device::let_in(&home, "pair").await;
    let reply = phone.call("push.subscribe", subscription(&service.url("/push/1"))).await;
    assert_eq!(reply.status(), 200);
    (home, service, phone)
}

fn has_device(home: &Home) -> bool {
    home.json("channel list").to_string().contains("browser.")
}

#[tokio::test]
async fn a_paired_phone_gets_the_push_for_an_ask_approves_it_and_sees_the_run_finish() {
    let (home, service, phone) = subscribed("[server]\npublic_url = 'https://desk.example'").await;
    let key: String = phone.json("push.key", json!({})).await.as_str().unwrap().into();
    home.heeler("daemon stop").exits(0);
    home.script("return agent('ASK make release')");
    let run = home.begin("run test.js --detach");
    let phone = Device { url: Device::new(&home).url, ..phone }
        .with("origin", Some("https://desk.example"));

    let call = service.await_calls(1).remove(0);
    let (message, claims) = (decrypted(&call), claims(&call, &key));
    assert_eq!(
        (&claims["aud"], &claims["sub"]),
        (&json!(service.url("")), &json!("https://desk.example/"))
    );
    assert_eq!(call.headers["content-encoding"], "aes128gcm");
    assert_eq!(call.headers["urgency"], "high");
    assert!(message.to_string().contains("make release"), "{message}");

    let ask = phone.json("ask.list", json!({})).await[0].take();
    assert_eq!(message["url"], format!("/asks/{}", id_of(&ask)));
    let approval = json!({ "id": ask["id"], "verdict": "approve", "binding": ask["binding"] });
    phone.json("ask.decide", approval).await;
    assert_eq!(decrypted(&service.await_calls(2)[1])["url"], format!("/runs/{run}"));
    assert_eq!(phone.json("run.show", json!({ "id": run })).await["result"], "allowed");
}

#[tokio::test]
async fn a_subscription_ends_when_it_is_dead_given_up_or_revoked() {
    let (home, service, phone) = subscribed("").await;
    service.will(Answer::Status(404, String::new()));
    home.begin("start 'ASK make'");
    eventually("the dead one is dropped", || !has_device(&home));
    assert_eq!(phone.json("push.subscription", json!({})).await, Value::Null);

    let mut again = subscription(&service.url("/push/2"));
    again["events"] = json!(["ask"]);
    phone.json("push.subscribe", again.clone()).await;
    assert_eq!(phone.json("push.subscription", json!({})).await["events"], json!(["ask"]));
    phone.json("push.unsubscribe", json!({})).await;
    assert!(!has_device(&home));

    phone.json("push.subscribe", again).await;
    home.heeler(&format!("devices revoke {}", id_of(&home.json("devices")[0]))).exits(0);
    assert!(!has_device(&home));
}

/// Every endpoint here is the stand-in's, so a guard that failed would reach nothing else.
#[tokio::test]
async fn an_endpoint_that_is_not_public_https_is_refused_and_never_called() {
    let (home, service) = (Home::new(), StandIn::start());
    let onlooker = Device::let_in(&home, "pair --scope observe").await;
    let own = service.url("/push/1");
    let spelled =
        ["127.0.0.1", "localhost", "2130706433", "[::ffff:127.0.0.1]", "a.example@127.0.0.1"]
            .map(|host| own.replace("http://127.0.0.1", &format!("https://{host}")));
    for endpoint in spelled.iter().chain([&own]) {
        let reply = onlooker.call("push.subscribe", subscription(endpoint)).await;
        assert!(reply.text().await.unwrap().contains("not a public HTTPS"), "{endpoint}");
    }

    let config = std::fs::read_to_string(home.files().config_file()).unwrap();
    home.configure(&format!("[push]\nallow = ['{}']", service.url("")));
    let mut off_the_curve = subscription(&own);
    off_the_curve["subscription"]["keys"]["p256dh"] = BASE64.encode([4; 65]).into();
    assert_eq!(onlooker.call("push.subscribe", off_the_curve).await.status(), 400);
    onlooker.json("push.subscribe", subscription(&own)).await;

    std::fs::write(home.files().config_file(), config).unwrap();
    home.begin("start 'ASK make'");
    eventually("the push is refused", || home.json("inbox").to_string().contains("not a public"));
    assert!(service.received().is_empty());
}

#[tokio::test]
async fn while_a_person_is_at_a_screen_a_push_waits_for_their_reaction() {
    let (home, service, _phone) = subscribed("wait = '10m'").await;
    let terminal = Terminal::sized(&home, 80, 24, "heeler top");
    terminal.await_text("Nothing needs you");
    home.begin("start 'ASK unseen'");
    service.await_calls(1);

    terminal.press("2");
    terminal.await_text("No runs yet");
    home.begin("start 'ASK seen'");
    eventually("the push waits", || home.json("inbox").to_string().contains("at a screen"));
    home.heeler(&format!("approve {}", id_of(&home.json("asks")[1]))).exits(0);
    eventually("it is dropped", || !home.json("inbox").to_string().contains("at a screen"));
    assert_eq!(service.received().len(), 1);
}

#[tokio::test]
async fn a_push_that_nobody_reacts_to_goes_after_the_wait() {
    let (home, service, phone) = subscribed("wait = '2s'").await;
    phone.json("presence.report", json!({})).await;
    home.begin("start 'ASK make'");
    service.await_calls(1);
    let opened_at = home.next_ask()["opened_at"].as_i64().unwrap();
    assert!(jiff::Timestamp::now().as_millisecond() >= opened_at + 2000);
}
