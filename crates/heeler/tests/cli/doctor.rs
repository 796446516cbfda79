//! `heeler doctor`.

use std::fs;

use heeler_testkit::{Answer, StandIn, model_requests};
use serde_json::Value;

use crate::harness::{Home, Output, Running, eventually, sandboxed};

const VENDORS: [&str; 4] = ["claude", "codex", "opencode", "gemini"];

/// Has config look for these real agents where they are not.
fn hide<'a>(home: &Home, agents: impl IntoIterator<Item = &'a str>) {
    let config = fs::read_to_string(home.files().config_file()).unwrap();
    for agent in agents.into_iter().filter(|it| !config.contains(&format!("[agents.{it}]"))) {
        home.configure(&format!("[agents.{agent}]\ncommand = ['./{agent}']"));
    }
}

/// Outside the sandbox, no real agent may be started.
fn doctor(home: &Home) -> Output {
    hide(home, VENDORS);
    home.heeler("doctor --json")
}

pub fn check(home: &Home, name: &str) -> Value {
    named(&doctor(home).json(), name)
}

fn named(checks: &Value, name: &str) -> Value {
    let found = checks.as_array().unwrap().iter().find(|check| check["name"] == name);
    found.unwrap_or_else(|| panic!("no check is named {name}: {checks:#}")).clone()
}

#[track_caller]
fn assert_check(check: &Value, state: &str, said: &str) {
    assert!(check["state"] == state && check.to_string().contains(said), "{check:#}");
    assert!(check["fix"].is_string() || ["ok", "off"].contains(&state), "{check:#}");
}

#[test]
fn a_sound_set_up_passes_and_prompts_no_agent() {
    let home = Home::new();
    let checks = doctor(&home).exits(0).json();
    for name in ["config", "agent fake", "default agent", "daemon", "store", "git"] {
        assert_check(&named(&checks, name), "ok", name);
    }
    assert_check(&named(&checks, "agent codex"), "off", "not installed");
    assert_check(&named(&checks, "channels"), "off", "heeler channel add");
    assert!(named(&checks, "disk")["detail"].as_str().unwrap().ends_with("B free"));
    home.heeler("doctor").exits(0).prints("✓ default agent: fake\n");
    assert!(home.prompts().is_empty());
    home.await_no_agents();
}

#[test]
fn each_fault_of_an_agent_has_its_fix() {
    let home = Home::new();
    home.add_agent("out", &["--logged-out"]);
    home.configure("[agents.gone]\nprotocol = 'acp'\ncommand = ['no-such-agent']");
    home.configure("[agents.mute]\nprotocol = 'acp'\ncommand = ['true']");
    for (name, version) in [("old", "2.0.9"), ("new", "12.0.0")] {
        let script = format!(r#"[ $1 = auth ] && echo '{{"loggedIn": true}}' || echo {version}"#);
        home.stand_in(name, &script);
        home.configure(&format!("[agents.{name}]\nprotocol = 'claude'\ncommand = ['{name}']"));
    }
    home.stand_in("git", "echo git version 2.30.1");
    let checks = doctor(&home).exits(0).json();
    assert_check(&named(&checks, "agent out"), "warning", "Log in to out");
    assert_check(&named(&checks, "agent gone"), "warning", "`no-such-agent` was not found");
    assert_check(&named(&checks, "agent mute"), "warning", "does not work");
    assert_check(&named(&checks, "agent old"), "warning", "update it to 2.1");
    assert_check(&named(&checks, "agent new"), "ok", "tested with 2.1");
    assert_check(&named(&checks, "git"), "warning", "2.39 or newer");

    let config = fs::read_to_string(home.files().config_file()).unwrap();
    fs::write(home.files().config_file(), config.replacen("\"fake\"", "'out'", 1)).unwrap();
    assert_check(&named(&doctor(&home).exits(1).json(), "default agent"), "failed", "not ready");
}

#[test]
fn a_broken_config_or_store_fails_and_the_rest_is_still_checked() {
    let home = Home::new();
    home.files().create().unwrap();
    fs::write(home.files().store(), "no database, but long enough to be read as one".repeat(99))
        .unwrap();
    home.configure("default_agnet = 'fake'");
    let checks = doctor(&home).exits(1).json();
    assert_check(&named(&checks, "config"), "failed", "did you mean `default_agent`");
    assert_check(&named(&checks, "store"), "failed", "is damaged");
    assert_check(&named(&checks, "git"), "ok", "version");
}

#[test]
fn a_channel_is_judged_by_its_last_notice_and_sent_nothing() {
    let (home, service) = (Home::new(), StandIn::start());
    let url = service.url("/hook");
    home.configure(&format!(
        "[channels.team]\nkind = 'webhook'\nurl = '{url}'\nevents = ['failed']"
    ));
    assert_check(&check(&home, "channel team"), "ok", "heeler channel test team");
    assert!(service.received().is_empty());

    service.will(Answer::Status(403, String::new()));
    home.script("throw new Error('on purpose')");
    home.heeler("run test.js").exits(1);
    eventually("the push has failed", || home.json("inbox").to_string().contains("403"));
    assert_check(&check(&home, "channel team"), "warning", "403");
}

/// `logged_out` is the check's state without a login, and its advice.
fn tells_its_version_and_login(agent: &str, logged_out: [&str; 2]) {
    let (home, name) = (Home::in_sandbox(), format!("agent {agent}"));
    hide(&home, VENDORS.into_iter().filter(|other| *other != agent));
    let check = named(&home.json("doctor"), &name);
    assert_check(&check, "ok", "logged in");
    assert!(!check.to_string().contains("tested with"), "{check}");
    assert!(model_requests().is_empty());

    let mut doctor = home.command("doctor --json");
    doctor.env("HOME", home.tmp()).env_remove("ANTHROPIC_AUTH_TOKEN").env_remove("GEMINI_API_KEY");
    // Gemini CLI takes it for a gateway, which needs no login.
    doctor.env_remove("GOOGLE_GEMINI_BASE_URL");
    let [state, advice] = logged_out;
    assert_check(&named(&Running::start(doctor).wait().json(), &name), state, advice);
}

#[test]
fn claude_code() {
    sandboxed(|| tells_its_version_and_login("claude", ["warning", "claude auth login"]));
}

#[test]
fn codex() {
    sandboxed(|| tells_its_version_and_login("codex", ["warning", "codex login"]));
}

#[test]
fn opencode() {
    sandboxed(|| tells_its_version_and_login("opencode", ["ok", "opencode auth login"]));
}

#[test]
fn gemini_cli() {
    sandboxed(|| tells_its_version_and_login("gemini", ["warning", "GEMINI_API_KEY"]));
}
