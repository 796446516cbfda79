use std::fs;
use std::time::Duration;

use super::*;

fn load(text: impl AsRef<[u8]>) -> Result<Config, Refusal> {
    let folder = tempfile::tempdir().unwrap();
    let home = Home::at(folder.path());
    fs::write(home.config_file(), text).unwrap();
    Config::load(&home)
}

#[track_caller]
fn refusal(text: impl AsRef<[u8]>) -> String {
    load(text).err().expect("it is refused").in_full()
}

#[test]
fn a_mistyped_key_in_any_table_is_named_with_the_nearest_right_one() {
    for (table, typed, meant) in [
        ("", "defaultAgent", "default_agent"),
        ("", "channel", "channels"),
        ("[server]", "public-url", "public_url"),
        ("[limits]", "Concurrency", "concurrency"),
        ("[retention]", "transcript", "transcripts"),
        ("[cluster]", "credential", "credentials"),
        ("[runner]", "slot", "slots"),
        ("[retry]", "atempts", "attempts"),
        ("[budget]", "dayly", "daily"),
        ("[budget.daily]", "token", "tokens"),
        ("[agents.mine]", "comand", "command"),
        ("[agents.mine.models]", "fats", "fast"),
        ("[prices.mine]", "cacheRead", "cache_read"),
        ("[mcp]", "max_costs", "max_cost"),
        ("[oversight]", "stuck_mins", "stuck_minutes"),
        ("[oversight.looping]", "timeouts", "time_outs"),
        ("[channels.team]", "event", "events"),
        ("[channels.team]", "heartbeat", "heartbeats"),
        ("[channels.team.quiet_hours]", "strat", "start"),
        ("[expo]", "URL", "url"),
        ("[push]", "contacts", "contact"),
        ("[worktrees.'/shop']", "set_up", "setup"),
    ] {
        let said = refusal(format!("{table}\n{typed} = 1"));
        assert!(said.contains("config.toml:2:1: ") && said.contains(typed), "{said}");
        assert!(said.ends_with(&format!("did you mean `{meant}`?")), "{said}");
    }
}

#[test]
fn other_slips_get_their_own_advice() {
    for (text, advice) in [
        ("[limits]\ndefault_agent = 'a'", "belongs at the top level, above the first [table]"),
        ("concurrency = 2", "belongs under [limits]"),
        ("[agents.mine]\nprotocol = 'ACP'", "did you mean `acp`?"),
        ("[agents.cluade.models]\nfast = 'a'", "did you mean [agents.claude]?"),
    ] {
        assert!(refusal(text).ends_with(advice), "{}", refusal(text));
    }
}

#[test]
fn a_length_of_time_is_written_as_on_the_command_line() {
    let config = load("[limits]\ntimeout = '1d 2h'").unwrap();
    assert_eq!(config.limits.timeout.unwrap().0, Duration::from_hours(26));
}

#[test]
fn size_and_nesting_are_bounded() {
    let comment = "#".repeat(1 << 20);
    assert!(load(&comment).is_ok());
    assert!(refusal(comment + "#").contains("1 MiB at most"));
    for deep in ["a = ".to_owned() + &"[".repeat(10_000), "a.".repeat(10_000) + "a = 1"] {
        assert!(refusal(deep).contains("config.toml:1:"));
    }
}

#[test]
fn a_repository_cannot_have_a_device_read() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir_all(folder.path().join(".git")).unwrap();
    fs::create_dir(folder.path().join(".heeler")).unwrap();
    std::os::unix::fs::symlink("/dev/zero", folder.path().join(".heeler/config.toml")).unwrap();
    let refusal = Ceilings::load(folder.path(), &Home::at(folder.path())).err().unwrap();
    assert!(refusal.message.ends_with("not a regular file"), "{refusal}");
}
