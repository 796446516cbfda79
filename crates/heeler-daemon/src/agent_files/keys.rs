//! What each key of the front matter means. An error goes on from the key's name.

use std::time::Duration;

use heeler_core::agent::{Context, Effort, Profile};
use heeler_core::authority::Mode;
use heeler_core::time::Millis;
use heeler_core::usage::Caps;
use serde_json::Value;

use super::tools;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Key {
    Name,
    Tools,
    DisallowedTools,
    Model,
    MaxTurns,
    Isolation,
    PermissionMode,
    Skills,
    McpServers,
    Hooks,
    Memory,
    Effort,
    Background,
    Context,
    MaxDepth,
    MaxChildren,
    Budget,
}

const KEYS: [(&str, Key); 17] = [
    ("name", Key::Name),
    ("tools", Key::Tools),
    ("disallowed-tools", Key::DisallowedTools),
    ("model", Key::Model),
    ("max-turns", Key::MaxTurns),
    ("isolation", Key::Isolation),
    ("permission-mode", Key::PermissionMode),
    ("skills", Key::Skills),
    ("mcp-servers", Key::McpServers),
    ("hooks", Key::Hooks),
    ("memory", Key::Memory),
    ("effort", Key::Effort),
    ("background", Key::Background),
    ("context", Key::Context),
    ("max-depth", Key::MaxDepth),
    ("max-children", Key::MaxChildren),
    ("budget", Key::Budget),
];

/// An unknown key with one of these in it was probably meant to restrict.
const RESTRICTING: [&str; 19] = [
    "allow",
    "block",
    "budget",
    "cost",
    "deny",
    "denied",
    "disable",
    "forbid",
    "isolat",
    "limit",
    "max",
    "mcp",
    "permission",
    "readonly",
    "restrict",
    "sandbox",
    "token",
    "tool",
    "worktree",
];

/// `None` for a key that changes nothing, such as `description` or `color`.
pub fn recognise(name: &str) -> Result<Option<Key>, String> {
    let name = letters(name);
    let near = |(known, _): &&(&str, Key)| is_near(&name, &letters(known));
    if let Some((_, key)) = KEYS.iter().find(|(known, _)| letters(known) == name) {
        Ok(Some(*key))
    } else if let Some((known, _)) = KEYS.iter().find(near) {
        Err(format!("is not a key; did you mean `{known}`?"))
    } else if RESTRICTING.iter().any(|word| name.contains(word)) {
        let keys = KEYS.map(|(known, _)| known).join(", ");
        Err(format!("looks like a restriction, but is not a key; the keys are {keys}"))
    } else {
        Ok(None)
    }
}

/// A slip of the finger apart.
pub fn is_near(name: &str, known: &str) -> bool {
    strsim::osa_distance(name, known) <= 1 + known.len() / 8
}

/// The same for kebab, camel and snake case.
fn letters(name: &str) -> String {
    name.replace(['-', '_', ' '], "").to_lowercase()
}

impl Key {
    /// A key without a value is as good as absent.
    pub fn set(self, profile: &mut Profile, value: &Value) -> Result<(), String> {
        match self {
            _ if value.is_null() => {}
            Self::Name => profile.name = Some(scalar(value)?).filter(|it| !it.is_empty()),
            Self::Model => {
                profile.model = Some(scalar(value)?).filter(|it| letters(it) != "inherit")
            }
            Self::Tools => profile.tools = tools::allowed(list(value)?)?,
            Self::DisallowedTools => profile.disallowed_tools = tools::disallowed(list(value)?)?,
            Self::Skills => profile.skills = Some(list(value)?),
            Self::McpServers => profile.mcp_servers = Some(list(value)?),
            Self::Hooks => profile.hooks = Some(list(value)?),
            Self::MaxTurns => profile.max_turns = Some(count(value, 1)?),
            Self::MaxDepth => profile.max_depth = Some(count(value, 0)?),
            Self::MaxChildren => profile.max_children = Some(count(value, 0)?),
            Self::Budget => profile.budget = budget(value)?,
            Self::PermissionMode => profile.mode = Some(one_of(value, &MODES)?),
            Self::Effort => profile.effort = Some(one_of(value, &EFFORTS)?),
            Self::Memory => profile.no_memory = !one_of(value, &MEMORIES)?,
            Self::Isolation => {
                profile.worktree = one_of(value, &[("worktree", true), ("none", false)])?
            }
            Self::Background => {
                profile.background = one_of(value, &[("true", true), ("false", false)])?
            }
            Self::Context => {
                profile.context =
                    one_of(value, &[("fresh", Context::Fresh), ("fork", Context::Fork)])?;
            }
        }
        Ok(())
    }
}

