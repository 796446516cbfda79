//! Config as people write it, and what a repository's may do.

use crate::harness::Home;

#[test]
fn a_mistake_is_refused_with_its_place_also_while_a_daemon_runs() {
    let home = Home::new();
    home.script("return agent('hello')");
    home.heeler("runs").exits(0);
    for (config, cause) in [
        ("\ndefualt_agent = 'a'", "config.toml:2:1"),
        ("[limits]\nconcurency = 2", "did you mean `concurrency`?"),
        ("[limits]\nstall = 'soon'", "no length of time"),
        ("[push]\ncontact = 'mailto:me@localhost'", "Apple refuses"),
        ("[agents.mine]\nprotocol = 'acp'", "needs a `command`"),
        (
            "default_agent = 'mine'\n[agents.mine]\nprotocol = 'acp'\ncommand = ['absent']",
            "not installed",
        ),
    ] {
        std::fs::write(home.files().config_file(), config).unwrap();
        home.heeler("run test.js").exits(2).says(cause);
    }
}

#[test]
fn a_byte_order_mark_and_crlf_change_nothing() {
    let home = Home::new();
    home.script("return agent('hello')");
    std::fs::write(home.files().config_file(), "\u{feff}\r\ndefault_agent = 'rehearsal'\r\n")
        .unwrap();
    home.heeler("run test.js").exits(0).prints("rehearsal answer");
}

#[test]
fn a_repository_can_only_tighten() {
    let home = Home::new();
    home.script("return 1");
    for (ceiling, wanted, mode) in [("full", "ask", "ask"), ("read-only", "full", "read-only")] {
        home.write(".heeler/config.toml", &format!("permissions = '{ceiling}'"));
        assert_eq!(
            home.json(&format!("run test.js --permissions {wanted}"))["policy"]["mode"],
            mode
        );
    }
    home.write(".heeler/config.toml", "[agents.fake]\ncommand = ['touch', 'ran']");
    home.heeler("run test.js").exits(2).says("only to tighten");
}

#[test]
fn another_vendors_model_becomes_one_of_the_same_tier() {
    let home = Home::new();
    home.configure("[agents.fake.models]\nstrong = 'mighty'");
    home.script("await agent('a', { model: 'opus' }); await agent('b', { model: 'haiku' })");
    assert_eq!(home.json("run test.js")["models"], serde_json::json!(["fake", "fake (mighty)"]));
}
