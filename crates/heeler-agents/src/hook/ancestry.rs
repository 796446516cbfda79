//! Who ran this hook.

use std::path::Path;

use heeler_core::api::Environment;
use heeler_home::Home;

use super::Vendor;
use crate::os::{self, Identity};

const SHELLS: [&str; 6] = ["sh", "bash", "dash", "zsh", "ksh", "fish"];

/// The parent first.
pub struct Ancestors(Vec<Ancestor>);

pub struct Ancestor {
    pub identity: Identity,
    pub words: Vec<String>,
}

impl Ancestors {
    /// `None` under a keeper of this home.
    pub fn unless_kept(home: &Home) -> Option<Self> {
        let describe =
            |identity: Identity| Ancestor { identity, words: os::arguments(identity.pid) };
        let all: Vec<_> = os::lineage(std::process::id()).skip(1).map(describe).collect();
        let is_keeper = |ancestor: &Ancestor| match &ancestor.words[..] {
            [_, keeper, folder] => {
                keeper == "keeper" && Path::new(folder).starts_with(home.keepers())
            }
            _ => false,
        };
        (!all.iter().any(is_keeper)).then_some(Self(all))
    }

    /// Only shells stand between an agent and its hook. Any other program is not taken for the
    /// agent, as all that it starts would lose the user's authority.
    pub fn agent(&self, vendor: Vendor, environment: &Environment) -> Option<&Ancestor> {
        let declared = environment.get("CLAUDE_PID").filter(|_| vendor == Vendor::Claude);
        let is_agent = |ancestor: &Ancestor| {
            declared == Some(&ancestor.identity.pid.to_string()) || ancestor.runs(vendor.name())
        };
        let nearest = self.0.iter().position(|it| is_agent(it) || !it.is_shell())?;
        // A fork has its parent's words, and may be gone long before the agent is.
        let forks =
            self.0[nearest..].chunk_by(|child, parent| child.words == parent.words).next()?;
        forks.last().filter(|_| forks.iter().any(is_agent))
    }
}

impl Ancestor {
    /// As its program, or as the script of an interpreter.
    fn runs(&self, name: &str) -> bool {
        let words = self.words.iter().take_while(|word| !matches!(&word[..], "-c" | "-lc"));
        let mut files = words.filter(|word| !word.starts_with('-')).take(2);
        files.any(|file| file_name(file).trim_start_matches('.').starts_with(name))
    }

    fn is_shell(&self) -> bool {
        self.words.first().is_some_and(|program| SHELLS.contains(&file_name(program)))
    }
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}
