//! External workers. What takes time is tested in the core, on an injected clock.

use std::time::Duration;

use serde_json::{Value, json};

use crate::harness::{Device, Home, eventually};

const CLAIM: &str = "work claim --agent farm --lease 1h --wait 1m";

fn farm(script: &str) -> Home {
    let home = Home::new();
    home.configure("[agents.farm]\nprotocol = \"external\"");
    home.script(script);
    home
}

fn start(home: &Home) -> String {
    home.begin("run test.js --agent farm --detach")
}

fn claim(home: &Home) -> String {
    home.json(CLAIM)["claim"].as_str().unwrap().into()
}

fn first_request(home: &Home, run: &str) -> Value {
    home.json(&format!("show {run}"))["requests"][0].take()
}

fn worker(home: &Home, scope: &str) -> (Device, Value) {
    let token = home.json(&format!("token create --scope {scope}"));
    let bearer = format!("Bearer {}", token["token"].as_str().unwrap());
    (Device::new(home).with("origin", None).with("authorization", Some(&bearer)), token)
}

#[test]
fn a_worker_claims_is_corrected_and_answers_across_a_crash() {
    let home = farm(
        "const schema = { type: 'object', properties: { n: { type: 'number' } }, required: ['n'] }
         return agent('Count', { schema })",
    );
    let none = home.heeler("work claim --agent farm --json").exits(1);
    assert_eq!(none.json(), Value::Null);
    let run = start(&home);
    home.await_field(&run, "state", "waiting");
    home.heeler(&format!("show {run}")).prints("heeler work claim --agent farm");

    let view = home.json(&format!("{CLAIM} --name box"));
    assert_eq!((&view["prompt"], &view["schema"]["required"]), (&json!("Count"), &json!(["n"])));
    let claim = view["claim"].as_str().unwrap();
    home.heeler("work claim --agent farm").exits(1);
    home.heeler(&format!(r#"work answer {claim} '{{"n": "two"}}'"#)).exits(2).says("at /n");
    home.kill_daemon();
    home.heeler(&format!("work extend {}{}", &claim[..4], &claim[10..])).exits(0);
    home.heeler(&format!(r#"work answer {claim} '{{"n": 2}}' --tokens 30 --cost 0.5"#)).exits(0);
    home.heeler(&format!(r#"work answer {claim} '{{"n": 3}}'"#)).exits(1).says("been answered");

    let ended = home.json(&format!("wait {run}"));
    assert_eq!((&ended["result"], &ended["usage"]["cost_usd"]), (&json!({"n": 2}), &json!(0.5)));
    let request = first_request(&home, &run);
    assert_eq!((&request["runner"], &request["corrections"]), (&json!("box"), &json!(1)));
    assert_eq!(request["usage"]["tokens"], 30);
    home.heeler(&format!("show {run}")).prints("answered on box");
}

#[test]
fn a_claim_that_runs_out_goes_to_the_worker_that_waits() {
    let home = farm("return agent('Think')");
    let run = start(&home);
    let short = home.json("work claim --agent farm --lease 50ms --wait 1m");
    let (stale, fresh) = (short["claim"].as_str().unwrap(), claim(&home));
    home.heeler(&format!("work answer {stale} late")).exits(1).says("expired");
    let piped = format!("echo in time | heeler work answer {fresh} -");
    assert!(home.program("sh").args(["-c", &piped]).output().unwrap().status.success());
    assert_eq!(home.json(&format!("wait {run}"))["result"], "in time\n");
    assert_eq!(first_request(&home, &run)["expired_claims"], 1);
}

#[test]
fn a_failure_keeps_its_cause_and_is_tried_again_only_on_request() {
    let home = farm("return agent('Think')");
    home.configure("[retry]\nbackoff = \"1ms\"");
    let run = start(&home);
    home.heeler(&format!("work fail {} busy --retry", claim(&home))).exits(0);
    home.heeler(&format!("work fail {} 'no such file'", claim(&home))).exits(0);
    home.heeler(&format!("wait {run}")).exits(3);
    assert_eq!(first_request(&home, &run)["error"], "no such file");
}

#[test]
fn a_pause_keeps_the_claims_that_are_out_and_a_cancel_ends_them() {
    let home = farm("return parallel(['a', 'b'].map((name) => () => agent(name)))");
    let run = start(&home);
    let first = claim(&home);
    home.json(&format!("pause {run}"));
    home.heeler(&format!("wait {run}")).exits(4);
    home.heeler("work claim --agent farm").exits(1);
    home.heeler("daemon stop").exits(0);
    home.heeler(&format!("work answer {first} kept")).exits(0);

    home.json(&format!("resume {run} --detach"));
    let second = home.json(CLAIM);
    assert_eq!(
        (&second["prompt"], &first_request(&home, &run)["answer"]),
        (&json!("b"), &json!("kept"))
    );
    home.json(&format!("cancel {run}"));
    let extend = format!("work extend {}", second["claim"].as_str().unwrap());
    home.heeler(&extend).exits(1).says("its run has ended");
}

#[test]
fn an_option_is_passed_on_or_refused() {
    let home = farm(
        "const refused = await agent('x', { agentType: 'narrow' }).catch((error) => error.message)
         const isolated = await agent('y', { agentType: 'apart' }).catch((error) => error.message)
         await agent('z', { agentType: 'plain', model: 'opus', effort: 'high' })
         return [refused, isolated, await agent('ANSWER here', { agent: 'fake' })]",
    );
    for (name, key) in [("narrow", "tools: Read"), ("apart", "isolation: worktree"), ("plain", "")]
    {
        let text = format!("---\nname: {name}\ndescription: A test\n{key}\n---\nBe brief.");
        home.write(&format!(".heeler/agents/{name}.md"), &text);
    }
    let run = home.begin("run test.js --agent farm --detach --permissions read-only");
    let view = home.json(CLAIM);
    let passed = ["prompt", "instructions", "model", "effort"].map(|key| view[key].clone());
    assert_eq!(passed, ["z", "Be brief.", "opus", "high"]);
    assert_eq!(view["permissions"]["mode"], "read-only");
    home.heeler(&format!("work answer {} ok", view["claim"].as_str().unwrap())).exits(0);
    let ended = home.heeler(&format!("wait {run}")).exits(3);
    ended.prints("cannot enforce `tools`").prints("cannot enforce isolation").prints("here");
}

#[test]
fn bad_input_is_named() {
    let home = farm("return agent('Think')");
    home.heeler("work claim --agent fake").exits(2).says("no external agent is named `fake`");
    home.heeler("work claim --agent farm --lease 0s").exits(2).says("a lease must be");
    home.heeler("work claim --agent farm --name local").exits(2).says("another name");
    home.heeler("start hello --agent farm").exits(2).says("choose another");
    let run = start(&home);
    for claim in ["nonsense", "0000000000-1.1", &format!("{run}-0.1"), &format!("{run}-1.9")] {
        home.heeler(&format!("work answer {claim} text")).exits(2).says("no claim is");
    }
    home.heeler(&format!("work fail {} ' '", claim(&home))).exits(2).says("say why");
}

#[test]
fn an_agent_can_neither_work_nor_have_a_worker_do_what_it_may_not() {
    let home = farm(
        "const wanted = agent('Is it fine?', { agent: 'farm' })
         log(await agent('UNTIL try.sh ;; SHELL sh try.sh'))
         return wanted",
    );
    home.write(
        "child.js",
        "export const meta = { name: 'child', description: 'A test' }\nreturn agent('Edit')",
    );
    let run = home.begin("run test.js --detach --permissions read-only");
    let claim = claim(&home);
    home.write(
        "try.new",
        &format!(
            "heeler work claim --agent farm 2>claim
             heeler work answer {claim} yes 2>answer
             heeler run child.js --agent farm 2>child"
        ),
    );
    std::fs::rename(home.path("try.new"), home.path("try.sh")).unwrap();
    eventually("the agent has tried", || home.json(&format!("show {run}"))["last_log"].is_string());
    let said = |name| std::fs::read_to_string(home.path(name)).unwrap();
    assert!(["claim", "answer"].iter().all(|it| said(it).contains("may not work on requests")));
    assert!(said("child").contains("the agent that started the run"), "{}", said("child"));
    assert_eq!(first_request(&home, &run)["state"], "claimed");
}

#[tokio::test]
async fn a_work_token_allows_its_own_claims_and_nothing_else() {
    let home = farm("return agent('Think')");
    let [(mine, _), (other, _), (approver, _)] =
        ["work", "work", "approve"].map(|it| worker(&home, it));
    let wish = json!({ "agent": "farm", "wait_ms": 60_000, "lease_ms": 3_600_000 });
    let document = home.json("openapi");
    let routes = document["paths"].as_object().unwrap().keys().map(|path| &path["/api/".len()..]);
    for route in routes.filter(|route| !route.starts_with("work.") && *route != "link.use") {
        assert_eq!(mine.status(route).await, 403, "{route}");
    }
    for page in ["/", "/ws"] {
        assert_eq!(mine.get(page).await.status(), 403, "{page}");
    }
    assert_eq!(approver.call("work.claim", wish.clone()).await.status(), 403);

    let run = start(&home);
    let answer = json!({ "claim": mine.json("work.claim", wish).await["claim"], "text": "done" });
    assert_eq!(other.call("work.answer", answer.clone()).await.status(), 403);
    mine.json("work.answer", answer).await;
    assert_eq!(home.json(&format!("wait {run}"))["result"], "done");
}

#[tokio::test]
async fn a_worker_that_hangs_up_or_is_revoked_takes_no_request() {
    let home = farm("return agent('Think')");
    let [(gone, _), (revoked, token)] = ["work"; 2].map(|scope| worker(&home, scope));
    let wish = json!({ "agent": "farm", "wait_ms": 3_600_000, "lease_ms": 3_600_000 });
    let hung_up =
        tokio::time::timeout(Duration::from_millis(300), gone.call("work.claim", wish.clone()));
    let revoke = async {
        assert!(hung_up.await.is_err());
        home.heeler(&format!("token revoke {}", token["id"].as_str().unwrap())).exits(0);
    };
    let (reply, ()) = tokio::join!(revoked.call("work.claim", wish), revoke);
    // On a slow machine the call may come only after its token has gone.
    assert!(!reply.status().is_success() || reply.json::<Value>().await.unwrap().is_null());

    let run = start(&home);
    claim(&home);
    assert_eq!(first_request(&home, &run)["expired_claims"], 0);
}

#[tokio::test]
async fn the_panel_links_only_to_sessions_that_exist() {
    let home = farm("await agent('ANSWER here', { agent: 'fake' }); await agent('Think')");
    let run = start(&home);
    claim(&home);
    let page = Device::let_in(&home, "open").await.get(&format!("/runs/{run}")).await;
    let page = page.text().await.unwrap();
    let is_linked = |number| page.contains(&format!("/sessions/{run}-{number}"));
    assert!(page.contains("farm@worker") && is_linked(1) && !is_linked(2), "{page}");
}
