//! The agents that have hooks, and how they differ.

use std::path::{Path, PathBuf};

use heeler_core::api::Environment;
use heeler_core::session::watched::AgentProcess;

use super::Audience;
use crate::os::Identity;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Vendor {
    Claude,
    Codex,
    Opencode,
    Gemini,
}

impl Vendor {
    pub const ALL: [Self; 4] = [Self::Claude, Self::Codex, Self::Opencode, Self::Gemini];

    /// That of its program.
    pub fn name(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Opencode => "opencode",
            Self::Gemini => "gemini",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|vendor| vendor.name() == name)
    }

    /// Of the user's own settings.
    pub(crate) fn folder(self, environment: &Environment) -> Option<PathBuf> {
        let path = |name: &str| environment.get(name).filter(|it| !it.is_empty()).map(Path::new);
        let (variable, inside, usual) = match self {
            Self::Claude => ("CLAUDE_CONFIG_DIR", "", ".claude"),
            Self::Codex => ("CODEX_HOME", "", ".codex"),
            Self::Opencode => ("XDG_CONFIG_HOME", "opencode", ".config/opencode"),
            Self::Gemini => ("GEMINI_CLI_HOME", ".gemini", ".gemini"),
        };
        path(variable).map(|it| it.join(inside)).or_else(|| Some(path("HOME")?.join(usual)))
    }

    pub(super) fn resume_command(self, vendor_id: &str) -> Vec<String> {
        let word = match self {
            Self::Claude | Self::Gemini => "--resume",
            Self::Codex => "resume",
            Self::Opencode => "--session",
        };
        [self.name(), word, vendor_id].map(Into::into).into()
    }

    pub(super) fn process(self, identity: Identity, environment: &Environment) -> AgentProcess {
        let Identity { pid, start } = identity;
        let folder = self.folder(environment).filter(|_| self == Self::Claude);
        let status_file = folder.map(|folder| folder.join(format!("sessions/{pid}.json")));
        AgentProcess { pid, start, announces_exit: self != Self::Opencode, status_file }
    }

    /// For as long as a hook waits.
    pub(super) fn hides_its_dialog(self) -> bool {
        self == Self::Codex
    }

    /// Who can answer the prompts of an agent that was started with these words.
    pub(super) fn audience(
        self,
        words: &[String],
        environment: &Environment,
        away: bool,
    ) -> Audience {
        let headless: &[&str] = match self {
            Self::Claude => &["-p", "--print"],
            Self::Codex => &["exec", "e"],
            Self::Opencode => &["run"],
            Self::Gemini => &["-p", "--prompt"],
        };
        let entrypoint = environment.get("CLAUDE_CODE_ENTRYPOINT").map_or("", String::as_str);
        match self {
            _ if words.iter().any(|word| headless.contains(&word.as_str())) => Audience::Nobody,
            Self::Claude if entrypoint.starts_with("sdk") => Audience::Nobody,
            Self::Claude if entrypoint == "cli" => Audience::Heeler,
            Self::Codex if away => Audience::Heeler,
            Self::Opencode => Audience::Heeler,
            Self::Claude | Self::Codex | Self::Gemini => Audience::Terminal,
        }
    }
}
