//! The OpenAPI document against the daemon that it describes.

use serde_json::{Value, json};

use crate::harness::{Device, Home};

#[tokio::test]
async fn all_that_is_described_is_served() {
    let home = Home::new();
    let (device, document) = (Device::let_in(&home, "open").await, home.json("openapi"));
    assert_eq!(device.get("/api/openapi.json").await.json::<Value>().await.unwrap(), document);

    let paths = document["paths"].as_object().unwrap();
    assert!(paths.contains_key("/api/run.start") && paths.contains_key("/api/run.watch"));
    assert_eq!(device.get("/api/no.such").await.status(), 404);
    for path in paths.keys() {
        let reply = device.get(path).await;
        assert_eq!(reply.status(), 405, "{path} takes a POST");
        assert_eq!(reply.json::<Value>().await.unwrap()["code"], "bad_input");
    }
}

#[tokio::test]
async fn real_bodies_and_replies_fit_their_schemas() {
    let home = Home::new();
    home.script("return agent('COST 1 ;; ASK make')");
    let run = home.begin("run test.js --detach --max-cost 5");
    let ask = home.next_ask();
    let (device, document) = (Device::let_in(&home, "open").await, home.json("openapi"));
    let fits = |part: &Value, value: &Value| {
        let mut schema = part["content"]["application/json"]["schema"].clone();
        schema["components"] = document["components"].clone();
        jsonschema::validator_for(&schema).unwrap().is_valid(value)
    };
    let calls = [
        ("need.list", json!({})),
        ("run.show", json!({ "id": run, "requests": true })),
        ("session.list", json!({ "all": true })),
        ("notice.list", json!({})),
        ("token.create", json!({ "scope": "observe" })),
        ("ask.decide", json!({ "id": ask["id"], "verdict": { "deny": "not now" } })),
        ("audit.list", json!({})),
    ];
    for (route, body) in calls {
        let operation = &document["paths"][format!("/api/{route}")]["post"];
        assert!(fits(&operation["requestBody"], &body), "{route}");
        let (reply, described) = (device.json(route, body).await, &operation["responses"]["200"]);
        assert!(fits(described, &reply) && !fits(described, &json!([{}])), "{route}: {reply}");
    }
}

#[test]
fn only_what_the_daemon_demands_is_required() {
    let paths = Home::new().json("openapi")["paths"].take();
    let needs_body = |route: &str| &paths[route]["post"]["requestBody"]["required"];
    assert_eq!([needs_body("/api/run.list"), needs_body("/api/run.show")], [false, true]);
    assert_eq!(paths["/api/link.use"]["post"]["security"], json!([]));
}
