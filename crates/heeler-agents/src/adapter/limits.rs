//! The restrictions of an agent file, for agents that have other tools than Claude Code's.

use heeler_core::agent::{Profile, Spec};

/// Tools whose every call is either put to the core, which applies patterns, or impossible.
const JUDGED: &[&str] = &["Bash", "Edit", "MultiEdit", "Write", "Task", "Agent"];

/// A kind of restriction that not every agent can enforce.
#[derive(Clone, Copy)]
pub enum Limit {
    Tools,
    /// A limit by arguments, such as `Read(src/**)`, on a tool that the core is not asked about.
    ToolPatterns,
    /// A pattern such as `Bash(cat:*)` that would have to stop a command that only reads.
    ReadingCommands,
    Skills,
    McpServers,
    Hooks,
    Memory,
    MaxTurns,
}

impl Limit {
    pub const ALL: &[Self] =
        &[Self::Tools, Self::Skills, Self::McpServers, Self::Hooks, Self::Memory, Self::MaxTurns];

    /// Fails if the spec has any of these, and names them.
    pub fn refuse(spec: &Spec, limits: &[Self]) -> Result<(), String> {
        let found: Vec<_> = limits.iter().filter_map(|it| it.as_written(&spec.profile)).collect();
        if found.is_empty() { Ok(()) } else { Err(refusal(spec, &found.join("` or `"))) }
    }

    fn as_written(self, profile: &Profile) -> Option<&str> {
        match self {
            Self::Tools if profile.tools.is_some() => Some("tools"),
            Self::Tools => (!profile.disallowed_tools.is_empty()).then_some("disallowedTools"),
            Self::ToolPatterns => patterns(profile).find(|it| !JUDGED.contains(&tool_of(it))),
            Self::ReadingCommands => patterns(profile).find(|pattern| {
                let is_denial = profile.disallowed_tools.iter().any(|it| it == pattern);
                tool_of(pattern) == "Bash" && (is_denial || !allows(profile, &["Read"]))
            }),
            Self::Skills => profile.skills.is_some().then_some("skills"),
            Self::McpServers => profile.mcp_servers.is_some().then_some("mcp-servers"),
            Self::Hooks => profile.hooks.is_some().then_some("hooks"),
            Self::Memory => profile.no_memory.then_some("memory"),
            Self::MaxTurns => profile.max_turns.is_some().then_some("maxTurns"),
        }
    }
}

pub fn refusal(spec: &Spec, restriction: &str) -> String {
    let agent = &spec.agent.name;
    format!(
        "{agent} cannot enforce the agent file's `{restriction}`. Use another agent, or drop it"
    )
}

fn named_tools(profile: &Profile) -> impl Iterator<Item = &str> {
    profile.tools.iter().flatten().chain(&profile.disallowed_tools).map(String::as_str)
}

/// The entries that limit a tool by its arguments, such as `Bash(git:*)`.
pub fn patterns(profile: &Profile) -> impl Iterator<Item = &str> {
    named_tools(profile).filter(|entry| entry.contains('('))
}

fn tool_of(entry: &str) -> &str {
    entry.split_once('(').map_or(entry, |(tool, _)| tool)
}

/// Whether the agent may have a tool that does the work of any of these of Claude Code's.
pub fn allows(profile: &Profile, tools: &[&str]) -> bool {
    let is_listed = |list: &Vec<String>| list.iter().any(|entry| tools.contains(&tool_of(entry)));
    let is_denied = profile.disallowed_tools.iter().any(|entry| tools.contains(&entry.as_str()));
    profile.tools.as_ref().is_none_or(is_listed) && !is_denied
}

/// A rule for one MCP server: for one of its tools, or for all.
pub struct McpRule<'a> {
    pub server: &'a str,
    pub tool: Option<&'a str>,
    pub allowed: bool,
}

/// What the tool lists say of `mcp__SERVER` and `mcp__SERVER__TOOL`. A later rule wins.
pub fn mcp_rules(profile: &Profile) -> impl Iterator<Item = McpRule<'_>> {
    let listed = profile.tools.as_ref().map_or(0, Vec::len);
    named_tools(profile).enumerate().filter_map(move |(index, name)| {
        let name = name.strip_prefix("mcp__")?;
        let (server, tool) = name.split_once("__").unwrap_or((name, "*"));
        let reachable =
            profile.mcp_servers.as_ref().is_none_or(|it| it.iter().any(|s| s == server));
        let allowed = index < listed && reachable;
        Some(McpRule { server, tool: (tool != "*").then_some(tool), allowed })
    })
}
