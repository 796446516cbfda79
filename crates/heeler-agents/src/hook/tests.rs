use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use heeler_core::agent::Action;
use heeler_core::oversight::Step;
use heeler_core::session::watched::Wish;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::install::{Installer, State};
use super::*;

fn payload(event: &str, mut fields: Value) -> Payload {
    fields["hook_event_name"] = event.into();
    (fields["session_id"], fields["cwd"]) = ("abc".into(), "/shop".into());
    serde_json::from_value(fields).unwrap()
}

fn sign(vendor: Vendor, event: &str, fields: Value) -> Option<Sign> {
    payload(event, fields).sign(vendor, Audience::Heeler, &CallId("1".into()))
}

fn step(vendor: Vendor, event: &str, fields: Value) -> Step {
    match sign(vendor, event, fields) {
        Some(Sign::ToolEnded(_, step)) => step,
        other => panic!("{other:?} is no step"),
    }
}

#[test]
fn a_command_is_the_same_step_for_every_agent() {
    let folder = TempDir::new().unwrap();
    let rollout = folder.path().join("rollout.jsonl");
    fs::write(&rollout, "cut\"}\n{\"payload\":{\"item\":{\"id\":\"c1\",\"exit_code\":3}}}\n")
        .unwrap();
    let gemini = "<untrusted_context>\nOutput: broken\nExit Code: 3\nProcess Group PGID: 9\n</untrusted_context>";
    for (vendor, event, tool, mut fields) in [
        (Vendor::Claude, "PostToolUseFailure", "Bash", json!({"error": "Exit code 3\nbroken"})),
        (
            Vendor::Codex,
            "PostToolUse",
            "Bash",
            json!({"tool_response": "broken", "tool_use_id": "c1", "transcript_path": rollout}),
        ),
        (
            Vendor::Gemini,
            "AfterTool",
            "run_shell_command",
            json!({"tool_response": {"llmContent": gemini}}),
        ),
        (
            Vendor::Opencode,
            "PostToolUse",
            "bash",
            json!({"tool_response": {"output": "broken", "exit": 3}}),
        ),
    ] {
        (fields["tool_name"], fields["tool_input"]) = (tool.into(), json!({"command": "make"}));
        let expected =
            Step { exit: Some(3), failed: Some(true), ..Step::of_tool(tool, "make", "broken") };
        assert_eq!(step(vendor, event, fields), expected);
    }
}

#[test]
fn success_is_told_only_where_it_is_known() {
    let exit = |vendor, response: Value| {
        step(vendor, "PostToolUse", json!({"tool_name": "Bash", "tool_response": response})).exit
    };
    assert_eq!(exit(Vendor::Claude, json!({"stdout": "ok"})), Some(0));
    assert_eq!(exit(Vendor::Claude, json!({"backgroundTaskId": "b1"})), None);
    assert_eq!(exit(Vendor::Codex, json!("ok")), None);
}

#[test]
fn an_edit_keeps_its_change_and_a_huge_output_its_ends() {
    let input = json!({"file_path": "a.rs", "old_string": "one", "new_string": "two"});
    let output = format!("first{}last", "é".repeat(1 << 20));
    let fields = json!({"tool_name": "Edit", "tool_input": input, "tool_response": output});
    let Some(Sign::ToolEnded(Action::Edit { diff, .. }, step)) =
        sign(Vendor::Claude, "PostToolUse", fields)
    else {
        panic!("it is no edit");
    };
    assert!(diff.ends_with("-one\n+two\n") && step.input.contains("two"));
    assert!(step.output.starts_with("first") && step.output.ends_with("last"));
    assert!(step.output.len() < 70_000);
}

#[test]
fn half_a_character_costs_no_payload() {
    let json = br#"{"hook_event_name": "Stop", "session_id": "a", "cwd": "/", "prompt_response": "a\ud83d"}"#;
    let sign =
        Payload::read(json).unwrap().sign(Vendor::Gemini, Audience::Heeler, &CallId("1".into()));
    assert!(matches!(sign, Some(Sign::TurnEnded(Some(said))) if said == "a\u{fffd}"));
}

#[test]
fn a_call_too_deep_or_too_large_for_an_ask_only_notifies() {
    let nested = |depth| (0..depth).fold(json!(1), |inner, _| json!([inner]));
    let long = |bytes: usize| json!("x".repeat(bytes - 2));
    for (input, asks) in [
        (nested(64), true),
        (nested(65), false),
        (long(1 << 20), true),
        (long(1 + (1 << 20)), false),
    ] {
        let sign = sign(Vendor::Claude, "PermissionRequest", json!({"tool_input": input})).unwrap();
        assert_eq!(matches!(sign, Sign::Asks(_)), asks);
    }
}

