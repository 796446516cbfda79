use std::path::Path;

use serde_json::json;

use super::*;
use crate::agent::{Action, CallId, Permission, Profile};
use crate::refusal::Code;
use crate::usage::Caps;

const MODES: [Mode; 4] = [Mode::ReadOnly, Mode::Ask, Mode::Edit, Mode::Full];

fn call(tool: &str, action: Action) -> Permission {
    Permission { call: CallId("1".into()), tool: tool.into(), action, input: json!({}) }
}

pub fn command(text: &str) -> Permission {
    call("Bash", Action::Command(text.into()))
}

pub fn edit(path: &str) -> Permission {
    call("Edit", Action::Edit { paths: vec![path.into()], diff: String::new() })
}

fn read(path: &str) -> Permission {
    call("Read", Action::Read { paths: vec![path.into()] })
}

fn other(tool: &str) -> Permission {
    call(tool, Action::Other(String::new()))
}

fn fetch(url: &str) -> Permission {
    Permission { input: json!({ "url": url }), ..other("WebFetch") }
}

fn list(texts: &[&str]) -> Vec<String> {
    texts.iter().map(ToString::to_string).collect()
}

fn policy(mode: Mode, allow: &[&str]) -> Policy {
    Policy { mode, allow: list(allow) }
}

fn judge(policy: &Policy, profile: &Profile, permission: &Permission) -> &'static str {
    let private = ["/me/state/heeler/private".into()];
    let ground =
        Ground { directory: Path::new("/me/repo"), private: &private, profile, rules: &[] };
    match policy.judge(permission, &ground) {
        Ruling::Allow => "allow",
        Ruling::Deny(_) => "deny",
        Ruling::Ask => "ask",
    }
}

fn by_mode(profile: &Profile, permission: &Permission) -> String {
    MODES.map(|mode| judge(&policy(mode, &[]), profile, permission)).join(" ")
}

fn allows(patterns: &[&str], permission: &Permission) -> bool {
    let policy = policy(Mode::Ask, patterns);
    policy.check().unwrap();
    judge(&policy, &Profile::default(), permission) == "allow"
}

#[test]
fn each_mode_rules_as_documented() {
    for (permission, rulings) in [
        (read("/etc/hosts"), "allow allow allow allow"),
        (command("git diff"), "allow ask ask allow"),
        (command("make"), "deny ask ask allow"),
        (other("WebFetch"), "deny ask ask allow"),
        (edit("/me/repo/src/a.rs"), "deny ask allow allow"),
        (edit("/me/repo/.gitignore"), "deny ask allow allow"),
        (edit("/me/repo2/a.rs"), "deny ask ask allow"),
        (edit("/me/repo/../a.rs"), "deny ask ask allow"),
        (edit("/me/repo/sub/.GIT/config"), "deny ask ask allow"),
        (edit("/me/repo/.claude/settings.json"), "deny ask ask allow"),
        (edit("/me/repo/opencode.json"), "deny ask ask allow"),
        (read("/me/state/heeler/private/store.db"), "deny deny deny deny"),
        (edit("../state/heeler/private/store.db"), "deny deny deny deny"),
        (command("cat '../state/heeler/private'/x"), "deny deny deny deny"),
        (command("x=$(cat ~/state/heeler/private/x)"), "deny deny deny deny"),
        (command("ls \"${HEELER_HOME}/private\""), "deny deny deny deny"),
        (command("ls private ~/private"), "allow ask ask allow"),
    ] {
        assert_eq!(by_mode(&Profile::default(), &permission), rulings, "{permission:?}");
    }
}

