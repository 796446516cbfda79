//! The command line and settings of a Claude Code process.

use std::path::Path;

use heeler_core::agent::{Profile, Spec, Start};
use heeler_core::authority::Mode;
use heeler_core::digest::Digest;
use serde_json::{Value, json};

use super::repository::{Instructions, is_trusted_by_claude};
use super::tool::MCP_PREFIX;
use crate::adapter::{Dialect, FILES, Launch, Reuse, Surroundings, limits};

/// All four of heeler's modes are the gate's work. `acceptEdits` would also let some commands
/// through, and root may not use `bypassPermissions`.
const MODE: &str = "--permission-mode=manual";
pub const MODE_AS_REPORTED: &str = "default";

const STREAM_JSON: &[&str] = &[
    "--print",
    "--verbose",
    "--input-format=stream-json",
    "--output-format=stream-json",
    "--include-partial-messages",
    "--permission-prompt-tool=stdio",
];

/// These would outlive the attempt, change its mode or directory, reach the user's other sessions,
/// or start agents by the hundred behind heeler's back.
const WITHHELD_TOOLS: &[&str] = &[
    "CronCreate",
    "EnterPlanMode",
    "EnterWorktree",
    "ExitPlanMode",
    "ExitWorktree",
    "ListAgents",
    "RemoteTrigger",
    "ScheduleWakeup",
    "Workflow",
];

/// A second line behind the gate's hook, which `--bare` turns off. Ask rules beat allow rules.
const ASKED_TOOLS: &[&str] =
    &["Bash", "PowerShell", "Monitor", "Edit", "Write", "NotebookEdit", "WebFetch", "mcp__*"];

/// Claude Code sets these for its commands, and so for a heeler that it starts.
const NESTING_MARKS: &[&str] = &[
    "AI_AGENT",
    "CLAUDECODE",
    "CLAUDE_CODE_CHILD_NOTES_DIR",
    "CLAUDE_CODE_CHILD_SESSION",
    "CLAUDE_CODE_ENTRYPOINT",
    "CLAUDE_CODE_EXECPATH",
    "CLAUDE_CODE_MESSAGING_SOCKET",
    "CLAUDE_CODE_MESSAGING_TOKEN",
    "CLAUDE_CODE_SESSION_ATTENDED",
    "CLAUDE_CODE_SESSION_ID",
    "CLAUDE_CODE_SSE_PORT",
    "CLAUDE_CODE_STARTER_READS_FOLDER_SETTINGS",
    "CLAUDE_EFFORT",
    "CLAUDE_PID",
];

pub fn launch(spec: &Spec, around: &Surroundings) -> Result<Launch, String> {
    check_enforceable(spec)?;
    let trusted = spec.trusted || is_trusted_by_claude(&spec.directory, around.environment);
    let untrusted = (!trusted).then(|| Instructions::find(&spec.directory, around.environment));

    let mut command = spec.agent.command.clone();
    command.extend(STREAM_JSON.iter().chain([&MODE]).map(ToString::to_string));
    command.push(format!("--settings={FILES}/settings.json"));
    command.extend(options(spec));
    let mut files = vec![("settings.json".to_owned(), settings(spec, around).to_string())];

    let mut instructions = spec.profile.instructions.clone();
    if let Some(Instructions { folders, text }) = untrusted {
        command.push("--setting-sources=user".to_owned());
        command.extend(folders.iter().map(|folder| format!("--add-dir={}", folder.display())));
        instructions = format!("{instructions}\n\n{text}");
    }
    if !instructions.is_empty() {
        command.push(format!("--append-system-prompt-file={FILES}/instructions.md"));
        files.push(("instructions.md".to_owned(), instructions));
    }

    // A cleared process has lost the conversation that its command line names.
    let reuse = if spec.start == Start::Fresh { Reuse::InTurn } else { Reuse::Never };
    let variables = variables(spec, trusted);
    Ok(Launch { command, variables, files, reuse, dialect: Dialect::Claude })
}

/// The schema, if it can be a tool's input. The prompt asks for any other, and it comes as prose.
pub fn native_schema(spec: &Spec) -> Option<Value> {
    let mut schema: Value = serde_json::from_str(spec.schema.as_ref()?.text()).ok()?;
    let is_object = schema["type"] == "object";
    let keywords = schema.as_object_mut()?;
    // Claude Code silently drops a schema that names a draft other than 7.
    keywords.shift_remove("$schema");
    let is_union = ["allOf", "anyOf", "oneOf"].iter().any(|&it| keywords.contains_key(it));
    (is_object && !is_union).then_some(schema)
}

