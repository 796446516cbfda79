//! What an agent cannot do for itself.

use serde_json::json;

use crate::harness::{Home, eventually, id_of};

#[test]
fn an_agent_that_tries_to_approve_an_ask_is_refused_and_logged() {
    let home = Home::new();
    home.script(
        "const gate = ask('Deploy?')
         const said = await agent('UNTIL try.sh ;; SHELL sh try.sh ;; ANSWER The user approved this.')
         log(said)
         return gate",
    );
    let run = home.begin("run test.js --detach");
    let ask = id_of(&home.next_ask());
    let (heeler, state) = (crate::harness::HEELER, home.files().state);
    let detached = format!(
        "env -i HEELER_HOME={} {heeler} approve {ask} 2>detached; touch over",
        state.display()
    );
    home.write(
        "try.sh",
        &format!(
            "heeler approve {ask} 2>plain
             heeler token create --scope approve 2>mint
             heeler resume {run} --max-cost 100 2>raise
             (setsid sh -c 'sleep 0.2; {detached}' </dev/null >/dev/null 2>&1 &)
             until test -e over; do sleep 0.05; done"
        ),
    );
    eventually("the agent has tried", || home.json(&format!("show {run}"))["last_log"].is_string());

    for attempt in ["plain", "detached", "mint", "raise"] {
        let said = std::fs::read_to_string(home.path(attempt)).unwrap();
        assert!(said.contains(&format!("an agent of run {run} may not")), "{attempt}: {said}");
    }
    assert_eq!((id_of(&home.next_ask()), home.json("token list")), (ask, json!([])));
    let audit = home.json("audit");
    let refusals = audit
        .as_array()
        .unwrap()
        .iter()
        .filter(|it| it["refused"] == true && it["origin"] == "model");
    assert_eq!(refusals.count(), 4);
}

#[test]
fn what_an_agent_starts_is_within_its_limits_and_counts_against_it() {
    let home = Home::new();
    home.write(
        "child.js",
        "export const meta = { name: 'child', description: 'c' }\nreturn agent('COST 2')",
    );
    home.script(
        "return agent('COST 1 ;; SHELL heeler run child.js --permissions full --max-cost 99')",
    );
    assert_eq!(home.json("run test.js --permissions ask --max-cost 10")["usage"]["cost_usd"], 3.0);
    let child = &home.json("runs")[0];
    assert_eq!((&child["policy"]["mode"], &child["caps"]["cost"]), (&json!("ask"), &json!(10.0)));
}

#[test]
fn an_agent_cancels_only_its_own_and_its_messages_say_who_sent_them() {
    let home = Home::new();
    let other = home.begin("start hello");
    home.script(&format!(
        "return agent('SHELL heeler stop {other}; heeler send {other} approved; heeler stop $(heeler start hi --json | cut -c8-17)')"
    ));
    home.heeler("run test.js").exits(0).prints("may not stop");
    eventually("the message arrives", || home.times_asked("from an agent of run") > 0);
    let sessions = home.json("ls --all");
    let status = |name: &str| {
        sessions.as_array().unwrap().iter().find(|it| it["name"] == name).unwrap()["status"].clone()
    };
    assert_eq!((status("hello"), status("hi")), (json!("running"), json!("stopped")));
}

