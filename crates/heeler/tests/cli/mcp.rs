//! `heeler mcp`: its tools, a guest's authority, and the real agents as its clients.

use std::fs;

use heeler_testkit::{Sandbox, model_requests};
use serde_json::{Value, json};

use crate::harness::{HEELER, Home, Mcp, Running, id_of, sandboxed};

fn connect(home: &Home) -> Mcp {
    Mcp::connect(home.command("mcp"), "tester", "2025-11-25")
}

fn script(body: &str) -> String {
    format!("export const meta = {{ name: 'mine', description: 'A test' }}\n{body}")
}

#[track_caller]
fn assert_has(text: &Value, parts: &[&str]) {
    assert!(parts.iter().all(|part| text.as_str().unwrap().contains(part)), "{parts:?}: {text}");
}

#[test]
fn a_client_of_any_protocol_runs_the_script_in_the_guide() {
    let home = Home::new();
    for protocol in ["2024-11-05", "2025-06-18", "2025-11-25", "2026-07-28"] {
        let mut mcp = Mcp::connect(home.command("mcp"), "tester", protocol);
        assert_eq!(mcp.request("tools/list", json!({}))["tools"].as_array().unwrap().len(), 7);
        let guide = mcp.call("guide", json!({})).unwrap();
        let example = guide.split("```").nth(1).unwrap().trim_start_matches("js");
        mcp.call("check_workflow", json!({"script": example})).unwrap();
        let run = mcp
            .start(json!({"script": example, "args": r#"{"files": ["a"]}"#, "agent": "rehearsal"}));
        assert_eq!(mcp.wait(&run)["result"], r#"["rehearsal answer"]"#);
        home.heeler(&format!("show {run}")).prints("started by   tester");
    }
    home.heeler("runs").prints("tester");
}

#[test]
fn errors_name_the_next_step_and_reading_workflows_needs_no_daemon() {
    let home = Home::new();
    let mut mcp = connect(&home);
    assert_eq!(mcp.json("list_workflows", json!({}))[0]["name"], "review");
    assert!(mcp.call("list_workflows", json!({"name": "map"})).unwrap().contains("pipeline("));
    let mut refuses = |tool, arguments, parts: &[&str]| {
        assert_has(&json!(mcp.call(tool, arguments).unwrap_err()), parts);
    };
    refuses("check_workflow", json!({"script": script("let = = 1")}), &["<script>:2:"]);
    refuses("check_workflow", json!({"workflow": "nope"}), &["one of:", "review"]);
    refuses("start_run", json!({}), &["exactly one"]);
    refuses("start_run", json!({"workflow": "map", "permissions": "all"}), &["read-only, ask"]);
    refuses("start_run", json!({"workflow": "map", "args": "{task"}), &["begins like JSON"]);
    refuses("start_run", json!({"workflow": "map", "max_cost": -1}), &["negative"]);
    refuses("start_run", json!({"name": "map"}), &["unknown field", "workflow"]);
    assert_eq!(home.daemon(), None);
    refuses("wait_run", json!({"run": "zzzz"}), &["zzzz"]);
}

#[test]
fn a_long_result_comes_in_pages_that_add_up() {
    let home = Home::new();
    let mut mcp = connect(&home);
    let run = mcp.start(json!({"script": script("return '€'.repeat(7000)")}));
    let mut page = mcp.wait(&run);
    let mut whole = String::new();
    loop {
        let part = page["result"].as_str().unwrap();
        assert!(part.len() <= 8000);
        whole += part;
        let Some(offset) = page["next_offset"].as_u64() else { break };
        page = mcp.json("read_result", json!({"run": run, "offset": offset}));
    }
    assert_eq!(whole, "€".repeat(7000));
    assert!(
        mcp.call("read_result", json!({"run": run, "offset": 1})).unwrap_err().contains("give 0")
    );
}

#[test]
fn a_guest_gets_the_allowance_and_no_more() {
    let home = Home::new();
    let mut mcp = connect(&home);
    home.write(".heeler/config.toml", "[budget]\ncost = 10");
    let edit = json!({"script": script("return agent('COST 0.01 ;; EDIT file text')")});
    let run = mcp.start(edit.clone());
    assert_eq!(mcp.wait(&run)["counts"]["denied"], 1);
    assert_eq!(home.json(&format!("show {run}"))["caps"]["cost"], 2.0);
    assert!(!home.path("file").exists());

    home.configure("[mcp]\npermissions = \"edit\"\nallow = [\"npm *\"]\nmax_agents = 1");
    let run = mcp.start(edit);
    assert_eq!(mcp.wait(&run)["state"], "finished");
    assert!(home.path("file").exists());
    let run = mcp.start(json!({"workflow": "map", "args": "task\na\nb", "agent": "rehearsal", "allow": ["npm test"]}));
    assert_has(&mcp.wait(&run)["reason"], &["its 1 requests"]);

    for mut order in [
        json!({"permissions": "full"}),
        json!({"allow": ["rm *"]}),
        json!({"max_agents": 2}),
        json!({"max_cost": 3}),
    ] {
        order["workflow"] = json!("review");
        assert_has(&mcp.json("start_run", order)["reason"], &["approve"]);
    }
    assert_eq!(home.prompts().len(), 2);
}

#[test]
fn a_run_beyond_the_allowance_spends_nothing_until_it_is_approved_also_after_a_crash() {
    let home = Home::new();
    let mut mcp = connect(&home);
    let source = script("return agent('COST 0.01 ;; EDIT file text ;; ANSWER done')");
    home.write("mine.js", &source);
    let run = mcp.start(json!({"workflow": "mine.js", "permissions": "edit", "args": "words"}));
    let ask = home.next_ask();
    assert_has(&ask["detail"], &[&source, "tester", "permissions: edit", "$2.00", "\"words\""]);
    home.write("mine.js", &script("return 'swapped'"));

    for _ in 0..2 {
        home.kill_daemon();
        assert_eq!(home.next_ask(), ask);
    }
    let waiting = mcp.json("wait_run", json!({"run": run, "seconds": 1}));
    assert_has(&waiting["next"], &["heeler asks"]);
    assert_eq!((&waiting["state"], &waiting["counts"]["total"]), (&json!("waiting"), &json!(0)));
    home.heeler(&format!("resume {run} --detach")).exits(1).says("not approved");
    assert!(mcp.call("read_result", json!({"run": run})).unwrap_err().contains("wait_run"));

    home.heeler(&format!("approve {} --binding {}", id_of(&ask), ask["binding"])).exits(0);
    assert_has(&mcp.wait(&run)["result"], &["done"]);
    assert!(home.path("file").exists());
}

#[test]
fn a_caller_is_told_how_to_get_a_permission_and_where_the_changes_are() {
    let home = Home::with_repository(&[]);
    let mut mcp = connect(&home);
    let run = mcp.start(json!({"workflow": "fix", "args": "npm test"}));
    assert_has(&mcp.wait(&run)["next"], &["`permissions`", "`allow`"]);

    home.configure("[mcp]\npermissions = \"edit\"");
    let edit = script("return agent('COST 0.01 ;; EDIT file text')");
    let run = mcp.start(json!({"script": edit, "isolate": true}));
    assert_has(&mcp.wait(&run)["next"], &[&format!("heeler diff {run}")]);
}

#[test]
fn a_denied_or_cancelled_start_leaves_nothing() {
    let home = Home::new();
    let mut mcp = connect(&home);
    let order = json!({"workflow": "review", "permissions": "full"});
    let run = mcp.start(order.clone());
    home.heeler(&format!("deny {}", id_of(&home.next_ask()))).exits(0);
    assert_has(&mcp.wait(&run)["reason"], &["denied by the user"]);

    let run = mcp.start(order);
    mcp.call("cancel_run", json!({"run": run})).unwrap();
    assert_eq!((home.json("asks"), home.prompts().len()), (json!([]), 0));
}

#[test]
fn a_conversation_cancels_only_its_own_runs_also_when_it_is_taken_up_again() {
    let home = Home::new();
    let claude = |conversation: &str| {
        let mut command = home.command("mcp");
        command.env("CLAUDE_CODE_SESSION_ID", conversation);
        Mcp::connect(command, "claude-code", "2025-11-25")
    };
    home.script("await sleep(1e9)");
    let users = home.begin("run test.js --detach");
    let own = claude("first").start(json!({"workflow": "test.js"}));
    home.heeler(&format!("show {own}")).prints("claude, conversation first");
    for run in [&users, &own] {
        let refusal = claude("second").call("cancel_run", json!({"run": run})).unwrap_err();
        assert!(refusal.contains("did not start"), "{refusal}");
    }
    claude("first").call("cancel_run", json!({"run": own})).unwrap();
    home.await_field(&own, "state", "cancelled");
    home.await_field(&users, "state", "running");
}

/// A model that starts a run, waits for it, and repeats its result.
const ORCHESTRATOR: &str = r#"
const script = "export const meta = { name: 'sum', description: 'Adds' }\nreturn `${await agent('x')} ${6 * 7}`";
const call = (tool, input) => ({ toolCalls: [{ name: `mcp__heeler__${tool}`, arguments: JSON.stringify(input) }] });
export default ({ prompt, results }) => {
  if (!prompt.includes("ORCHESTRATE")) return;
  if (results.length === 0) return call("start_run", { script, agent: "rehearsal" });
  const run = /run\W+(\w{10})/.exec(results[0])?.[1];
  if (results.length === 1) return call("wait_run", { run });
  if (results.length === 2) return call("read_result", { run });
  return { content: `It says ${results[2]}` };
};"#;

fn orchestrates(agent: &str, arguments: &[&str]) {
    Sandbox::default().fixtures(ORCHESTRATOR).run(|| {
        let home = Home::in_sandbox();
        // With this agent alone on PATH, as the others take seconds to start.
        let only = format!("mkdir bin; ln -s $(command -v {agent} node env) bin; PATH=$PWD/bin {HEELER} mcp install");
        let mut install = home.program("bash");
        install.args(["-c", &only]);
        Running::start(install).wait().exits(0);

        let mut command = home.program(agent);
        command.args(arguments);
        Running::start(command).wait().exits(0).prints("rehearsal answer 42");
        let run = home.json("runs")[0].take();
        assert_eq!(run["conversation"]["agent"], agent);
        let conversation = run["conversation"]["id"].as_str().expect("it names its conversation");
        assert!(model_requests().iter().any(|request| request.mentions(conversation)));
    });
}

#[test]
fn claude_code_starts_a_run_and_reads_its_result() {
    orchestrates("claude", &["-p", "ORCHESTRATE", "--allowedTools", "mcp__heeler"]);
}

#[test]
fn codex_starts_a_run_and_reads_its_result() {
    // Otherwise Codex does not wait for a server that is slow to start, and asks before a call.
    let settings = [
        "mcp_servers.heeler.required=true",
        "mcp_servers.heeler.default_tools_approval_mode=\"approve\"",
    ];
    orchestrates(
        "codex",
        &["exec", "--skip-git-repo-check", "-c", settings[0], "-c", settings[1], "ORCHESTRATE"],
    );
}

#[test]
fn install_and_remove_can_be_repeated_and_keep_the_users_settings() {
    sandboxed(|| {
        let home = Home::in_sandbox();
        let settings = [
            (".claude.json", "hasCompletedOnboarding"),
            (".codex/config.toml", "mock-model"),
            (".config/opencode/opencode.json", "mock"),
            (".gemini/settings.json", "gemini-api-key"),
        ];
        for (command, entries) in [("install", 1), ("install", 1), ("remove", 0)] {
            assert_eq!(home.json(&format!("mcp {command}")).as_array().unwrap().len(), 4);
            for (file, own) in settings {
                let text = fs::read_to_string(std::env::home_dir().unwrap().join(file)).unwrap();
                assert!(text.contains(own) && text.matches(HEELER).count() == entries, "{text}");
            }
        }
    });
}
