use std::{env, fs};

use heeler_core::agent::*;
use heeler_core::authority::Mode;
use heeler_core::time::Time;
use heeler_testkit::{eventually, model_requests, sandboxed};
use serde_json::json;

use super::{claude, exists, last_request, put};
use crate::driver::{Driver, launch, said};

#[track_caller]
fn failure(outcome: TurnOutcome) -> Failure {
    let TurnOutcome::Failed(failure) = outcome else { panic!("{outcome:?} is no failure") };
    failure
}

#[test]
fn a_warm_process_keeps_nothing_of_the_last_attempt() {
    sandboxed(|| {
        let spec = claude(Mode::Full);
        let (mut driver, first) = Driver::opened(&spec);
        assert_eq!(driver.turn(first, "MOCK_RUN mkdir walrus && cd walrus"), said("done"));
        assert_eq!(driver.turn(first, "MOCK_ECHO hello"), said("hello"));
        let texts = driver.events(first).filter_map(|event| match event {
            SessionEvent::Text(text) => Some(text.as_str()),
            _ => None,
        });
        assert_eq!(texts.collect::<String>(), "donehello");
        assert!(!driver.adapter.is_clean());
        driver.close(first);
        assert!(driver.adapter.is_clean());

        let second = driver.open(&spec);
        assert_eq!(driver.turn(second, "MOCK_SHELL"), said("done"));
        assert!(exists("mock-shell.txt") && !last_request().mentions("walrus"));
        assert_ne!(driver.conversation(first).0, driver.conversation(second).0);
        let (before, after) = (driver.usage(first), driver.usage(second));
        assert_eq!((before.tokens(), after.tokens()), (330, 220));
        assert_eq!(before.cost.unwrap().0 / 3, after.cost.unwrap().0 / 2);

        let others = [
            Spec { directory: spec.directory.join("walrus"), ..spec.clone() },
            Spec { schema: Some("{}".parse().unwrap()), ..spec.clone() },
            Spec { model: Some("haiku".into()), ..spec.clone() },
        ];
        assert!(others.iter().all(|other| launch(other) != launch(&spec)));
    });
}

#[test]
fn a_prompt_is_plain_text() {
    sandboxed(|| {
        put("note.txt", "walrus");
        let (mut driver, attempt) = Driver::opened(&claude(Mode::Ask));
        for text in ["/clear", "see @note.txt"] {
            assert_eq!(driver.turn(attempt, text), said("pong"));
            assert_eq!(last_request().prompt, text);
        }
        assert!(!last_request().mentions("walrus"));
    });
}

#[test]
fn an_answer_to_a_schema_is_never_retried_unseen() {
    sandboxed(|| {
        let schema = json!({
            "$schema": "https://json-schema.org/draft/2020-12/schema",
            "type": "object",
            "properties": {"a": {"type": "string"}, "b": {"type": "integer"}},
            "required": ["b"],
        });
        let schema = Some(schema.to_string().parse().unwrap());
        let spec = Spec { schema, ..claude(Mode::ReadOnly) };
        let (mut driver, attempt) = Driver::opened(&spec);
        for answer in [r#"{"b":"wrong"}"#, r#"{"z":1,"b":2}"#] {
            assert_eq!(driver.turn(attempt, &format!("MOCK_JSON {answer}")), said(answer));
        }
        driver.close(attempt);
        let attempt = driver.open(&spec);
        assert_eq!(driver.turn(attempt, "MOCK_ECHO prose"), said("prose"));
        assert_eq!(model_requests().len(), 3);
        assert_eq!(last_request().schema.unwrap()["required"], json!(["b"]));
    });
}

#[test]
fn a_turn_lasts_as_long_as_its_background_subagent() {
    sandboxed(|| {
        let (mut driver, attempt) = Driver::opened(&claude(Mode::Edit));
        // The escape hides the subagent's word from the mock's reading of this prompt.
        let input = r#"{"description": "d", "prompt": "MOCK\u005fRUN sleep 1; touch late", "run_in_background": true}"#;
        driver.prompt(attempt, &format!("MOCK_TOOL Agent {input}"));
        assert_eq!(driver.finish(attempt, Decision::Allow), said("done"));
        assert!(exists("late"));
        assert_eq!(driver.permissions(attempt).len(), 1);
        assert_eq!(driver.usage(attempt).tokens(), 110 * model_requests().len() as u64);
        driver.close(attempt);
        assert!(!driver.adapter.is_clean());
    });
}

