//! Starting Gemini CLI. A policy of heeler's own outranks the user's and the repository's settings.

mod trust;

use heeler_core::agent::{Profile, Spec, Start};
use serde::Serialize;

use super::command;
use crate::adapter::limits::{Limit, allows, mcp_rules, refusal};
use crate::adapter::{Dialect, FILES, Launch, Reuse, Surroundings, instructions};

/// Gemini CLI's tools, with those of Claude Code that each stands for.
const TOOLS: &[(&str, &[&str], Verdict)] = &[
    ("run_shell_command", &["Bash"], Verdict::AskUser),
    ("list_background_processes", &["Bash"], Verdict::Allow),
    ("read_background_output", &["Bash"], Verdict::Allow),
    ("replace", &["Edit", "MultiEdit"], Verdict::AskUser),
    ("write_file", &["Write"], Verdict::AskUser),
    ("read_file", &["Read"], Verdict::Allow),
    ("read_many_files", &["Read"], Verdict::Allow),
    ("grep_search", &["Grep"], Verdict::Allow),
    ("glob", &["Glob"], Verdict::Allow),
    ("list_directory", &["Glob", "LS"], Verdict::Allow),
    ("write_todos", &["TodoWrite"], Verdict::Allow),
    ("update_topic", &["TodoWrite"], Verdict::Allow),
    ("activate_skill", &["Skill"], Verdict::Allow),
    ("web_fetch", &["WebFetch"], Verdict::AskUser),
    ("google_web_search", &["WebSearch"], Verdict::AskUser),
];

/// ACP carries no permission request of a subagent, and the mode is heeler's to set.
const UNUSABLE: &[&str] = &["invoke_agent", "enter_plan_mode"];

pub fn launch(spec: &Spec, around: &Surroundings) -> Result<Launch, String> {
    Limit::refuse(spec, &[Limit::ToolPatterns, Limit::Hooks, Limit::Memory])?;
    if matches!(spec.start, Start::Fork(_)) {
        return Err(refusal(spec, "context: fork"));
    }
    // It drops the first where the machine has policies of its own; the second then outranks the user's.
    let path = format!("{FILES}/policy.toml");
    let mut arguments = vec!["--acp", "--approval-mode", "default"];
    arguments.extend(["--admin-policy", &path, "--policy", &path]);
    if let Some(servers) = &spec.profile.mcp_servers {
        // An empty list would allow every server.
        let names = servers.iter().map(String::as_str).chain(["heeler-none"]);
        arguments.extend(names.flat_map(|name| ["--allowed-mcp-server-names", name]));
    }
    let trusted = spec.trusted || trust::is_trusted(&spec.directory, around.environment);
    let switches = [("GEMINI_CLI_NO_RELAUNCH", true), (trust::VARIABLE, trusted)];
    let policy = Policy { rule: rules(&spec.profile, around) };
    let policy = toml::to_string(&policy).map_err(|error| error.to_string())?;
    let mut files = vec![("policy.toml".to_owned(), policy)];
    if !trusted {
        let skipped = instructions::gather(&spec.directory, &["GEMINI.md", "AGENTS.md"]);
        files.push((instructions::FILE.to_owned(), skipped));
    }
    Ok(Launch {
        command: command(&spec.agent, &arguments),
        variables: switches.map(|(name, on)| (name.to_owned(), Some(on.to_string()))).into(),
        files,
        reuse: Reuse::AtOnce,
        dialect: Dialect::Gemini,
    })
}

#[derive(Serialize)]
struct Policy {
    rule: Vec<Rule>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Rule {
    tool_name: String,
    mcp_name: Option<String>,
    /// Matched against the arguments as JSON.
    args_pattern: Option<String>,
    decision: Verdict,
    /// The highest that matches wins.
    priority: u16,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
enum Verdict {
    Allow,
    AskUser,
    Deny,
}

impl Verdict {
    fn only_if(self, allowed: bool) -> Self {
        if allowed { self } else { Self::Deny }
    }
}

impl Rule {
    fn new(tool: &str, decision: Verdict, priority: u16) -> Self {
        Self { tool_name: tool.to_owned(), mcp_name: None, args_pattern: None, decision, priority }
    }

    fn given(self, text: &str) -> Self {
        Self { args_pattern: Some(regex::escape(text)), ..self }
    }
}

fn rules(profile: &Profile, around: &Surroundings) -> Vec<Rule> {
    let mut rules = vec![Rule::new("*", Verdict::AskUser.only_if(profile.tools.is_none()), 990)];
    for (name, tools, verdict) in TOOLS {
        rules.push(Rule::new(name, verdict.only_if(allows(profile, tools)), 991));
    }
    if allows(profile, &["Bash"]) {
        // Only a rule that looks at the arguments keeps it from running what it takes to be safe.
        rules.push(Rule::new("run_shell_command", Verdict::AskUser, 992).given("command"));
    }
    rules.extend(UNUSABLE.iter().map(|name| Rule::new(name, Verdict::Deny, 991)));
    for mcp in mcp_rules(profile) {
        let (verdict, priority) =
            if mcp.allowed { (Verdict::AskUser, 992) } else { (Verdict::Deny, 993) };
        let rule = Rule::new(mcp.tool.unwrap_or("*"), verdict, priority);
        rules.push(Rule { mcp_name: Some(mcp.server.to_owned()), ..rule });
    }
    if let Some(skills) = profile.skills.as_ref().filter(|_| allows(profile, &["Skill"])) {
        rules.push(Rule::new("activate_skill", Verdict::Deny, 992));
        let allow = |skill| {
            Rule::new("activate_skill", Verdict::Allow, 993).given(&format!(r#""name":"{skill}""#))
        };
        rules.extend(skills.iter().map(allow));
    }
    let private = around.private.iter().map(|path| path.to_string_lossy());
    rules.extend(private.map(|path| Rule::new("*", Verdict::Deny, 999).given(&path)));
    rules
}
