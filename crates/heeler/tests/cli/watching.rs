//! Agents that a person starts by hand: first a stand-in for Claude Code, then the real ones.

use std::fs;

use heeler_testkit::{Sandbox, StandIn};
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::harness::{Home, Running, Terminal, eventually, id_of, sandboxed, signal};

/// Runs its arguments as commands, with `hook EVENT [FIELDS]` as the agent would call a hook.
const STAND_IN: &str = r#"
export CLAUDE_CODE_ENTRYPOINT=cli
hook() {
  echo "{\"hook_event_name\":\"$1\",\"session_id\":\"abc\",\"cwd\":\"$PWD\"$2}" |
    heeler hook claude --config "$HEELER_HOME" --state "$HEELER_HOME"
}
prompt() { hook UserPromptSubmit ',"prompt":"Fix the build"'; }
ask() { hook PermissionRequest ',"tool_name":"Bash","tool_input":{"command":"make"}'; }
wait_for() { until [ -e "$1" ]; do sleep 0.05; done; }
eval "$1"
"#;

const THREE_FAILURES: &str = r#"
const command = "sh -c 'echo \"src/db.c:71:5: error: expected expression\" >&2; exit 1'";
const tools = { claude: "Bash", codex: "exec_command", opencode: "bash", gemini: "run_shell_command" };
export default ({ agent, results, tools: offered }) => {
  if (results.length >= 3 || !offered.includes(tools[agent])) return;
  const input = agent === "codex" ? { cmd: command } : { command, description: "Build" };
  return { toolCalls: [{ name: tools[agent], arguments: JSON.stringify(input) }] };
};
"#;

fn stand_in(home: &Home, script: &str) -> Running {
    home.files().create().unwrap();
    home.write("claude", STAND_IN);
    let mut agent = home.program("sh");
    agent.args(["claude", script]);
    Running::start(agent)
}

#[track_caller]
fn await_session(home: &Home, field: &str, value: &str) -> Value {
    let session = || home.json("ls --all")[0].take();
    eventually(&format!("the session's {field} is {value}"), || session()[field] == value);
    session()
}

#[test]
fn a_hook_starts_the_daemon_and_its_session_outlasts_a_restart() {
    let home = Home::new();
    let agent = stand_in(&home, "prompt; wait_for never");
    eventually("a daemon runs", || home.daemon().is_some());
    home.kill_daemon();
    let session = await_session(&home, "phase", "working");
    assert_eq!((&session["agent"], &session["name"]), (&json!("claude"), &json!("Fix the build")));
    assert_eq!(session["vendor_command"], json!(["claude", "--resume", "abc"]));
    let id = id_of(&session);
    home.heeler(&format!("logs {id}")).exits(0).prints("> Fix the build");
    home.heeler(&format!("send {id} Hello")).exits(1).says("only watches");

    agent.signal(Signal::KILL);
    await_session(&home, "status", "lost");
}

#[test]
fn a_hook_is_silent_and_loses_nothing_when_the_daemon_is_stopped_or_hangs() {
    let home = Home::new();
    home.json("ls");
    home.heeler("daemon stop").exits(0);
    let junk = "hook Stop ,junk; hook Unknown; heeler hook; prompt";
    let said = stand_in(&home, &format!("{junk}; hook SessionEnd")).wait().exits(0);
    assert_eq!((&*said.stdout, &*said.stderr, home.processes().len()), ("", "", 0));
    await_session(&home, "status", "completed");

    let daemon = home.daemon().unwrap();
    signal(daemon, Signal::STOP);
    let storm = "for n in $(seq 30); do prompt; done";
    let script =
        format!("{storm}; hook Stop ',\"last_assistant_message\":\"Done\"'; hook SessionEnd");
    let said = stand_in(&home, &script).wait();
    signal(daemon, Signal::CONT);
    said.exits(0);
    await_session(&home, "last_message", "Done");
}