/// It offers a tool whole or not at all, and runs all hooks or none.
fn check_enforceable(spec: &Spec) -> Result<(), String> {
    let Profile { tools, hooks, .. } = &spec.profile;
    let pattern = tools.iter().flatten().map(String::as_str).find(|tool| tool.contains('('));
    let some_hooks = hooks.iter().flatten().next().map(|_| "hooks");
    pattern.or(some_hooks).map_or(Ok(()), |restriction| Err(limits::refusal(spec, restriction)))
}

/// Each is one argument, so that no value can be taken for an option.
fn options(spec: &Spec) -> Vec<String> {
    let profile = &spec.profile;
    let mut options = vec![match &profile.tools {
        Some(tools) => format!("--tools={}", tools.join(",")),
        // Unless these are named, it searches with shell commands, and each of those asks.
        None => "--allowedTools=Glob,Grep".to_owned(),
    }];
    options.extend(spec.model.iter().map(|model| format!("--model={model}")));
    options.extend(profile.max_turns.map(|turns| format!("--max-turns={turns}")));
    if profile.mcp_servers.as_ref().is_some_and(Vec::is_empty) {
        options.push("--strict-mcp-config".to_owned());
    }
    match &spec.start {
        Start::Fresh => {}
        Start::Resume(id) => options.push(format!("--resume={id}")),
        // A copy would otherwise keep its parent's system prompt.
        Start::Fork(id) => options.extend([
            format!("--resume={id}"),
            "--fork-session".to_owned(),
            "--system-prompt-snapshot=off".to_owned(),
        ]),
    }
    options
}

fn variables(spec: &Spec, trusted: bool) -> Vec<(String, Option<String>)> {
    // What a process is told only once must keep it from attempts that need something else.
    let schema = spec.schema.as_ref().map(|schema| schema.text());
    let setup = Digest::of(&(spec.directory.to_string_lossy(), spec.mode, schema, &spec.profile));
    let mut variables = vec![("HEELER_CLAUDE_SETUP".to_owned(), Some(setup.to_string()))];
    if !trusted {
        let name = "CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD";
        variables.push((name.to_owned(), Some("1".to_owned())));
    }
    variables.extend(NESTING_MARKS.iter().map(|&name| (name.to_owned(), None)));
    variables
}

/// These outrank the user's and the repository's, down to the variables that those set.
fn settings(spec: &Spec, around: &Surroundings) -> Value {
    let profile = &spec.profile;
    let mut settings = json!({
        "permissions": {"deny": deny_rules(profile, around)},
        "crossSessionInbound": "refuse",
        "env": {"CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS": "1", "MAX_STRUCTURED_OUTPUT_RETRIES": "1"},
    });
    if spec.mode != Mode::Full {
        settings["permissions"]["ask"] = json!(ASKED_TOOLS);
        // A skill's own commands run as it loads, with no tool call.
        settings["disableSkillShellExecution"] = json!(true);
    }
    if let Some(effort) = spec.effort {
        settings["env"]["CLAUDE_CODE_EFFORT_LEVEL"] = json!(effort);
    }
    if let Some(servers) = &profile.mcp_servers {
        settings["allowedMcpServers"] =
            servers.iter().map(|it| json!({"serverName": it})).collect();
    }
    if profile.hooks.is_some() {
        settings["disableAllHooks"] = json!(true);
    }
    if profile.no_memory {
        settings["env"]["CLAUDE_CODE_DISABLE_AUTO_MEMORY"] = json!("1");
    }
    settings
}

fn deny_rules(profile: &Profile, around: &Surroundings) -> Vec<String> {
    let mut rules: Vec<_> = WITHHELD_TOOLS.iter().map(ToString::to_string).collect();
    rules.extend(profile.disallowed_tools.iter().cloned());
    for path in around.private.iter().map(|path| pattern(path)) {
        rules.extend(["Read", "Edit"].map(|tool| format!("{tool}({path})")));
    }
    if profile.tools.as_ref().is_some_and(|all| !all.iter().any(|it| it.starts_with(MCP_PREFIX))) {
        rules.push(format!("{MCP_PREFIX}*"));
    }
    if profile.no_memory {
        let moved = around.environment.get("CLAUDE_CONFIG_DIR").map(|it| pattern(it.as_ref()));
        rules.push(format!("Read({}/projects/*/memory)", moved.as_deref().unwrap_or("~/.claude")));
    }
    rules
}

/// A rule's way to name an absolute path and all below it. `?` stands for its special characters.
fn pattern(path: &Path) -> String {
    format!("/{}", path.to_string_lossy().replace(['*', '[', ']', '(', ')', '\\'], "?"))
}
