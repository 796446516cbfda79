//! The four real agents, against the mock model.

use heeler_testkit::model_requests;
use serde_json::json;

use crate::harness::{Home, eventually, id_of, sandboxed};

const AGENTS: [&str; 4] = ["claude", "codex", "opencode", "gemini"];

/// Two phases, a pipeline and an open schema with an optional property.
const WORKFLOW: &str = r#"
    const schema = { type: 'object', properties: { size: { type: 'number' }, note: { type: 'string' } }, required: ['size'] }
    phase('Measure')
    const sizes = await pipeline(
      args,
      (vendor, _, n) => agent(`MOCK_JSON {"size": ${n + 1}}`, { schema, agent: vendor, model: 'haiku' }),
      ({ size }, vendor) => agent(`MOCK_ECHO size ${size}`, { agent: vendor }),
    )
    phase('Report')
    return agent(`MOCK_ECHO ${sizes.join(', ')}`)"#;

fn works_end_to_end(agent: &str) {
    let home = Home::in_sandbox();
    home.script(WORKFLOW);
    let run = home.json(&format!("run test.js --agent {agent} --args '{}'", json!([agent, agent])));
    assert_eq!((&run["result"], &run["counts"]["answered"]), (&json!("size 1, size 2"), &json!(5)));
    assert!(run["usage"]["tokens"].as_u64() >= Some(5 * 110), "{run}");

    asks_are_obeyed_also_across_a_crash(&home, agent);
    home.await_no_agents();
}

fn asks_are_obeyed_also_across_a_crash(home: &Home, agent: &str) {
    home.script(
        "for (const file of ['approved', 'denied', 'late']) await agent(`MOCK_RUN touch ${file}`)",
    );
    let run = home.spawn(&format!("run test.js --agent {agent} --permissions ask --json"));
    for (file, verdict) in [("approved", "approve"), ("denied", "deny"), ("late", "approve")] {
        let command = format!("touch {file}");
        eventually("it asks", || {
            home.json("asks")[0]["detail"].as_str().is_some_and(|it| it.contains(&command))
        });
        if file == "late" {
            home.kill_daemon();
        }
        assert!(!home.path(file).exists());
        home.heeler(&format!("{verdict} {}", id_of(&home.next_ask()))).exits(0);
    }
    assert_eq!(run.wait().exits(0).json()["counts"]["denied"], 1);
    assert_eq!(
        ["approved", "denied", "late"].map(|file| home.path(file).exists()),
        [true, false, true]
    );
    let is_prompt =
        |it: &heeler_testkit::ModelRequest| it.results.is_empty() && !it.tools.is_empty();
    let late = model_requests()
        .into_iter()
        .filter(is_prompt)
        .filter(|it| it.prompt.contains("touch late"));
    assert_eq!(late.count(), 1);
}

#[test]
fn claude_code() {
    sandboxed(|| works_end_to_end("claude"));
}

#[test]
fn codex() {
    sandboxed(|| works_end_to_end("codex"));
}

#[test]
fn opencode() {
    sandboxed(|| works_end_to_end("opencode"));
}

#[test]
fn gemini_cli() {
    sandboxed(|| works_end_to_end("gemini"));
}

#[test]
fn one_script_mixes_all_four() {
    sandboxed(|| {
        let home = Home::in_sandbox();
        home.script(WORKFLOW);
        let run = home.json(&format!("run test.js --agent codex --args '{}'", json!(AGENTS)));
        assert_eq!(run["result"], "size 1, size 2, size 3, size 4");
        let asked = model_requests();
        assert!(AGENTS.iter().all(|agent| asked.iter().any(|request| request.agent == *agent)));
    });
}

#[test]
fn claude_code_and_codex_edit_and_run_commands_in_worktrees() {
    sandboxed(|| {
        let home = Home::in_sandbox();
        home.sh(
            "git init -q . && git -c user.name=a -c user.email=a@b commit -q --allow-empty -m a",
        );
        home.script(
            "await pipeline(['claude', 'codex'],
               (vendor) => agent(`MOCK_EDIT ${vendor}.txt`, { agent: vendor, isolation: 'worktree' }),
               (_, vendor) => agent(`MOCK_RUN git status && cp ${vendor}.txt ${vendor}.copy`, { agent: vendor }))",
        );
        let before = home.checkout();
        let run =
            home.json("run test.js --agent codex --allow 'git status' --allow 'cp *' --unattended");
        assert_eq!((&run["counts"]["denied"], home.checkout()), (&json!(0), before), "{run}");
        home.heeler(&home.apply_line(&id_of(&run))).exits(0);
        for file in ["claude.txt", "claude.copy", "codex.txt", "codex.copy"] {
            assert_eq!(home.read(file).trim(), "edited", "{file}");
        }
    });
}
