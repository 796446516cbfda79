//! What an agent may do without a person.

use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::pattern::{self, Pattern};
use super::{paths, reading};
use crate::agent::{Action, Permission, Profile};
use crate::refusal::{Code, Refusal};
use crate::text;

/// From the strictest to the widest.
#[derive(
    Debug, Default, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Mode {
    ReadOnly,
    Ask,
    #[default]
    Edit,
    Full,
}

impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(f)
    }
}

impl FromStr for Mode {
    type Err = Refusal;

    fn from_str(text: &str) -> Result<Self, Refusal> {
        let letters = |name: &str| name.replace(['-', '_'], "").to_ascii_lowercase();
        [Self::ReadOnly, Self::Ask, Self::Edit, Self::Full]
            .into_iter()
            .find(|mode| letters(&mode.to_string()) == letters(text))
            .ok_or_else(|| {
                Code::BadInput.because(format!("{text:?} is not read-only, ask, edit or full"))
            })
    }
}

#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Policy {
    pub mode: Mode,
    /// Patterns for commands and tools that need no ask.
    pub allow: Vec<String>,
}

/// Where a session stands when it calls a tool.
#[derive(Debug, Clone, Copy)]
pub struct Ground<'a> {
    pub directory: &'a Path,
    /// heeler's own files and folders.
    pub private: &'a [PathBuf],
    pub profile: &'a Profile,
    /// The patterns of "allow the like".
    pub rules: &'a [String],
}

#[derive(Debug, Clone, PartialEq)]
pub enum Ruling {
    Allow,
    /// With the reason, for the agent to read.
    Deny(String),
    Ask,
}

impl Policy {
    pub fn check(&self) -> Result<(), Refusal> {
        self.allow.iter().try_for_each(|pattern| pattern::check_pattern(pattern))
    }

    /// The profile's mode holds if it is the stricter.
    pub fn judge(&self, permission: &Permission, ground: &Ground) -> Ruling {
        if ground.is_private(&permission.action) {
            return Ruling::Deny("heeler's own files are closed to agents".into());
        }
        if ground.excludes(permission) {
            return Ruling::Deny(format!(
                "the agent file excludes this use of {}",
                permission.tool
            ));
        }
        match (self.mode.min(ground.profile.mode.unwrap_or(Mode::Full)), &permission.action) {
            (Mode::Full, _) | (_, Action::Read { .. }) => Ruling::Allow,
            (Mode::ReadOnly, Action::Command(it)) if reading::only_reads(it) => Ruling::Allow,
            (Mode::ReadOnly, _) => Ruling::Deny(READ_ONLY.into()),
            (Mode::Edit, Action::Edit { paths, .. }) if ground.is_work(paths) => Ruling::Allow,
            _ if self.allows(permission, ground) => Ruling::Allow,
            _ => Ruling::Ask,
        }
    }

    fn allows(&self, permission: &Permission, ground: &Ground) -> bool {
        let mut patterns = Pattern::all(self.allow.iter().chain(ground.rules));
        if matches!(&permission.action, Action::Edit { paths, .. } if !ground.is_work(paths)) {
            // Only a pattern that names the place reaches settings, or outside the directory.
            patterns.retain(|pattern| matches!(pattern, Pattern::Edit(_)));
        }
        pattern::match_whole(&patterns, permission, ground.directory)
    }
}

const READ_ONLY: &str = "this session is read-only: it may read files, and run plain commands \
    such as ls, cat, grep, rg, find, git diff and git log, without cd, variables or redirection";

impl Ground<'_> {
    fn is_work(&self, paths: &[PathBuf]) -> bool {
        !paths.is_empty() && paths.iter().all(|path| paths::is_work(self.directory, path))
    }

    fn is_private(&self, action: &Action) -> bool {
        self.private.iter().any(|private| match action {
            Action::Command(command) => paths::command_names(command, self.directory, private),
            Action::Edit { paths, .. } | Action::Read { paths } => {
                paths.iter().any(|path| paths::resolve(self.directory, path).starts_with(private))
            }
            Action::Other(_) => false,
        })
    }

    fn excludes(&self, permission: &Permission) -> bool {
        let Profile { tools, disallowed_tools, skills, mcp_servers, .. } = self.profile;
        let outside = |list: &Option<Vec<String>>, pattern: fn(&String) -> String| {
            list.as_ref().is_some_and(|list| {
                let patterns: Vec<String> = list.iter().map(pattern).collect();
                !pattern::match_whole(&Pattern::all(&patterns), permission, self.directory)
            })
        };
        outside(tools, String::clone)
            || permission.tool == "Skill" && outside(skills, |it| format!("Skill({it})"))
            || permission.tool.starts_with("mcp__")
                && outside(mcp_servers, |it| format!("mcp__{it}"))
            || Pattern::all(disallowed_tools)
                .iter()
                .any(|it| it.touches(permission, self.directory))
    }
}

impl fmt::Display for Policy {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let meaning = match self.mode {
            Mode::ReadOnly => "edits, and commands that could write, are denied",
            Mode::Ask => "edits and commands ask",
            Mode::Edit => "edits in the working directory are allowed; unconfined commands ask",
            Mode::Full => "nothing asks",
        };
        write!(f, "{}: {meaning}", self.mode)?;
        if matches!(self.mode, Mode::Ask | Mode::Edit) && !self.allow.is_empty() {
            write!(f, ", except {}", text::flatten(&text::visible(&self.allow.join(", "))))?;
        }
        Ok(())
    }
}
