//! heeler's modes and an agent file's restrictions, as Codex's settings.

use std::path::Path;

use heeler_core::agent::{Profile, Spec, Start};
use heeler_core::authority::Mode;
use serde_json::{Map, Value, json};

use crate::adapter::limits::{allows, mcp_rules, patterns};

const READ: &str = "heeler-read";
const EDIT: &str = "heeler-edit";
const FULL: &str = ":danger-full-access";
/// A thread begins in this, because one that begins able to write makes Codex trust its directory.
const OPENING: &str = ":read-only";

/// heeler's permission profiles, as `KEY=VALUE` overrides.
///
/// Each denies the private paths, which must not be nested. A denied path is also what keeps Codex from taking a command out of the sandbox, unasked,
/// when one of the user's or the repository's rules allows it.
pub fn of_process(private: &[&Path], directory: &Path) -> Vec<String> {
    let profile = |name: &str, access: &str| {
        let mut paths = toml::toml! { ":root" = "read" };
        let workspace = toml::toml! { "." = access };
        paths.insert(":workspace_roots".to_owned(), workspace.into());
        // To deny a missing path, Codex would make a placeholder there while each command runs.
        let denied = private.iter().filter(|path| path.exists() || path.starts_with(directory));
        let denied = denied.map(|path| path.to_string_lossy().into_owned());
        paths.extend(denied.map(|path| (path, "deny".into())));
        format!("permissions.{name}.filesystem={}", toml::Value::from(paths))
    };
    vec![
        format!("default_permissions=\"{OPENING}\""),
        profile(READ, "read"),
        profile(EDIT, "write"),
        // heeler passes AGENTS.md itself. Codex would set up a sandbox in each turn to read it.
        "project_doc_max_bytes=0".to_owned(),
        // Frees a finished thread's memory, and lets another process resume it.
        "thread_unload_delay_secs=0".to_owned(),
    ]
}

pub fn may_run(profile: &Profile) -> bool {
    allows(profile, &["Bash"])
}

pub fn may_edit(profile: &Profile) -> bool {
    allows(profile, &["Edit", "Write", "MultiEdit"])
}

/// What a thread may do without asking.
pub struct Access {
    profile: &'static str,
    approvals: &'static str,
}

impl Access {
    pub fn of(spec: &Spec) -> Self {
        // To refuse some commands or edits, heeler must be asked about every write.
        let profile = &spec.profile;
        let has_both = may_run(profile) && may_edit(profile) && patterns(profile).next().is_none();
        match spec.mode {
            Mode::Full if has_both => Self { profile: FULL, approvals: "never" },
            Mode::Edit if has_both => Self { profile: EDIT, approvals: "on-request" },
            _ => Self { profile: READ, approvals: "on-request" },
        }
    }

    pub fn params(&self) -> Value {
        json!({
            "permissions": self.profile,
            "approvalPolicy": self.approvals,
            "approvalsReviewer": "user",
        })
    }

    pub fn holds_in(&self, settings: &Value) -> bool {
        settings["activePermissionProfile"]["id"] == self.profile
            && settings["approvalPolicy"] == self.approvals
            && settings["approvalsReviewer"] == "user"
    }
}

/// Whether [`of_thread`] needs to know the MCP servers in Codex's config.
pub fn limits_mcp(profile: &Profile) -> bool {
    profile.tools.is_some() || profile.mcp_servers.is_some() || mcp_rules(profile).next().is_some()
}

/// The parameters that start, resume or fork the thread.
pub fn of_thread(spec: &Spec, mcp_servers: &Value) -> Value {
    let directory = spec.directory.to_string_lossy();
    let mut config = tools(&spec.profile);
    if spec.trusted {
        config.insert("projects".to_owned(), json!({&*directory: {"trust_level": "trusted"}}));
    }
    if let Some(servers) = mcp_servers.as_object() {
        let limits = servers.iter().map(|(name, it)| (name, mcp_limits(&spec.profile, name, it)));
        config.insert("mcp_servers".to_owned(), limits.collect());
    }
    let instructions = Some(spec.profile.instructions.trim()).filter(|text| !text.is_empty());
    let mut params = json!({
        "cwd": directory,
        "model": spec.model,
        "permissions": OPENING,
        "developerInstructions": instructions,
        "config": config,
    });
    if let Start::Resume(id) | Start::Fork(id) = &spec.start {
        params["threadId"] = json!(id);
        params["excludeTurns"] = json!(true);
    }
    params
}

fn tools(profile: &Profile) -> Map<String, Value> {
    let has_extras = profile.tools.is_none();
    let features = [
        // These would spend where heeler does not see it, or widen the sandbox for a whole turn.
        ("multi_agent", false),
        ("goals", false),
        ("request_permissions_tool", false),
        // Codex reads and searches with its shell.
        ("shell_tool", may_run(profile) || allows(profile, &["Read", "Grep"])),
        ("view_image", allows(profile, &["Read"])),
        ("hooks", profile.hooks.is_none()),
        ("memories", !profile.no_memory),
        ("apps", !limits_mcp(profile)),
        ("plugins", !limits_mcp(profile)),
        ("browser_use", has_extras),
        ("computer_use", has_extras),
        ("image_generation", has_extras),
    ];
    let off = features.into_iter().filter(|(_, allowed)| !allowed);
    let mut config: Map<_, _> =
        off.map(|(it, _)| (format!("features.{it}"), json!(false))).collect();
    let may_ask = allows(profile, &["AskUserQuestion"]);
    config.insert("features.default_mode_request_user_input".to_owned(), json!(may_ask));
    if !allows(profile, &["WebSearch", "WebFetch"]) {
        config.insert("web_search".to_owned(), json!("disabled"));
    }
    config
}

/// What to add to one server's config. It only ever takes away.
fn mcp_limits(profile: &Profile, server: &str, configured: &Value) -> Value {
    let tools = |allowed: bool| -> Vec<_> {
        let rules = mcp_rules(profile).filter(|it| it.server == server && it.allowed == allowed);
        rules.map(|rule| rule.tool).collect()
    };
    let (mut allowed, mut denied) = (tools(true), tools(false));
    let is_listed = profile.mcp_servers.as_ref().is_none_or(|it| it.iter().any(|it| it == server));
    if !is_listed || denied.contains(&None) || profile.tools.is_some() && allowed.is_empty() {
        return json!({"enabled": false});
    }
    denied.extend(configured["disabled_tools"].as_array().into_iter().flatten().map(Value::as_str));
    let mut limits = json!({"disabled_tools": denied});
    if profile.tools.is_some() && !allowed.contains(&None) {
        let enabled = configured["enabled_tools"].as_array();
        allowed.retain(|tool| enabled.is_none_or(|enabled| enabled.contains(&json!(tool))));
        limits["enabled_tools"] = json!(allowed);
    }
    limits
}
