//! The manual's scripts, config and links. Its command lines are tested beside the parser.

use std::fs;

use heeler_testkit::manual::{self, Page};

use crate::harness::Home;

#[test]
fn every_script_runs_on_the_rehearsal_agent() {
    let home = Home::new();
    // An example that names an agent must not reach the real one.
    ["claude", "codex", "opencode", "gemini"].iter().for_each(|it| home.stand_in(it, "exit 1"));
    for (page, script) in manual::blocks("js") {
        home.write("example.js", &script);
        let run = home.heeler(r#"run example.js --agent rehearsal --args '{"files": ["a.js"]}'"#);
        assert!(run.code == Some(0) && !run.stderr.contains("dropped"), "{page:?}: {run:#?}");
    }
}

/// A block is the user's config, unless its first line names a file of a repository.
#[test]
fn every_config_loads() {
    for (page, config) in manual::blocks("toml") {
        let home = Home::new();
        let in_repository = config.lines().next().and_then(|it| it.strip_prefix("# .heeler/"));
        let loaded = match in_repository {
            Some(file) => {
                home.write(&format!(".heeler/{file}"), &config);
                home.heeler("run review --agent rehearsal")
            }
            None => {
                // It starts no daemon, which would act on the addresses in an example.
                fs::write(home.files().config_file(), config).unwrap();
                home.write("trace.jsonl", r#"{"kind": "read", "tool": "cat"}"#);
                home.heeler("replay trace.jsonl")
            }
        };
        assert_eq!(loaded.code, Some(0), "{page:?}: {loaded:#?}");
    }
}

#[test]
fn every_agent_file_loads() {
    let home = Home::new();
    home.script("await agent('hello', { agentType: 'reviewer' })");
    for (page, file) in manual::blocks("markdown") {
        home.write(".heeler/agents/reviewer.md", &file);
        let run = home.heeler("run test.js --agent rehearsal");
        assert!(run.code == Some(0) && !run.stderr.contains("note:"), "{page:?}: {run:#?}");
    }
}

#[test]
fn every_link_leads_somewhere_and_the_readme_leads_to_every_page() {
    let pages = manual::pages();
    let mut faults = Vec::new();
    let mut unlisted: Vec<_> = pages.iter().map(|page| &page.path).collect();
    for page in &pages {
        for link in page.links.iter().filter(|link| !link.starts_with("https://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { &page.path } else { &page.path.with_file_name(file) };
            let has_anchor = || Page::read(target.clone()).anchors.iter().any(|it| it == anchor);
            if !target.exists() || !anchor.is_empty() && !has_anchor() {
                faults.push(format!("{:?} links to {link}", page.path));
            }
            if page.path.ends_with("README.md") {
                unlisted.retain(|it| *it != target && **it != page.path);
            }
        }
    }
    faults.extend(unlisted.iter().map(|page| format!("the README does not link to {page:?}")));
    assert!(faults.is_empty(), "{faults:#?}");
}