#[test]
fn read_only_allows_only_what_cannot_write() {
    let ruling =
        |text| judge(&policy(Mode::ReadOnly, &["Bash"]), &Profile::default(), &command(text));
    for text in [
        "git --no-pager log --oneline -5 -- src/*.rs",
        "rg --pretty 'a|b' src 2>/dev/null | sort -u | uniq -c | head",
        "find . -name '*.rs' && sed -n '1,20p' a.rs; cat *",
    ] {
        assert_eq!(ruling(text), "allow", "{text}");
    }
    for text in [
        "git diff --output=x",
        "git log --outp x",
        "git -c core.pager=x log",
        "git diff *",
        "git branch -D x",
        "rg --pre=sh x",
        "rg -iz x",
        "sort -uo x",
        "uniq a b",
        "find . -delete",
        "find . -execdir x ';'",
        "sed -n '1w x' a",
        "sed -n 1p -i a",
        "cat a > b",
        "ls; rm x",
        "PAGER=x git log",
        "./ls",
        "echo $(rm x)",
    ] {
        assert_eq!(ruling(text), "deny", "{text}");
    }
}

#[test]
fn patterns_match_as_documented() {
    for (pattern, matched, missed) in [
        ("npm test", command(" npm  'test' 2>&1"), command("npm test x")),
        ("npm test *", command("npm test"), command("npm testx")),
        ("Bash(npm test:*)", command("npm test -- 'a; b'"), command("npm run")),
        ("npm run test:*", command("npm run test:unit"), command("npm run build")),
        ("./bin/*.sh", command("./bin/a.sh"), command("./bin/../../a.sh")),
        ("rm '*'", command("rm '*'"), command("rm *")),
        ("CI=1 make *", command("CI=1 make all"), command("CI=2 make all")),
        ("*", command("make"), command("A=1 make")),
        ("a > b; c", command("a > b; c"), command("a > b; c d")),
        ("Bash", command("a $(b)"), other("WebFetch")),
        ("WebFetch", other("WebFetch"), other("WebSearch")),
        ("WebFetch(domain:a.rs)", fetch("https://a.rs/x"), fetch("https://a.rs@b.rs/")),
        ("mcp__x__*", other("mcp__x__y"), other("mcp__xy__y")),
        ("mcp__x", other("mcp__x__y"), other("mcp__xy__y")),
        ("Edit(src/**)", edit("/me/repo/src/a/b.rs"), edit("/me/repo/src/../b.rs")),
        ("Edit(**/*.md)", edit("/me/repo/a.md"), edit("/me/repo/.claude/agents/a.md")),
        ("Edit(/tmp/*)", edit("/tmp/a"), edit("/tmp/a/b")),
        ("Edit", edit("/me/repo/.env"), edit("/me/.profile")),
    ] {
        assert!(allows(&[pattern], &matched), "{pattern} {matched:?}");
        assert!(!allows(&[pattern], &missed), "{pattern} {missed:?}");
    }
}

#[test]
fn a_pattern_for_one_command_never_matches_a_compound_that_holds_another() {
    for rest in
        ["; b", "&& b", "|| b", "| b", "& b", "\nb", "$(b)", "`b`", "\"$(b)\"", "> b", "<(b)"]
    {
        assert!(!allows(&["a *"], &command(&format!("a x {rest}"))), "{rest}");
    }
    assert!(!allows(&["a *"], &command("LD_PRELOAD=b a")));
    assert!(allows(&["a *", "b"], &command("a x && b | a")));
}

#[test]
fn bad_patterns_are_refused() {
    for pattern in [" ", "Bash(ls", "Bash()", "echo 'a", "a && b *", "Edit(~/a)", "Glob(a)"] {
        assert_eq!(check_pattern(pattern).unwrap_err().code, Code::BadInput, "{pattern}");
    }
}