#[test]
fn a_hook_waits_only_where_that_hides_nothing_from_a_person() {
    for (line, entrypoint, away, expected) in [
        ("claude", "cli", false, Audience::Heeler),
        ("claude -p hi", "cli", true, Audience::Nobody),
        ("claude", "sdk-ts", true, Audience::Nobody),
        ("claude", "some-editor", true, Audience::Terminal),
        ("codex", "cli", false, Audience::Terminal),
        ("codex", "", true, Audience::Heeler),
        ("codex exec hi", "", true, Audience::Nobody),
        ("opencode", "", false, Audience::Heeler),
        ("gemini", "", true, Audience::Terminal),
    ] {
        let words = shlex::split(line).unwrap();
        let environment = [("CLAUDE_CODE_ENTRYPOINT".into(), entrypoint.into())].into();
        let vendor = Vendor::named(&words[0]).unwrap();
        assert_eq!(vendor.audience(&words, &environment, away), expected, "{line}");
    }
}

#[test]
fn questions_are_asked_and_answered() {
    let questions = json!([{"question": "Which?", "options": [{"label": "red"}]}]);
    let fields = json!({"tool_name": "AskUserQuestion", "tool_input": {"questions": questions}});
    let asked = sign(Vendor::Claude, "PermissionRequest", fields.clone());
    assert!(matches!(asked, Some(Sign::Asks(Wish::Questions { .. }))));
    let answer = payload("PermissionRequest", fields).answer(Decision::Answers(vec!["red".into()]));
    let input = json!({"questions": questions, "answers": {"Which?": "red"}});
    assert_eq!(answer["hookSpecificOutput"]["decision"]["updatedInput"], input);
}

/// A user whose only agent is Claude Code.
struct User {
    folder: TempDir,
}

impl User {
    fn with_settings(text: Option<&str>) -> Self {
        let user = Self { folder: TempDir::new().unwrap() };
        fs::create_dir(user.folder.path().join(".claude")).unwrap();
        text.into_iter().for_each(|text| fs::write(user.file(), text).unwrap());
        user
    }

    fn file(&self) -> std::path::PathBuf {
        self.folder.path().join(".claude/settings.json")
    }

    fn settings(&self) -> Option<String> {
        fs::read_to_string(self.file()).ok()
    }

    /// Installs the hooks of this program, or else removes them.
    async fn hooks(&self, heeler: Option<&str>) -> State {
        let installer = Installer {
            heeler: Path::new(heeler.unwrap_or_default()),
            home: &Home::at(&self.folder.path().join("heeler")),
            environment: &[("HOME".into(), self.folder.path().display().to_string())].into(),
        };
        match heeler {
            Some(_) => installer.install(Vendor::Claude).await.state,
            None => installer.remove(Vendor::Claude).await.state,
        }
    }
}

const SETTINGS: &str = r#"{
  // Mine.
  "model": "opus",
  "hooks": {
    "Stop": [
      { "hooks": [{ "type": "command", "command": "say done" }] }
    ]
  },
  "env": {} /* Last. */
}
"#;

#[tokio::test]
async fn installing_is_idempotent_and_removing_undoes_it() {
    let windows = format!("\u{feff}{}", SETTINGS.replace('\n', "\r\n"));
    for before in [Some(SETTINGS), Some(&windows), Some("{\n\t\"model\": \"opus\"\n}"), None] {
        let user = User::with_settings(before);
        user.hooks(Some("/old/heeler")).await;
        assert_eq!(user.hooks(Some("/my tools/heeler")).await, State::Watched);
        let once = user.settings().unwrap();
        assert_eq!(once.matches("'/my tools/heeler' hook claude").count(), 12, "{once}");
        assert!(!once.contains("/old/"), "{once}");
        assert!(!once.contains('\r') || once.matches('\n').count() == once.matches("\r\n").count());

        user.hooks(Some("/my tools/heeler")).await;
        assert_eq!(user.settings(), Some(once));
        assert_eq!(user.hooks(None).await, State::Unwatched);
        assert_eq!(user.settings().as_deref(), before);
    }
}

#[tokio::test]
async fn a_file_that_is_not_understood_is_left_alone() {
    for broken in ["{\"model\": ", "[]", "{\"hooks\": 3}", "{\"hooks\": {\"Stop\": {}}}"] {
        let user = User::with_settings(Some(broken));
        assert_eq!(user.hooks(Some("/heeler")).await, State::Failed);
        assert_eq!(user.settings().as_deref(), Some(broken));
    }
}

#[tokio::test]
async fn a_linked_file_stays_linked_and_keeps_its_permissions() {
    let user = User::with_settings(None);
    let real = user.folder.path().join("dotfiles.json");
    fs::write(&real, "").unwrap();
    fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
    symlink(&real, user.file()).unwrap();
    assert_eq!(user.hooks(Some("/heeler")).await, State::Watched);
    assert!(user.file().is_symlink() && fs::read_to_string(&real).unwrap().contains("/heeler"));
    assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o640);
}