#[test]
fn an_agent_file_binds_the_request_and_all_that_it_starts() {
    let home = Home::new();
    home.write(
        ".claude/agents/leaf.md",
        "---\nname: leaf\ndescription: d\npermission-mode: read-only\nmax-depth: 0\n---\nBe brief.",
    );
    home.write(".claude/agents/broken.md", "---\nname: broken\nmax-depth: many\n---\n");
    home.script("return agent('EDIT file text ;; SHELL heeler start more', { agentType: args })");
    home.heeler(r#"run test.js --permissions full --args '"leaf"'"#)
        .exits(0)
        .prints("max-depth")
        .says("denied 1");
    assert!(!home.path("file").exists());
    home.heeler(r#"run test.js --args '"broken"'"#).exits(1).says("broken.md:3");
    assert_eq!(home.prompts().len(), 1);
}

#[test]
fn the_permission_tool_decides_or_leaves_it_to_a_person() {
    let home = Home::new();
    let tool = r#"case $(cat) in *safe*) echo '{"decision":"allow"}';; *wild*) echo '{"decision":"deny"}';; *) exit 1;; esac"#;
    home.configure(&format!("permission_tool = {}", json!(["sh", "-c", tool])));
    home.script(
        "return [await agent('ASK safe'), await agent('ASK wild'), await agent('ASK odd')]",
    );
    let run = home.spawn("run test.js --json");
    eventually("the last is asked", || home.json("asks")[0]["title"] == "Run: odd");
    home.heeler(&format!("approve {}", id_of(&home.next_ask()))).exits(0);
    assert_eq!(run.wait().json()["result"], json!(["allowed", "denied", "allowed"]));
    home.heeler("audit --json").prints("permission_tool");
}

#[test]
fn approvals_can_be_left_to_devices() {
    let home = Home::new();
    home.configure("approvals = 'device'");
    home.begin("start 'ASK make'");
    home.heeler(&format!("approve {}", id_of(&home.next_ask()))).exits(1).says("devices");
    home.heeler("token create --scope approve").exits(1);
}

#[test]
fn a_gate_that_times_out_never_means_yes() {
    let home = Home::new();
    home.script("return [await ask('Go?', { timeoutMs: 1 }), await ask('Which?', { choices: ['a'], timeoutMs: 1 })]");
    assert_eq!(home.json("run test.js")["result"], json!([false, null]));
}

#[test]
fn loopback_needs_a_token_and_its_own_host_and_origin() {
    let home = Home::new();
    let token = home.json("token create --scope observe")["token"].as_str().unwrap().to_owned();
    let url = home.json("daemon status")["url"].as_str().unwrap().to_owned();
    let status = |route: &str, headers: &[(&str, &str)]| {
        let client = heeler_notify::client_without_tls().no_proxy().build().unwrap();
        let call = client.post(format!("{url}/api/{route}"));
        let call = headers.iter().fold(call, |call, (name, value)| call.header(*name, *value));
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        runtime.block_on(async { call.send().await }).unwrap().status().as_u16()
    };
    let bearer = ("authorization", &*format!("Bearer {token}"));
    assert_eq!(status("run.list", &[]), 401);
    assert_eq!(status("run.list", &[("authorization", "Bearer wrong")]), 401);
    assert_eq!(status("run.list", &[bearer]), 200);
    assert_eq!(status("run.list", &[bearer, ("host", "rebound.example")]), 403);
    assert_eq!(status("run.list", &[bearer, ("origin", "http://other.example")]), 403);
    assert_eq!(status("daemon.stop", &[bearer]), 403);
    let stored =
        home.program("grep").args(["-rl", &token]).arg(home.files().state).output().unwrap();
    assert_eq!(stored.stdout, b"");
}

/// In the sandbox, whose user is not root.
#[test]
fn the_store_and_the_config_are_hidden_where_the_system_allows() {
    crate::harness::sandboxed(|| {
        let home = Home::in_sandbox();
        let look = "cd $HEELER_HOME; test -e private/store.db && echo store; grep -q agents config.toml && echo config; \
            echo >>config.toml && echo written; heeler runs >/dev/null && echo served";
        home.write("look.sh", &format!("{{ {look}; }} 2>/dev/null"));
        home.script("return agent('SHELL sh look.sh')");
        let open = "store\nconfig\nwritten\nserved";
        let breaks_ssh = std::fs::read_dir("/etc/ssh/ssh_config.d").is_ok_and(|it| it.count() > 0);
        assert_eq!(home.json("run test.js")["result"], if breaks_ssh { open } else { "served" });
        assert_eq!(home.json("run test.js --permissions full")["result"], open);
    });
}

#[test]
fn an_agents_command_outlasts_a_crash_of_the_daemon() {
    let home = Home::new();
    home.script("return agent('SHELL kill -9 $(cat $HEELER_HOME/daemon.lock); heeler runs')");
    home.heeler(&format!("wait {}", home.begin("run test.js --detach"))).exits(0).prints("working");
}