/// heeler's names, then Claude Code's.
const MODES: [(&str, Mode); 11] = [
    ("read-only", Mode::ReadOnly),
    ("ask", Mode::Ask),
    ("edit", Mode::Edit),
    ("full", Mode::Full),
    ("plan", Mode::ReadOnly),
    ("dontAsk", Mode::ReadOnly),
    ("default", Mode::Ask),
    ("manual", Mode::Ask),
    ("acceptEdits", Mode::Edit),
    ("auto", Mode::Edit),
    ("bypassPermissions", Mode::Full),
];
const EFFORTS: [(&str, Effort); 5] = [
    ("low", Effort::Low),
    ("medium", Effort::Medium),
    ("high", Effort::High),
    ("xhigh", Effort::Xhigh),
    ("max", Effort::Max),
];
const MEMORIES: [(&str, bool); 6] = [
    ("true", true),
    ("false", false),
    ("none", false),
    ("user", true),
    ("project", true),
    ("local", true),
];

fn scalar(value: &Value) -> Result<String, String> {
    match value {
        Value::String(text) => Ok(text.trim().into()),
        Value::Bool(_) | Value::Number(_) => Ok(value.to_string()),
        _ => Err("takes one value".into()),
    }
}

fn one_of<T: Copy>(value: &Value, choices: &[(&str, T)]) -> Result<T, String> {
    let given = scalar(value)?;
    let choice = choices.iter().find(|(name, _)| letters(name) == letters(&given));
    choice.map(|(_, meaning)| *meaning).ok_or_else(|| {
        let names: Vec<_> = choices.iter().map(|(name, _)| *name).collect();
        format!("cannot be `{given}`; it takes one of {}", names.join(", "))
    })
}

fn count<T: TryFrom<u64>>(value: &Value, least: u64) -> Result<T, String> {
    let number = scalar(value)?.parse().ok().filter(|number| *number >= least);
    (number.and_then(|it| T::try_from(it).ok()))
        .ok_or_else(|| format!("takes a whole number from {least} up, not {value}"))
}

/// A YAML list, or names apart by commas or spaces. Parentheses hold an entry together.
fn list(value: &Value) -> Result<Vec<String>, String> {
    let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    let texts: Option<Vec<&str>> = items.iter().map(Value::as_str).collect();
    let text =
        texts.ok_or("takes a list of names; heeler runs no definitions from an agent file")?;
    let mut depth = 0;
    let parts = |character: char| {
        depth += i32::from(character == '(') - i32::from(character == ')');
        depth == 0 && (character == ',' || character.is_whitespace())
    };
    Ok(text.join(",").split(parts).filter(|it| !it.is_empty()).map(Into::into).collect())
}

fn budget(value: &Value) -> Result<Caps, String> {
    let mut caps = Caps::default();
    for (name, value) in value.as_object().ok_or("takes `tokens`, `cost` and `time`")? {
        let text = scalar(value)?;
        let positive =
            |text: &str| text.parse().ok().filter(|it: &f64| it.is_finite() && *it > 0.0);
        match letters(name).as_str() {
            "tokens" => caps.tokens = Some(count(value, 1)?),
            "cost" => {
                let dollars = positive(text.trim_start_matches('$'));
                caps.cost = Some(dollars.ok_or("takes a `cost` in dollars, such as 1.50")?.into());
            }
            "time" => {
                let seconds = positive(&text).and_then(|it| Duration::try_from_secs_f64(it).ok());
                let time = seconds.map(Millis::from).or(text.parse().ok()).filter(|it| it.0 > 0);
                caps.time = Some(time.ok_or("takes a `time` such as 90s or 1h30m")?);
            }
            _ => return Err(format!("takes `tokens`, `cost` and `time`, not `{name}`")),
        }
    }
    Ok(caps)
}
