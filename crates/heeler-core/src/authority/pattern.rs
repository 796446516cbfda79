//! Patterns for commands, paths and tools, as `--allow`, rules and agent files write them.

use std::path::Path;

use wildmatch::WildMatchPattern;

use super::shell::{self, Simple, Word};
use super::{paths, reading};
use crate::agent::{Action, Permission};
use crate::refusal::{Code, Refusal};

/// `*` is the only wildcard; no path or argument holds a NUL.
type Wildcard = WildMatchPattern<'*', '\0'>;

pub const READING: &str = "read-only";

#[derive(Debug, Clone, PartialEq)]
pub enum Pattern {
    /// `WebFetch`, `mcp__x__*`
    Tool(String),
    /// `npm test`, or if it is open, `npm test *`
    Command { words: Simple, open: bool },
    /// `read-only`: the commands that the mode of that name allows
    Reading,
    /// A compound, or what heeler cannot parse: it matches only itself.
    Verbatim(String),
    /// `Edit(src/**)`
    Edit(String),
    /// `Read(.env)`
    Read(String),
    /// `WebFetch(domain:docs.rs)`, `Agent(reviewer)`
    Subject { tool: String, subjects: Vec<String> },
}

pub fn check_pattern(pattern: &str) -> Result<(), Refusal> {
    Pattern::parse(pattern).map(drop).map_err(|why| {
        Code::BadInput.because(format!("the pattern {pattern:?} {why}")).hint(
            "write one like `npm test`, `npm test *`, `read-only`, `WebFetch` or `Edit(src/**)`",
        )
    })
}

impl Pattern {
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        let text = text.trim();
        let (tool, inner) = text.split_once('(').map_or((text, None), |(a, b)| (a, Some(b)));
        if !is_tool(tool) {
            return Self::command(text);
        }
        let Some(inner) = inner else { return Ok(Self::Tool(tool.into())) };
        match (tool, inner.strip_suffix(')').ok_or("lacks its closing parenthesis")?.trim()) {
            (_, "") => Err("has nothing in its parentheses"),
            ("Bash", "*") => Ok(Self::Tool(tool.into())),
            ("Bash", command) => match command.strip_suffix(":*") {
                Some(start) => Self::command(&format!("{start} *")),
                None => Self::command(command),
            },
            (_, path) if path.starts_with('~') => Err("must spell out the home directory"),
            ("Edit" | "Write", path) => Ok(Self::Edit(path.into())),
            ("Read", path) => Ok(Self::Read(path.into())),
            (_, subjects) if has_subject(tool) => {
                let subjects = subjects.split(',').map(|it| it.trim().into()).collect();
                Ok(Self::Subject { tool: tool.into(), subjects })
            }
            _ => Err("names a tool that takes nothing in parentheses"),
        }
    }

    fn command(text: &str) -> Result<Self, &'static str> {
        let start = text.strip_suffix(" *");
        match (shell::parse(start.unwrap_or(text)).as_deref(), start) {
            _ if text.is_empty() => Err("is empty"),
            _ if text == READING => Ok(Self::Reading),
            _ if text == "*" => Ok(Self::Command { words: Vec::new(), open: true }),
            (Some([words]), _) => Ok(Self::Command { words: words.clone(), open: start.is_some() }),
            (_, Some(_)) => Err("may end in `*` only after one plain command"),
            (_, None) if shlex::split(text).is_none() => Err("has a quote that is not closed"),
            (_, None) => Ok(Self::Verbatim(text.into())),
        }
    }

    /// Those that cannot be parsed match nothing.
    pub fn all<'a>(texts: impl IntoIterator<Item = &'a String>) -> Vec<Self> {
        texts.into_iter().filter_map(|text| Self::parse(text).ok()).collect()
    }

    /// Whether it surely matches all that the other does.
    pub fn covers(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Tool(wide), Self::Tool(tool) | Self::Subject { tool, .. }) => names(wide, tool),
            (Self::Tool(wide), Self::Command { .. } | Self::Reading | Self::Verbatim(_)) => {
                names(wide, "Bash")
            }
            (Self::Command { words: start, open: true }, Self::Command { words, .. }) => {
                words.starts_with(start) && !start.is_empty() || self == other
            }
            _ => self == other,
        }
    }

    fn matches_tool(&self, permission: &Permission) -> bool {
        let is_named = |name| names(name, &permission.tool) || names(name, usual_name(permission));
        match self {
            Self::Tool(name) => is_named(name),
            Self::Subject { tool, subjects } => {
                let listed = |it: String| subjects.iter().any(|s| Wildcard::new(s).matches(&it));
                is_named(tool) && subject(permission).is_some_and(listed)
            }
            _ => false,
        }
    }

    fn matches_part(&self, part: &[Word]) -> bool {
        let Self::Command { words, open } = self else {
            return *self == Self::Reading && reading::part_only_reads(part);
        };
        let fits = if *open { part.len() >= words.len() } else { part.len() == words.len() };
        // An assignment can change what the program is, so no wildcard stands for one.
        let assigns =
            part.first().is_some_and(|it| it.text.contains('=') && words.first() != Some(it));
        fits && !assigns && words.iter().zip(part).all(|(wanted, word)| matches_word(wanted, word))
    }

    fn path_glob(&self, action: &Action) -> Option<&str> {
        match (self, action) {
            (Self::Edit(glob), Action::Edit { .. }) | (Self::Read(glob), Action::Read { .. }) => {
                Some(glob)
            }
            _ => None,
        }
    }

    /// Whether it matches any part of a call, in the widest reading: for lists that forbid.
    pub fn touches(&self, permission: &Permission, directory: &Path) -> bool {
        self.matches_tool(permission)
            || match &permission.action {
                Action::Command(command) => {
                    matches!(self, Self::Verbatim(text) if command.contains(text))
                        || (shell::parse(command)
                            .into_iter()
                            .flatten()
                            .chain(shell::guess(command)))
                        .any(|part| (0..part.len()).any(|at| self.matches_part(&part[at..])))
                }
                Action::Edit { paths, .. } | Action::Read { paths } => {
                    self.path_glob(&permission.action).is_some_and(|glob| {
                        paths.iter().any(|path| matches_path(glob, path, directory, |_| true))
                    })
                }
                Action::Other(_) => false,
            }
    }
}

