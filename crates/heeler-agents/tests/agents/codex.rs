//! What only Codex has: a sandbox, structured output and questions.

use std::fs;

use heeler_core::agent::*;
use heeler_core::authority::Mode;
use heeler_core::json::Json;
use heeler_testkit::{Sandbox, sandboxed};
use serde_json::json;

use crate::driver::{Driver, said, spec};
use crate::rpc::{exists, failure, home, last_request, write};

/// Has the model run a command without asking to leave the sandbox.
const QUIET: &str = r#"
export default ({ prompt, results }) => {
  const cmd = /QUIETLY (.*)/.exec(prompt)?.[1];
  if (cmd && results.length === 0) {
    return { toolCalls: [{ name: "exec_command", arguments: JSON.stringify({ cmd }) }] };
  }
};"#;

#[test]
fn each_mode_confines_commands_and_edits() {
    Sandbox::default().fixtures(QUIET).run(|| {
        let config = fs::read_to_string(home(".codex/config.toml")).unwrap();
        let wide = "sandbox_mode = \"danger-full-access\"\napproval_policy = \"never\"\n";
        let roots = "[sandbox_workspace_write]\nwritable_roots = [\"/tmp/outside\"]\n";
        write(home(".codex/config.toml"), &format!("{wide}{config}\n{roots}"));
        fs::create_dir("/tmp/outside").unwrap();
        fs::create_dir_all(".git/hooks").unwrap();
        let cases =
            [(Mode::ReadOnly, false, false), (Mode::Edit, true, false), (Mode::Full, true, true)];
        for (mode, inside, outside) in cases {
            let (mut driver, attempt) = Driver::opened(&spec("codex", mode));
            driver.turn(attempt, "QUIETLY touch run /tmp/outside/run .git/hooks/run");
            driver.turn(attempt, "MOCK_EDIT edit");
            driver.turn(attempt, "MOCK_EDIT /tmp/outside/edit");
            assert_eq!(["run", "edit"].map(exists), [inside; 2], "{mode:?}");
            let beyond = ["/tmp/outside/run", "/tmp/outside/edit", ".git/hooks/run"];
            assert_eq!(beyond.map(exists), [outside; 3], "{mode:?}");
            assert_eq!(
                driver.permissions(attempt).len(),
                usize::from(!inside) + usize::from(!outside)
            );
        }
    });
}

#[test]
fn it_takes_a_model_an_effort_and_a_schema_and_asks_questions() {
    sandboxed(|| {
        let properties =
            json!({"z": {"type": "integer"}, "gone": {"type": "string"}, "a": {"type": "boolean"}});
        let spec = Spec {
            model: Some("other-model".to_owned()),
            effort: Some(Effort::Max),
            schema: Some(Json::of(&json!({"type": "object", "properties": properties}))),
            ..spec("codex", Mode::Edit)
        };
        let (mut driver, attempt) = Driver::opened(&spec);
        assert_eq!(driver.turn(attempt, "Count"), said(r#"{"z":42,"gone":"mock","a":true}"#));
        let body = last_request().body;
        assert_eq!([&body["model"], &body["reasoning"]["effort"]], ["other-model", "xhigh"]);
        assert_eq!(driver.conversation(attempt).1.as_deref(), Some("other-model"));
        let with_null = r#"MOCK_JSON {"z":1,"gone":null,"a":true}"#;
        assert_eq!(driver.turn(attempt, with_null), said(r#"{"z":1,"a":true}"#));

        driver.prompt(attempt, "MOCK_ASK");
        let (call, questions) = driver.until(attempt, |event| match event {
            SessionEvent::Questions { call, questions } => Some((call, questions)),
            _ => None,
        });
        assert_eq!(questions[0].options, ["red", "blue"]);
        driver.order(
            attempt,
            Order::Decide { call, decision: Decision::Answers(vec!["blue".into()]) },
        );
        driver.finish(attempt, Decision::Allow);
        assert!(last_request().results[0].contains("blue"));
    });
}

#[test]
fn without_a_login_it_says_how_to_log_in() {
    sandboxed(|| {
        let config = fs::read_to_string(home(".codex/config.toml")).unwrap();
        let config = config.replace("wire_api", "requires_openai_auth = true\nwire_api");
        write(home(".codex/config.toml"), &config);
        let (mut driver, attempt) = Driver::opened(&spec("codex", Mode::Edit));
        let failure = failure(driver.turn(attempt, "Hello"));
        assert_eq!(
            failure,
            FailureClass::Login.because("Codex is not logged in. Log in with `codex login`")
        );
        driver.close(attempt);
    });
}