#[test]
fn an_ask_outlasts_a_crash_and_is_not_its_agents_to_decide() {
    let home = Home::new();
    let script = "prompt; ask & wait_for id; heeler approve $(cat id); \
        heeler token create --scope manage; echo tried; wait";
    let agent = stand_in(&home, script);
    let ask = id_of(&home.next_ask());
    home.kill_daemon();
    home.write("draft", &ask);
    fs::rename(home.path("draft"), home.path("id")).unwrap();
    agent.await_text("tried");
    home.heeler(&format!("deny {ask}")).exits(0);
    agent.wait().says("may not decide").says("may not mint").prints(r#""behavior":"deny""#);
}

#[test]
fn an_answer_in_its_own_terminal_withdraws_the_ask() {
    let home = Home::new();
    let ran = r#"hook PostToolUse ',"tool_name":"Bash","tool_input":{"command":"make"}'"#;
    let agent = stand_in(&home, &format!("prompt; ask & wait_for yes; {ran}; wait"));
    home.next_ask();
    home.write("yes", "");
    assert_eq!(agent.wait().stdout, "");
    assert_eq!(home.json("asks"), json!([]));
}

fn loop_reaches_a_webhook(agent: &str, arguments: &[&str]) {
    Sandbox::default().fixtures(THREE_FAILURES).run(|| {
        let (home, webhook) = (Home::in_sandbox(), StandIn::start());
        home.configure(&format!(
            "[channels.team]\nkind = \"webhook\"\nurl = \"{}\"",
            webhook.url("/")
        ));
        home.heeler("watch install").exits(0);
        let mut command = home.program(agent);
        command.args(arguments).arg("Build it");
        Running::start(command).wait().exits(0);

        let session = await_session(&home, "status", "completed");
        assert_eq!((&session["agent"], &session["last_message"]), (&json!(agent), &json!("done")));
        let log = home.heeler(&format!("logs {}", id_of(&session))).exits(0).stdout;
        assert_eq!(log.matches("✗ exit 1").count(), 3, "{log}");
        let loops =
            || webhook.received().iter().filter(|it| it.body["category"] == "looping").count();
        eventually("the webhook hears of the loop", || loops() > 0);
        assert_eq!(loops(), 1);
    });
}

#[test]
fn claude_code_loops() {
    loop_reaches_a_webhook("claude", &["--permission-mode", "bypassPermissions", "-p"]);
}

#[test]
fn codex_loops() {
    loop_reaches_a_webhook("codex", &["exec", "--skip-git-repo-check", "-s", "danger-full-access"]);
}

#[test]
fn opencode_loops() {
    loop_reaches_a_webhook("opencode", &["run"]);
}

#[test]
fn gemini_cli_loops() {
    loop_reaches_a_webhook("gemini", &["--yolo", "-p"]);
}

fn approved_through_heeler<'a>(home: &'a Home, line: &str) -> Terminal<'a> {
    home.heeler("watch install").exits(0);
    let terminal = Terminal::open(home, 120, line);
    let ask = home.next_ask();
    assert!(ask["title"].as_str().unwrap().contains("touch mock-shell.txt"), "{ask}");
    home.heeler(&format!("approve {}", id_of(&ask))).exits(0);
    await_session(home, "phase", "idle");
    assert!(home.path("mock-shell.txt").exists());
    terminal
}

#[test]
fn claude_code_is_approved_and_escaped_and_never_watched_twice() {
    sandboxed(|| {
        let home = Home::in_sandbox();
        let terminal = approved_through_heeler(&home, "claude --permission-mode manual MOCK_SHELL");
        terminal.type_line("MOCK_SLOW");
        await_session(&home, "phase", "working");
        eventually("the model is asked", || {
            heeler_testkit::model_requests().iter().any(|it| it.prompt.contains("MOCK_SLOW"))
        });
        terminal.press("Escape");
        await_session(&home, "phase", "idle");
        home.heeler(&format!("logs {}", id_of(&home.json("ls")[0]))).prints("interrupted");

        home.script("return agent('Hello')");
        home.heeler("run test.js --agent claude").exits(0);
        assert_eq!(home.json("ls --all").as_array().unwrap().len(), 2);
    });
}

#[test]
fn codex_is_approved_while_away_and_its_settings_are_restored() {
    sandboxed(|| {
        let home = Home::in_sandbox();
        let folder = std::env::home_dir().unwrap().join(".codex");
        let config = || fs::read_to_string(folder.join("config.toml")).unwrap();
        let before = config();
        home.heeler("watch install").exits(0);
        home.heeler("watch remove").exits(0);
        assert_eq!((config(), folder.join("hooks.json").exists()), (before, false));

        home.heeler("away").exits(0);
        approved_through_heeler(&home, "codex MOCK_SHELL");
    });
}

#[test]
fn opencode_is_approved() {
    sandboxed(|| {
        let line = r#"OPENCODE_PERMISSION='{"*":"ask"}' opencode --prompt MOCK_SHELL"#;
        approved_through_heeler(&Home::in_sandbox(), line);
    });
}