#[test]
fn an_interrupt_ends_the_turn_and_keeps_the_conversation() {
    sandboxed(|| {
        let (mut driver, attempt) = Driver::opened(&claude(Mode::Ask));
        // Before the process is ready, and then before it has started on the prompt.
        for _ in 0..2 {
            driver.prompt(attempt, "MOCK_SLOW");
            driver.interrupt(attempt);
            assert_eq!(driver.finish(attempt, Decision::Allow), TurnOutcome::Interrupted);
            assert_eq!(driver.turn(attempt, "walrus"), said("pong"));
        }

        let spent = driver.usage(attempt).tokens();
        driver.prompt(attempt, "MOCK_SHELL");
        driver.until(attempt, |event| matches!(event, SessionEvent::Permission(_)).then_some(()));
        assert_eq!(driver.usage(attempt).tokens(), spent + 110, "usage streams within a turn");
        driver.interrupt(attempt);
        driver.until(attempt, |it| matches!(it, SessionEvent::Withdrawn { .. }).then_some(()));
        assert_eq!(driver.finish(attempt, Decision::Allow), TurnOutcome::Interrupted);
        assert!(!exists("mock-shell.txt"));

        driver.prompt(attempt, "MOCK_SLOW");
        eventually("the model is asked", || last_request().prompt == "MOCK_SLOW");
        assert!(last_request().mentions("walrus"));
        driver.close(attempt);
        assert!(driver.adapter.is_clean());
    });
}

#[test]
fn a_conversation_is_resumed_or_forked_without_its_old_cost() {
    sandboxed(|| {
        let start = |start| Driver::opened(&Spec { start, ..claude(Mode::Ask) });
        let (mut driver, attempt) = start(Start::Fresh);
        driver.turn(attempt, "walrus");
        let (id, usage) = (driver.conversation(attempt).0, driver.usage(attempt));
        eventually("the conversation is saved", || {
            let projects = fs::read_dir(env::home_dir().unwrap().join(".claude/projects"))
                .into_iter()
                .flatten();
            let mut saved =
                projects.flat_map(|it| fs::read_to_string(it?.path().join(format!("{id}.jsonl"))));
            saved.any(|text| text.contains("pong"))
        });
        drop(driver);

        for (from, same) in [(Start::Fork(id.clone()), false), (Start::Resume(id.clone()), true)] {
            let (mut driver, attempt) = start(from);
            assert_eq!(driver.turn(attempt, "again"), said("pong"));
            assert!(last_request().mentions("walrus"));
            assert_eq!(driver.conversation(attempt).0 == id, same);
            assert_eq!(driver.usage(attempt), usage);
        }
        let (mut driver, attempt) = start(Start::Resume(id.replace(|c| c != '-', "0")));
        assert_eq!(failure(driver.turn(attempt, "again")).class, FailureClass::CannotResume);
        driver.close(attempt);
    });
}

#[test]
fn failures_have_their_class() {
    sandboxed(|| {
        let with = |setting: &str| {
            let mut spec = claude(Mode::Ask);
            spec.agent.command = ["env", setting, "claude"].map(String::from).into();
            Driver::opened(&spec)
        };
        let (mut driver, attempt) = with("CLAUDE_CODE_MAX_RETRIES=1");
        let quota = failure(driver.turn(attempt, "MOCK_QUOTA"));
        assert_eq!(quota, FailureClass::Quota { reset: None }.because("Credit balance is too low"));
        let limit = failure(driver.turn(attempt, "MOCK_RATELIMIT"));
        assert_eq!(limit.class, FailureClass::RateLimit { reset: None });
        assert!(driver.events(attempt).any(|event| matches!(event, SessionEvent::Retrying(_))));
        assert!(driver.adapter.handle_line("junk", Time(0), &mut Default::default()).is_err());

        for setting in ["ANTHROPIC_AUTH_TOKEN=wrong", "ANTHROPIC_AUTH_TOKEN="] {
            let (mut driver, attempt) = with(setting);
            let login = failure(driver.turn(attempt, "MOCK_AUTH"));
            assert_eq!(login.class, FailureClass::Login);
            assert!(login.message.contains("claude auth login"), "{login:?}");
        }
    });
}