#[test]
fn the_like_is_narrow() {
    for (permission, pattern) in [
        (command("cargo test -p a"), Some("cargo test *")),
        (command("npm run lint -- a"), Some("npm run lint *")),
        (command("python3 -m pytest a"), Some("python3 -m pytest *")),
        (command("ls src && git diff | head"), Some("read-only")),
        (command("git diff --output=a"), Some("git diff --output=a")),
        (command("cargo"), Some("cargo")),
        (command("python3 a.py"), Some("python3 a.py")),
        (command("sudo cargo test"), Some("sudo cargo test")),
        (command("cargo test; rm x"), Some("cargo test; rm x")),
        (command("Bash"), Some("Bash(Bash)")),
        (command("rm *"), None),
        (command("rm -r a/*"), None),
        (edit("/me/repo/src/a.rs"), Some("Edit(/me/repo/src/*)")),
        (edit("/me/repo/.git/config"), Some("Edit(/me/repo/.git/config)")),
        (fetch("https://A.rs/x"), Some("WebFetch(domain:a.rs)")),
        (other("mcp__x__y"), Some("mcp__x__y")),
        (other("bash"), None),
    ] {
        assert_eq!(like(&permission).as_deref(), pattern);
        assert!(pattern.is_none_or(|it| allows(&[it], &permission)), "{pattern:?}");
    }
}

#[test]
fn what_a_profile_excludes_is_denied_in_every_mode() {
    let profile = Profile {
        tools: Some(list(&["Read", "Bash(git:*)", "mcp__*"])),
        disallowed_tools: list(&["Bash(git push *)", "Read(**/*.env)"]),
        mcp_servers: Some(list(&["x"])),
        ..Profile::default()
    };
    for permission in [
        edit("/me/repo/a"),
        command("ls"),
        command("git status && git 'push' -f"),
        read("/me/repo/.secret/.env"),
        other("mcp__y__a"),
    ] {
        assert_eq!(by_mode(&profile, &permission), "deny deny deny deny", "{permission:?}");
    }
    assert_eq!(by_mode(&profile, &command("git status")), "allow ask ask allow");
    assert_eq!(by_mode(&profile, &other("mcp__x__a")), "deny ask ask allow");
}

#[test]
fn a_child_only_tightens() {
    let parent = policy(Mode::Ask, &["cargo *", "npm test"]);
    let child = policy(Mode::Edit, &["cargo test *", "npm *", "rm *"]);
    assert_eq!(child.within(&parent), policy(Mode::Ask, &["cargo test *", "npm test"]));
    assert_eq!(child.within(&policy(Mode::Full, &[])), child);

    let parent = Profile {
        mode: Some(Mode::ReadOnly),
        tools: Some(list(&["Read", "Bash"])),
        disallowed_tools: list(&["WebFetch"]),
        skills: Some(list(&["a"])),
        max_depth: Some(2),
        budget: Caps { tokens: Some(10), ..Caps::default() },
        ..Profile::default()
    };
    let child = Profile {
        mode: Some(Mode::Full),
        tools: Some(list(&["Edit", "Bash(ls *)"])),
        skills: Some(list(&["a", "b"])),
        max_depth: Some(9),
        budget: Caps { tokens: Some(20), ..Caps::default() },
        ..Profile::default()
    };
    let tightened =
        Profile { tools: Some(list(&["Bash(ls *)"])), max_depth: Some(1), ..parent.clone() };
    assert_eq!(child.within(&parent), tightened);
}

#[test]
fn a_mode_reads_back_from_its_name() {
    for mode in MODES {
        assert_eq!(mode.to_string().to_uppercase().parse(), Ok(mode));
    }
    assert!("yolo".parse::<Mode>().is_err());
}

#[test]
fn the_read_only_pattern_allows_each_part_that_only_reads() {
    assert!(!allows(&[], &command("ls")));
    assert!(allows(&["read-only"], &command("ls -l | grep a")));
    assert!(allows(&["read-only", "npm test"], &command("npm test | tail -5")));
    for writing in ["ls; rm a", "ls > a", "find . -delete", "cat $(make)", "read-only"] {
        assert!(!allows(&["read-only"], &command(writing)), "{writing}");
    }
    assert!(!allows(&["read-only"], &fetch("https://a.rs")));
}