/// Whether the patterns together match every part of a call: for lists that allow.
pub fn match_whole(patterns: &[Pattern], permission: &Permission, directory: &Path) -> bool {
    patterns.iter().any(|pattern| pattern.matches_tool(permission))
        || match &permission.action {
            Action::Command(command) => {
                let matched = |part: &Simple| patterns.iter().any(|it| it.matches_part(part));
                patterns.contains(&Pattern::Verbatim(command.trim().into()))
                    || shell::parse(command).is_some_and(|parts| parts.iter().all(matched))
            }
            Action::Edit { paths, .. } | Action::Read { paths } => {
                let globs = || patterns.iter().filter_map(|it| it.path_glob(&permission.action));
                let ordinary = |name: &str| !name.starts_with('.') && !paths::is_settings(name);
                let matched = |path| globs().any(|it| matches_path(it, path, directory, ordinary));
                !paths.is_empty() && paths.iter().map(AsRef::as_ref).all(matched)
            }
            Action::Other(_) => false,
        }
}

/// Claude Code's tools begin with a capital, and those of MCP servers with `mcp__`.
pub fn is_tool(text: &str) -> bool {
    (text.starts_with(|it: char| it.is_ascii_uppercase()) || text.starts_with("mcp__"))
        && text.chars().all(|it| it.is_ascii_alphanumeric() || "_-*".contains(it))
}

/// `mcp__x` stands for all of that server's tools.
fn names(name: &str, tool: &str) -> bool {
    Wildcard::new_case_insensitive(name).matches(tool)
        || name.starts_with("mcp__")
            && tool.strip_prefix(name).is_some_and(|it| it.starts_with("__"))
}

/// What Claude Code would call a tool that another agent has its own name for.
fn usual_name(permission: &Permission) -> &str {
    match (&permission.action, permission.tool.as_str()) {
        (Action::Command(_), _) => "Bash",
        (_, tool @ ("Write" | "Grep" | "Glob")) => tool,
        (Action::Edit { .. }, _) => "Edit",
        (Action::Read { .. }, _) => "Read",
        (Action::Other(_), "Task") => "Agent",
        (Action::Other(_), "Agent") => "Task",
        (Action::Other(_), tool) => tool,
    }
}

pub fn has_subject(tool: &str) -> bool {
    matches!(tool, "WebFetch" | "Agent" | "Task" | "Skill")
}

/// The site, subagent or skill that a call is about.
pub fn subject(permission: &Permission) -> Option<String> {
    let field = |name| permission.input.get(name)?.as_str();
    let Some(url) = field("url") else {
        return field("subagent_type").or(field("skill")).map(Into::into);
    };
    let host = url.split_once("://")?.1.split(['/', '?', '#']).next()?;
    let plain = host.chars().all(|it| it.is_ascii_alphanumeric() || ".-:".contains(it));
    plain.then(|| format!("domain:{}", host.to_ascii_lowercase()))
}

fn matches_word(wanted: &Word, word: &Word) -> bool {
    let climbs = word.text.split('/').any(|name| name == "..");
    wanted.text == word.text && (wanted.glob || !word.glob)
        || wanted.glob && !climbs && Wildcard::new(&wanted.text).matches(&word.text)
}

/// A wildcard stands only for names that are `wild`.
fn matches_path(glob: &str, path: &Path, directory: &Path, wild: fn(&str) -> bool) -> bool {
    let names = paths::names(&paths::resolve(directory, path));
    // For each length, whether the glob so far matches that many names.
    let mut reached: Vec<bool> = (0..=names.len()).map(|length| length == 0).collect();
    for part in paths::names(&paths::resolve(directory, glob)) {
        let wildcard = Wildcard::new(&part);
        let mut next = vec![part == "**" && reached[0]];
        for (at, name) in names.iter().enumerate() {
            let spelt = *name == part || part.starts_with('.');
            next.push(match part.as_str() {
                "**" => reached[at + 1] || next[at] && wild(name),
                _ => reached[at] && wildcard.matches(name) && (spelt || wild(name)),
            });
        }
        reached = next;
    }
    reached[names.len()]
}
