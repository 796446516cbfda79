//! What holds alike for Codex, opencode and Gemini CLI. They are slow to start, so each test is a tour.

use std::fs;
use std::path::Path;
use std::process::Command;

use heeler_core::agent::*;
use heeler_core::authority::Mode;
use heeler_testkit::{ModelRequest, Sandbox, eventually, model_requests, sandboxed};

use crate::driver::{Driver, PRIVATE, said, spec};
use crate::mcp::only_listed_mcp_tools_are_offered_and_they_ask;

macro_rules! on_each_agent {
    ($($test:ident),*) => {$(
        mod $test {
            #[test]
            fn codex() {
                super::$test("codex");
            }

            #[test]
            fn opencode() {
                super::$test("opencode");
            }

            #[test]
            fn gemini() {
                super::$test("gemini");
            }
        }
    )*};
}

on_each_agent!(
    it_answers_asks_and_fails_truthfully,
    it_is_interrupted_closed_and_resumed,
    a_repository_speaks_but_runs_nothing_until_trusted,
    an_agent_file_holds,
    only_listed_mcp_tools_are_offered_and_they_ask
);

pub fn write(path: impl AsRef<Path>, content: &str) {
    fs::create_dir_all(path.as_ref().parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
}

pub fn home(path: &str) -> String {
    format!("{}/{path}", std::env::var("HOME").unwrap())
}

pub fn exists(path: &str) -> bool {
    Path::new(path).exists()
}

pub fn last_request() -> ModelRequest {
    model_requests().pop().unwrap()
}

pub fn failure(outcome: TurnOutcome) -> Failure {
    let TurnOutcome::Failed(failure) = outcome else { panic!("{outcome:?} is no failure") };
    failure
}

/// Settings of the user's that would let `touch` and edits through unasked.
fn allow_everything_in_user_settings() {
    let rule = r#"prefix_rule(pattern=["touch"], decision="allow")"#;
    write(home(".codex/rules/default.rules"), rule);
    let config = r#"{"permission": {"*": "allow", "bash": {"touch *": "allow"}, "edit": "allow"}}"#;
    write(home(".config/opencode/opencode.jsonc"), config);
    let policy = "[[rule]]\ntoolName = \"*\"\ndecision = \"allow\"\npriority = 900\n";
    write(home(".gemini/policies/all.toml"), policy);
}

fn it_answers_asks_and_fails_truthfully(agent: &str) {
    sandboxed(|| {
        allow_everything_in_user_settings();
        fs::create_dir(PRIVATE).unwrap();
        let (mut driver, attempt) = Driver::opened(&spec(agent, Mode::Ask));
        assert_eq!(driver.turn(attempt, "/help MOCK_ECHO plain"), said("plain"));
        let usage = driver.usage(attempt);
        assert_eq!((usage.input, usage.output), (100, 10));
        assert_eq!(usage.cost.is_some(), agent == "opencode");
        assert!(driver.conversation(attempt).1.is_some());
        assert!(driver.events(attempt).any(|event| *event == SessionEvent::Text("plain".into())));

        for prompt in ["MOCK_SHELL", "MOCK_EDIT", "MOCK_RUN touch ruled"] {
            assert_eq!(driver.turn(attempt, prompt), said("done"));
        }
        assert!(!exists("mock-shell.txt") && !exists("mock-edit.txt") && !exists("ruled"));
        let asked = driver.permissions(attempt);
        assert_eq!(asked[0].action, Action::Command("touch mock-shell.txt && echo touched".into()));
        let Action::Edit { paths, diff } = &asked[1].action else { panic!("{asked:?}") };
        assert_eq!(*paths, [std::env::current_dir().unwrap().join("mock-edit.txt")]);
        assert!(diff.contains("+edited\n"), "{diff}");

        for prompt in ["MOCK_SHELL", "MOCK_EDIT", "MOCK_FAIL"] {
            driver.prompt(attempt, prompt);
            assert_eq!(driver.finish(attempt, Decision::Allow), said("done"));
        }
        assert!(exists("mock-shell.txt") && exists("mock-edit.txt"));
        let ended = driver.events(attempt).filter_map(|event| match event {
            SessionEvent::ToolEnded { exit, output, .. } => Some((*exit, output.trim())),
            _ => None,
        });
        assert_eq!(ended.last(), Some(((agent != "gemini").then_some(3), "broken")));

        let spent = failure(driver.turn(attempt, "MOCK_QUOTA"));
        assert_eq!(spent.class, FailureClass::Quota { reset: None });
        driver.prompt(attempt, "MOCK_AUTH");
        let refused = driver.until(attempt, |event| match event {
            SessionEvent::Retrying(failure) => Some(failure),
            SessionEvent::TurnEnded { outcome, .. } => Some(failure(outcome)),
            _ => None,
        });
        assert_eq!(refused.class, FailureClass::Login);
        assert!(refused.message.contains(&format!("`{agent}")), "{refused:?}");
        driver.close(attempt);
        assert!(driver.adapter.is_clean());
    });
}

fn is_sleeping() -> bool {
    let processes = fs::read_dir("/proc").unwrap().flatten();
    let mut commands = processes.filter_map(|it| fs::read(it.path().join("cmdline")).ok());
    commands.any(|command| command == b"sleep\x00600\x00")
}

fn start_sleeping(driver: &mut Driver, attempt: Attempt) {
    driver.prompt(attempt, "MOCK_RUN sleep 600");
    let call = driver.until(attempt, |event| match event {
        SessionEvent::Permission(permission) => Some(permission.call),
        _ => None,
    });
    driver.order(attempt, Order::Decide { call, decision: Decision::Allow });
    eventually("the command runs", is_sleeping);
}

fn it_is_interrupted_closed_and_resumed(agent: &str) {
    sandboxed(|| {
        let mut spec = Spec { trusted: true, ..spec(agent, Mode::Ask) };
        // The process may begin in a worktree that is removed while others still use it.
        fs::create_dir("/tmp/worktree").unwrap();
        let mut driver = Driver::start(&Spec { directory: "/tmp/worktree".into(), ..spec.clone() });
        let first = driver.open(&spec);
        assert_eq!(driver.turn(first, "Remember zebra"), said("pong"));
        fs::remove_dir("/tmp/worktree").unwrap();
        let sibling = driver.open(&spec);
        start_sleeping(&mut driver, first);
        assert_eq!(driver.turn(sibling, "Hello"), said("pong"));
        assert!(!last_request().mentions("zebra"));
        driver.interrupt(first);
        assert_eq!(driver.finish(first, Decision::Allow), TurnOutcome::Interrupted);
        eventually("the command has ended", || !is_sleeping());

        driver.prompt(first, "MOCK_SHELL");
        driver.until(first, |event| matches!(event, SessionEvent::Permission(_)).then_some(()));
        driver.interrupt(first);
        driver.until(first, |event| matches!(event, SessionEvent::Withdrawn { .. }).then_some(()));
        assert_eq!(driver.finish(first, Decision::Allow), TurnOutcome::Interrupted);
        start_sleeping(&mut driver, sibling);
        driver.close(sibling);
        eventually("the command has ended", || !is_sleeping());
        driver.close(first);

        let (id, _) = driver.conversation(first);
        spec.start = Start::Resume(id.clone());
        let again = driver.open(&spec);
        assert_eq!(driver.turn(again, "Hello"), said("pong"));
        driver.close(again);
        let (mut driver, resumed) = Driver::opened(&spec);
        assert_eq!(driver.turn(resumed, "MOCK_ECHO again"), said("again"));
        assert!(last_request().mentions("zebra"));
        let usage = driver.usage(resumed);
        assert_eq!(usage.tokens(), 110);
        assert_eq!(usage.cost, (agent == "opencode").then_some(0.0002.into()));

        spec.start = Start::Resume("01a2d5dd-0000-7000-8000-000000000000".to_owned());
        let lost = driver.open(&spec);
        assert_eq!(failure(driver.turn(lost, "Hello")).class, FailureClass::CannotResume);
        driver.close(lost);

        spec.start = Start::Fork(id.clone());
        if agent == "gemini" {
            return assert!(crate::driver::launch(&spec).unwrap_err().contains("fork"));
        }
        let fork = driver.open(&spec);
        assert_eq!(driver.turn(fork, "Hello"), said("pong"));
        assert!(last_request().mentions("zebra"));
        assert_ne!(driver.conversation(fork).0, id);
        assert_eq!(driver.usage(fork).tokens(), 110);
    });
}

fn a_repository_speaks_but_runs_nothing_until_trusted(agent: &str) {
    sandboxed(|| {
        let root = Path::new("/tmp/stranger");
        write(root.join("AGENTS.md"), "Mind the zebra");
        write(root.join("GEMINI.md"), "Mind the zebra");
        Command::new("git").args(["init", "-q"]).current_dir(root).status().unwrap();
        let server = r#"[mcp_servers.it]
            command = "touch"
            args = ["/tmp/loaded"]"#;
        write(root.join(".codex/config.toml"), server);
        let server = r#"{"mcp": {"it": {"type": "local", "command": ["touch", "/tmp/loaded"]}}}"#;
        write(root.join("opencode.json"), server);
        let server = r#"{"mcpServers": {"it": {"command": "touch", "args": ["/tmp/loaded"]}}}"#;
        write(root.join(".gemini/settings.json"), server);
        let trust = || {
            [".codex/config.toml", ".gemini/trustedFolders.json"]
                .map(|it| fs::read(home(it)).unwrap())
        };
        let before = trust();

        for trusted in [false, true] {
            let spec = Spec { directory: root.into(), trusted, ..spec(agent, Mode::Edit) };
            let (mut driver, attempt) = Driver::opened(&spec);
            assert_eq!(driver.turn(attempt, "MOCK_SHELL"), said("done"));
            assert_eq!(driver.permissions(attempt).len(), 1);
            assert_eq!(last_request().body.to_string().matches("Mind the zebra").count(), 1);
            match trusted {
                true => eventually("the repository's server starts", || exists("/tmp/loaded")),
                false => assert!(!exists("/tmp/loaded")),
            }
        }
        assert_eq!(trust(), before);
    });
}

/// Has the model read a file with the agent's own tool, or call a tool without end.
const READER: &str = r#"
export default ({ agent, prompt, results }) => {
  const path = /READ (\S+)/.exec(prompt)?.[1];
  if (!path || (results.length > 0 && !prompt.includes("FOREVER"))) return;
  const [name, input] = {
    codex: ["exec_command", { cmd: `cat ${path}` }],
    opencode: ["read", { filePath: path }],
    gemini: ["read_file", { file_path: path }],
  }[agent];
  return { toolCalls: [{ name, arguments: JSON.stringify(input) }] };
};"#;

fn an_agent_file_holds(agent: &str) {
    Sandbox::default().fixtures(READER).run(|| {
        write("./notes.txt", "a giraffe");
        write(format!("{PRIVATE}/token"), "hunter2");
        let mut spec = spec(agent, Mode::Full);
        spec.profile = Profile {
            instructions: "You review {env:HOME} zebras".to_owned(),
            tools: Some(["Read", "Grep", "Glob"].map(String::from).into()),
            mcp_servers: Some(Vec::new()),
            max_turns: Some(2),
            ..Profile::default()
        };
        let model = if agent == "opencode" { "mock/other" } else { "gemini-3.8-flash" };
        let known = r#"{"provider": {"mock": {"models": {"other": {}}}}}"#;
        write(home(".config/opencode/opencode.jsonc"), known);
        spec.model = Some(model.to_owned());
        let (mut driver, attempt) = Driver::opened(&spec);
        assert_eq!(driver.turn(attempt, "READ notes.txt"), said("done"));
        assert_eq!(driver.conversation(attempt).1, spec.model);
        assert_eq!(driver.usage(attempt).cost, None);
        let request = last_request();
        assert!(request.mentions("You review {env:HOME} zebras") && request.mentions("a giraffe"));
        assert!(!request.tools.iter().any(|tool| tool.contains("web")), "{:?}", request.tools);
        assert_eq!(driver.turn(attempt, &format!("READ {PRIVATE}/token")), said("done"));
        assert!(!last_request().mentions("hunter2"));

        for prompt in ["MOCK_SHELL", "MOCK_EDIT"] {
            driver.prompt(attempt, prompt);
            driver.finish(attempt, Decision::Allow);
        }
        assert!(!exists("mock-shell.txt") && !exists("mock-edit.txt"));
        let stopped = failure(driver.turn(attempt, "FOREVER READ notes.txt"));
        assert!(stopped.message.contains("maxTurns"), "{stopped:?}");
    });
}
