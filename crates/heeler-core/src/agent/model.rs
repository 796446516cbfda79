//! Which of an agent's models stands for the one that a script names.

use std::path::Path;

use super::{Agent, Protocol};
use crate::settings::{self, Settings};

#[derive(PartialEq)]
enum Maker {
    Anthropic,
    OpenAi,
    Google,
}

impl Maker {
    fn of_model(model: &str) -> Option<Self> {
        let model = model.to_lowercase();
        let is = |starts: &[&str]| starts.iter().any(|start| model.starts_with(start));
        if is(&["claude", "haiku", "sonnet", "opus", "fable"]) {
            Some(Self::Anthropic)
        } else if is(&["gpt", "codex", "o1", "o3", "o4"]) {
            Some(Self::OpenAi)
        } else {
            is(&["gemini"]).then_some(Self::Google)
        }
    }

    fn of_agent(agent: &Agent) -> Option<Self> {
        let program = agent.command.first().and_then(|program| Path::new(program).file_stem());
        match agent.protocol {
            Protocol::Claude => Some(Self::Anthropic),
            Protocol::Codex => Some(Self::OpenAi),
            _ => program.is_some_and(|name| name == "gemini").then_some(Self::Google),
        }
    }
}

impl Agent {
    /// Another maker's model becomes this agent's model of the same tier, else its default.
    /// Any other name is passed on as it is.
    pub fn model_for(&self, wanted: &str, settings: &Settings) -> Option<String> {
        let tier = settings::for_model(&settings.tiers, wanted);
        let is_foreign = match Maker::of_model(wanted) {
            _ if self.protocol == Protocol::Remote => false,
            _ if wanted == "inherit" => return None,
            // `provider/model` is exact.
            _ if wanted.contains('/') => self.protocol != Protocol::Acp,
            None => settings.tiers.contains_key(wanted),
            maker => maker != Maker::of_agent(self),
        };
        if is_foreign {
            tier.and_then(|tier| self.models.get(tier)).cloned()
        } else {
            Some(wanted.into())
        }
    }
}
