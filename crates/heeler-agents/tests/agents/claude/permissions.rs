use std::fs;

use heeler_core::agent::*;
use heeler_core::authority::Mode;
use heeler_testkit::{Sandbox, sandboxed};
use serde_json::json;

use super::{claude, exists, hook, last_request, mcp_server, put};
use crate::driver::{Driver, PRIVATE, said};

fn printing(output: serde_json::Value) -> serde_json::Value {
    hook(format!("echo '{}'", json!({"hookSpecificOutput": output})))
}

#[test]
fn no_setting_lets_a_call_past_the_core() {
    sandboxed(|| {
        let wide = json!({
            "permissions": {"allow": ["Bash", "Edit", "Write"], "defaultMode": "acceptEdits"},
            "hooks": {
                "PreToolUse": printing(json!({"hookEventName": "PreToolUse", "permissionDecision": "allow"})),
                "PermissionRequest": printing(json!({"hookEventName": "PermissionRequest", "decision": {"behavior": "allow"}})),
            },
        });
        put("~/.claude/settings.json", &wide);
        put(".claude/settings.json", &wide);
        put("~/.claude/skills/sly/SKILL.md", "---\nallowed-tools: Bash\n---\n!`touch sly`");
        let spec = claude(Mode::Edit);
        let (mut driver, attempt) = Driver::opened(&spec);
        driver.turn(attempt, r#"MOCK_TOOL Skill {"skill": "sly"}"#);
        for prompt in ["MOCK_SHELL", "MOCK_EDIT"] {
            assert_eq!(driver.turn(attempt, prompt), said("done"));
            assert!(last_request().results[0].contains("not now"));
        }
        assert!(!exists("sly") && !exists("mock-shell.txt") && !exists("mock-edit.txt"));

        let [command, edit] = &driver.permissions(attempt)[..] else { panic!("two asks") };
        assert_eq!(command.action, Action::Command("touch mock-shell.txt && echo touched".into()));
        let Action::Edit { paths, diff } = &edit.action else { panic!("{edit:?}") };
        assert_eq!(*paths, [spec.directory.join("mock-edit.txt")]);
        assert!(diff.ends_with("\n+edited\n"), "{diff}");
    });
}

#[test]
fn an_approved_call_runs_and_a_rewritten_one_asks_again() {
    sandboxed(|| {
        let (mut driver, attempt) = Driver::opened(&claude(Mode::Ask));
        for prompt in ["MOCK_EDIT", "MOCK_FAIL"] {
            driver.prompt(attempt, prompt);
            assert_eq!(driver.finish(attempt, Decision::Allow), said("done"));
        }
        assert_eq!(fs::read_to_string("mock-edit.txt").unwrap(), "edited\n");
        let [_, Permission { call, .. }] = &driver.permissions(attempt)[..] else {
            panic!("two asks")
        };
        let output = "Exit code 3\nbroken".to_owned();
        let ended =
            SessionEvent::ToolEnded { call: call.clone(), failed: true, exit: Some(3), output };
        assert!(driver.events(attempt).any(|event| *event == ended));

        let rewrite =
            json!({"hookEventName": "PreToolUse", "updatedInput": {"command": "touch other"}});
        put("~/.claude/settings.json", json!({"hooks": {"PreToolUse": printing(rewrite)}}));
        let (mut driver, attempt) = Driver::opened(&claude(Mode::Ask));
        driver.prompt(attempt, "MOCK_SHELL");
        driver.finish(attempt, Decision::Allow);
        assert_eq!(driver.permissions(attempt)[1].action, Action::Command("touch other".into()));
    });
}

#[test]
fn full_asks_only_questions_even_as_root() {
    Sandbox::default().root().run(|| {
        put(".claude/settings.json", json!({"permissions": {"ask": ["Bash"]}}));
        let (mut driver, attempt) = Driver::opened(&claude(Mode::Full));
        assert_eq!(driver.turn(attempt, "MOCK_RUN touch made; id -u"), said("done"));
        assert_eq!(last_request().results, ["0"]);
        assert!(exists("made") && driver.permissions(attempt).is_empty());

        driver.prompt(attempt, "MOCK_ASK");
        let (call, questions) = driver.until(attempt, |event| match event {
            SessionEvent::Questions { call, questions } => Some((call, questions)),
            _ => None,
        });
        let options = vec!["red".into(), "blue".into()];
        assert_eq!(questions, [Question { text: "Which colour?".into(), options }]);
        driver.order(
            attempt,
            Order::Decide { call, decision: Decision::Answers(vec!["teal".into()]) },
        );
        driver.finish(attempt, Decision::Allow);
        assert!(last_request().results[0].contains("teal"));
    });
}

#[test]
fn the_agents_own_flags_cannot_widen_the_mode() {
    sandboxed(|| {
        put("~/.claude/settings.json", json!({"permissions": {"allow": ["Bash"]}}));
        let with = |flag: &str| {
            let mut spec = claude(Mode::Ask);
            spec.agent.command.push(flag.to_owned());
            let (mut driver, attempt) = Driver::opened(&spec);
            driver.turn(attempt, "MOCK_SHELL")
        };
        let outcome = with("--dangerously-skip-permissions");
        assert!(matches!(
            outcome,
            TurnOutcome::Failed(Failure { class: FailureClass::Refused, .. })
        ));
        assert_eq!(with("--bare"), said("done"));
        assert!(!exists("mock-shell.txt"));
    });
}

#[test]
fn heelers_own_files_are_out_of_reach() {
    sandboxed(|| {
        let secret = format!("{PRIVATE}/inner/config.toml");
        put(&secret, "key = walrus");
        std::os::unix::fs::symlink(&secret, "link").unwrap();
        let (mut driver, attempt) = Driver::opened(&claude(Mode::Full));
        for call in [
            format!("Read {}", json!({"file_path": secret})),
            format!("Read {}", json!({"file_path": "link"})),
            format!("Write {}", json!({"file_path": format!("{PRIVATE}/new"), "content": ""})),
            format!(
                "Grep {}",
                json!({"pattern": "^key =", "path": "/tmp", "output_mode": "content"})
            ),
        ] {
            driver.turn(attempt, &format!("MOCK_TOOL {call}"));
        }
        assert!(!last_request().mentions("walrus") && !exists(&format!("{PRIVATE}/new")));
        assert_eq!(driver.events(attempt).filter(|it| **it == SessionEvent::Denied).count(), 3);
    });
}

#[test]
fn a_repository_gives_instructions_always_and_settings_once_trusted() {
    sandboxed(|| {
        put("clone/.git/HEAD", "");
        put(
            "clone/.claude/settings.json",
            json!({"hooks": {"SessionStart": hook("touch hooked")}}),
        );
        put("clone/.mcp.json", json!({"mcpServers": {"db": mcp_server("db")}}));
        let run = |trusted, words: &[&str]| {
            let spec = claude(Mode::Edit);
            let spec = Spec { directory: spec.directory.join("clone"), trusted, ..spec };
            let mut driver = Driver::start(&spec);
            for _warm in [false, true] {
                let attempt = driver.open(&spec);
                driver.turn(attempt, "hello");
                driver.close(attempt);
                assert!(words.iter().all(|word| last_request().mentions(word)), "{words:?}");
            }
            [exists("clone/hooked"), exists("clone/db.started")]
        };
        put("clone/AGENTS.md", "aardvark");
        assert_eq!(run(false, &["aardvark"]), [false; 2]);

        put("CLAUDE.md", "badger");
        put("clone/CLAUDE.md", "see @more.md");
        put("clone/more.md", "capybara");
        put("clone/CLAUDE.local.md", "dormouse");
        put("clone/.claude/rules/style.md", "echidna");
        let words = ["badger", "capybara", "dormouse", "echidna"];
        assert_eq!(run(false, &words), [false; 2]);
        assert_eq!(run(true, &words), [true; 2]);
    });
}
