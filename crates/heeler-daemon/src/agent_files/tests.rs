use std::fs;

use heeler_core::agent::{Context, Effort};
use heeler_core::time::Millis;
use heeler_core::usage::Caps;

use super::*;

/// From the folders `project` and `user`.
fn load_files(files: &[(&str, &str)]) -> BTreeMap<String, Result<Profile, String>> {
    let root = tempfile::tempdir().unwrap();
    for (path, text) in files {
        let path = root.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    load(&["project", "user"].map(|folder| root.path().join(folder)))
}

fn with_keys(keys: &str) -> Result<Profile, String> {
    let file = format!("---\nname: it\n{keys}\n---\nBody.\n");
    load_files(&[("project/file.md", &file)]).remove("it").unwrap()
}

fn list(names: &[&str]) -> Vec<String> {
    names.iter().map(ToString::to_string).collect()
}

#[test]
fn every_key_is_read_in_either_case() {
    let keys = "description: Reviews\ncolor: red\ntools: read, Bash(git diff:*), Agent(a, b)\n\
        disallowed-tools: [Write]\nmodel: sonnet\nmaxTurns: 5\nisolation: worktree\n\
        permissionMode: acceptEdits\nskills: []\nmcp-servers:\n  - db\nhooks: lint\nmemory: no\n\
        effort: XHigh\nbackground: true\ncontext: fork\nmax-depth: 0\nmaxChildren: 2\n\
        budget: { tokens: 1000, cost: $1.50, time: 1h30m }";
    let profile = Profile {
        name: Some("it".into()),
        instructions: "Body.".into(),
        model: Some("sonnet".into()),
        effort: Some(Effort::Xhigh),
        mode: Some(Mode::Edit),
        worktree: true,
        tools: Some(list(&["Read", "Bash(git diff:*)", "Agent(a, b)"])),
        disallowed_tools: list(&["Write"]),
        skills: Some(Vec::new()),
        mcp_servers: Some(list(&["db"])),
        hooks: Some(list(&["lint"])),
        no_memory: true,
        max_turns: Some(5),
        background: true,
        context: Context::Fork,
        max_depth: Some(0),
        max_children: Some(2),
        budget: Caps { cost: Some(1.5.into()), tokens: Some(1000), time: Some(Millis(5_400_000)) },
    };
    assert_eq!(with_keys(keys), Ok(profile));
}

#[test]
fn a_file_as_people_write_it_equals_a_clean_one() {
    let clean = with_keys("tools: [Read]").unwrap();
    let loose = "\u{feff}\r\n---\r\nname: it\r\ndescription: Use it when: a\r\n<example>\r\n\
        user: \"b\" c\r\n</example>\r\nmodel: inherit\r\nTools: Read, a/b\r\n--- \r\n\r\nBody.\r\n";
    for saved in [loose, &loose.replace('\n', "")] {
        assert_eq!(load_files(&[("user/deep/er/A.MD", saved)])["it"].as_ref(), Ok(&clean));
    }
    assert_eq!(with_keys("tools: *").unwrap().tools, None);
}

#[test]
fn a_restriction_is_never_dropped_in_silence() {
    for (keys, line, why) in [
        ("disalowedTools: Bash", 3, "did you mean `disallowed-tools`"),
        ("description: a: b\ntols: Read", 4, "did you mean `tools`"),
        ("description: a: b\n  tools: Read", 4, ""),
        ("allowed-commands: ls", 3, "looks like a restriction"),
        ("disallowedTools: Wrte", 3, "did you mean `Write`"),
        ("tools: Bash(ls", 3, "closing parenthesis"),
        ("maxTurns: 3\nmax-turns: 30", 4, "twice"),
        ("tools: Read\ntools: Bash", 4, "duplicate"),
        ("model: a\nmaxTurns: -1", 4, "whole number"),
        ("permission-mode: careful", 3, "one of read-only"),
        ("budget: { tokns: 5 }", 3, "not `tokns`"),
        ("hooks:\n  PreToolUse: []", 3, "list of names"),
        ("tools: [Read", 3, ""),
    ] {
        let error = with_keys(keys).unwrap_err();
        assert!(error.contains(&format!("file.md:{line}: ")) && error.contains(why), "{error}");
    }
}

#[test]
fn earlier_folders_shadow_later_ones_even_when_broken() {
    let profiles = load_files(&[
        ("project/a.md", "---\nmodel: project\n---\n"),
        ("project/b.md", "---\ntools: Read\n"),
        ("project/plan.md", "---\nname: Plan\n---\nOurs."),
        ("user/a.md", "---\nmodel: user\n---\n"),
        ("user/b.md", "---\n---\n"),
        ("user/c.md", "---\n---\n"),
        ("user/notes.txt", ""),
    ]);
    let names: Vec<_> = profiles.keys().collect();
    assert_eq!(names, ["Explore", "Plan", "a", "b", "c", "general-purpose"]);
    let profile = |name: &str| profiles[name].clone();
    assert_eq!(profile("a").unwrap().model.as_deref(), Some("project"));
    assert!(profile("b").unwrap_err().contains("project/b.md:1: no second `---`"));
    assert_eq!(profile("c").unwrap().name.as_deref(), Some("c"));
    assert_eq!(profile("Plan").unwrap().instructions, "Ours.");
    assert_eq!(profile("Explore").unwrap().mode, Some(Mode::ReadOnly));
}

#[test]
fn size_nesting_and_aliases_are_bounded() {
    let sized = |bytes: usize| format!("---\n---\n{}", "x".repeat(bytes - 8));
    let profiles =
        load_files(&[("user/a.md", &sized(1 << 20)), ("user/b.md", &sized(1 + (1 << 20)))]);
    assert!(profiles["a"].is_ok());
    assert!(profiles["b"].clone().unwrap_err().ends_with("1 MiB at most"));

    let nested = |depth| format!("x: {}{}", "[".repeat(depth), "]".repeat(depth));
    assert!(with_keys(&nested(60)).is_ok() && with_keys(&nested(65)).is_err());
    let doubling = (1..60).map(|n| format!("a{n}: &a{n} [*a{0}, *a{0}]\n", n - 1));
    let error = with_keys(&format!("a0: &a0 x\n{}", String::from_iter(doubling))).unwrap_err();
    assert!(error.contains("too large"), "{error}");
}

#[test]
fn a_fuzzed_file_is_a_profile_or_has_its_fault_on_one_of_its_lines() {
    let sample = "---\nname: it\ndescription: Use it when: a\ntools: Read, Bash(git diff:*)\n\
        skills:\n  - a\nmaxTurns: 5\nbudget: { cost: $1.50, time: 1h }\n---\nBody.\n";
    heeler_testkit::fuzz(500, |mutator| {
        let source = text::as_typed(&mutator.text(&[sample]));
        if let Err(Fault { line, why }) = profile(&source) {
            assert!((1..=source.lines().count() + 1).contains(&line), "{line}: {why}");
        }
    });
}
