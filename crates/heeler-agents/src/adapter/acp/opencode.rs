//! Starting opencode. Its permissions are fixed for a process, in an opencode agent of heeler's own.

use heeler_core::agent::{Profile, Spec};
use serde::Serialize;
use serde_json::{Map, Value, json};

use self::Verdict::{Allow, Ask, Deny};
use super::command;
use crate::adapter::limits::{Limit, allows, mcp_rules};
use crate::adapter::{Dialect, FILES, Launch, Reuse, Surroundings, instructions};

/// The agent's name, which ACP shows as a mode. Its rules come after all others, and the last wins.
pub const MODE: &str = "heeler";

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
enum Verdict {
    Allow,
    Ask,
    Deny,
}

/// opencode's permissions, with the tools of Claude Code that each stands for.
const TOOLS: &[(&str, &[&str], Verdict)] = &[
    ("bash", &["Bash"], Ask),
    ("edit", &["Edit", "Write", "MultiEdit"], Ask),
    ("read", &["Read"], Allow),
    ("lsp", &["LSP"], Allow),
    ("grep", &["Grep"], Allow),
    ("glob", &["Glob"], Allow),
    ("list", &["Glob", "LS"], Allow),
    ("todowrite", &["TodoWrite"], Allow),
    ("skill", &["Skill"], Allow),
    ("webfetch", &["WebFetch"], Ask),
    ("websearch", &["WebSearch"], Ask),
];

/// Each would hang a turn: opencode passes on no question, and no permission request of a subagent.
const UNUSABLE: &[&str] = &["task", "question", "plan_enter", "plan_exit"];

pub fn launch(spec: &Spec, around: &Surroundings) -> Result<Launch, String> {
    Limit::refuse(spec, &[Limit::ToolPatterns])?;
    let set = |name: &str, value: &str| (name.to_owned(), Some(value.to_owned()));
    let config = config(&spec.profile, around).to_string();
    let mut variables =
        vec![set("HEELER_INSTRUCTIONS", &format!("{FILES}/{}", instructions::FILE))];
    let mut files = Vec::new();
    // The user's own value may hold keys, so it can be neither copied nor replaced.
    let taken = |name| around.environment.get(name).is_some_and(|value| !value.is_empty());
    if !taken("OPENCODE_CONFIG_CONTENT") {
        variables.push(set("OPENCODE_CONFIG_CONTENT", &config));
    } else if !taken("OPENCODE_CONFIG") {
        variables.push(set("OPENCODE_CONFIG", &format!("{FILES}/opencode.json")));
        files.push(("opencode.json".to_owned(), config));
    } else {
        let why = "heeler needs OPENCODE_CONFIG or OPENCODE_CONFIG_CONTENT to set permissions";
        return Err(format!("{why}. Unset one of them"));
    }
    let mut instructions = String::new();
    if !spec.trusted {
        variables.push(set("OPENCODE_DISABLE_PROJECT_CONFIG", "1"));
        instructions = instructions::gather(&spec.directory, &["AGENTS.md", "CLAUDE.md"]);
    }
    files.push((instructions::FILE.to_owned(), instructions + &spec.profile.instructions));
    if spec.profile.hooks.is_some() {
        // Its hooks are plugins, which can only be turned off all together.
        variables.push(set("OPENCODE_PURE", "1"));
    }
    Ok(Launch {
        command: command(&spec.agent, &["acp"]),
        variables,
        files,
        reuse: Reuse::AtOnce,
        dialect: Dialect::Opencode,
    })
}

fn config(profile: &Profile, around: &Surroundings) -> Value {
    let mut agent = json!({"mode": "primary", "permission": permissions(profile, around)});
    if let Some(most) = profile.max_turns {
        agent["steps"] = most.into();
    }
    json!({
        "default_agent": MODE,
        // A title costs a request to the model, and heeler names its sessions itself.
        "agent": {MODE: agent, "title": {"disable": true}},
        "instructions": ["{env:HEELER_INSTRUCTIONS}"],
        "experimental": {"continue_loop_on_deny": true},
    })
}

fn permissions(profile: &Profile, around: &Surroundings) -> Map<String, Value> {
    let mut rules = Map::new();
    let mut rule = |name: &str, verdict: Value| {
        rules.shift_remove(name);
        rules.insert(name.to_owned(), verdict);
    };
    let ask_if = |allowed| json!(if allowed { Ask } else { Deny });
    rule("*", ask_if(profile.tools.is_none() && profile.mcp_servers.is_none()));
    for server in profile.mcp_servers.iter().flatten() {
        rule(&format!("{server}_*"), ask_if(profile.tools.is_none()));
    }
    for mcp in mcp_rules(profile) {
        rule(&format!("{}_{}", mcp.server, mcp.tool.unwrap_or("*")), ask_if(mcp.allowed));
    }
    for (name, tools, verdict) in TOOLS {
        rule(name, json!(if allows(profile, tools) { *verdict } else { Deny }));
    }
    if let Some(skills) = profile.skills.as_ref().filter(|_| allows(profile, &["Skill"])) {
        rule("skill", patterns(Deny, skills.iter().cloned(), Allow));
    }
    for name in UNUSABLE {
        rule(name, json!(Deny));
    }
    // heeler watches for loops itself, and an edit or command is asked about wherever it goes.
    rule("doom_loop", json!(Allow));
    let folders = around.private.iter().filter_map(|path| match path.is_dir() {
        true => Some(*path),
        false => path.parent(),
    });
    let private = folders.map(|folder| format!("{}/*", folder.display()));
    rule("external_directory", patterns(Allow, private, Deny));
    rules
}

fn patterns(usually: Verdict, exceptions: impl Iterator<Item = String>, instead: Verdict) -> Value {
    let exceptions = exceptions.map(|pattern| (pattern, instead));
    let all = [("*".to_owned(), usually)].into_iter().chain(exceptions);
    all.map(|(pattern, verdict)| (pattern, json!(verdict))).collect()
}
