use heeler_core::agent::*;
use heeler_core::authority::Mode;
use heeler_testkit::{model_requests, sandboxed};
use serde_json::json;

use super::{claude, exists, hook, last_request, mcp_server, put};
use crate::driver::{Driver, launch, said};

fn with(profile: Profile) -> Spec {
    Spec { profile, ..claude(Mode::Full) }
}

fn list(names: &[&str]) -> Option<Vec<String>> {
    Some(names.iter().map(ToString::to_string).collect())
}

#[test]
fn an_agent_file_narrows_what_the_model_gets() {
    sandboxed(|| {
        let project = claude(Mode::Full)
            .directory
            .to_string_lossy()
            .replace(|c: char| !c.is_alphanumeric(), "-");
        let memory = format!("~/.claude/projects/{project}/memory/MEMORY.md");
        put(&memory, "mongoose");
        put(".claude/skills/kept/SKILL.md", "---\ndescription: kinkajou\n---\n");
        put(".claude/skills/lost/SKILL.md", "---\ndescription: lemming\n---\n");
        put(".claude/settings.json", json!({"hooks": {"SessionStart": hook("touch hooked")}}));
        put(
            ".mcp.json",
            json!({"mcpServers": {"kept": mcp_server("kept"), "lost": mcp_server("lost")}}),
        );
        let narrow = with(Profile {
            instructions: "You are a walrus.".into(),
            tools: list(&["Bash", "Read", "Skill", "Write"]),
            disallowed_tools: vec!["Write".into(), "Bash(touch *)".into()],
            skills: list(&["kept"]),
            mcp_servers: list(&["kept"]),
            hooks: list(&[]),
            no_memory: true,
            ..Profile::default()
        });
        let narrow = Spec { model: Some("sonnet".into()), effort: Some(Effort::Low), ..narrow };
        let (mut driver, first) = Driver::opened(&narrow);
        driver.turn(first, "hello");
        driver.close(first);
        let attempt = driver.open(&narrow);
        driver.turn(attempt, "MOCK_SHELL");
        driver.turn(attempt, &format!("MOCK_TOOL Read {}", json!({"file_path": memory})));

        let mut request = last_request();
        request.tools.retain(|tool| tool != "DeferredToolPlaceholder");
        assert_eq!(request.tools, ["Bash", "Read", "Skill"]);
        assert!(request.body["system"].to_string().contains("You are a walrus."));
        assert_eq!(request.body["output_config"]["effort"], "low");
        let model = driver.conversation(attempt).1.unwrap();
        assert!(model.contains("sonnet") && request.body["model"] == model);
        let shown = || ["kinkajou", "lemming", "mongoose"].map(|it| last_request().mentions(it));
        let made = || ["kept.started", "lost.started", "hooked", "mock-shell.txt"].map(exists);
        assert_eq!((shown(), made()), ([true, false, false], [true, false, false, false]));

        let (mut driver, attempt) = Driver::opened(&claude(Mode::Full));
        driver.turn(attempt, "MOCK_SHELL");
        assert_eq!((shown(), made()), ([true; 3], [true; 4]));
        let offered = |tool: &str| last_request().tools.contains(&tool.to_owned());
        assert!(offered("Grep") && !offered("Workflow"));
    });
}

#[test]
fn max_turns_fails_a_longer_turn() {
    sandboxed(|| {
        let (mut driver, attempt) =
            Driver::opened(&with(Profile { max_turns: Some(1), ..Profile::default() }));
        assert_eq!(driver.turn(attempt, "hello"), said("pong"));
        let failure = FailureClass::Permanent.because("Reached maximum number of turns (1)");
        assert_eq!(driver.turn(attempt, "MOCK_SHELL"), TurnOutcome::Failed(failure));
        assert_eq!(model_requests().len(), 2);
    });
}

#[test]
fn a_restriction_that_it_cannot_enforce_is_named() {
    let refusal = |profile| launch(&with(profile)).unwrap_err();
    assert!(refusal(Profile { hooks: list(&["lint"]), ..Profile::default() }).contains("`hooks`"));
    let tools = list(&["Read", "Bash(git *)"]);
    assert!(refusal(Profile { tools, ..Profile::default() }).contains("`Bash(git *)`"));
}
