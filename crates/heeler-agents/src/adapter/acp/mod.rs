//! The Agent Client Protocol: opencode, Gemini CLI, and any other agent that speaks it.

mod gemini;
mod opencode;
mod session;
mod setup;
mod tool;
mod turn;
mod usage;

use std::path::Path;

use heeler_core::agent::{Agent, Spec, Start};
use serde_json::{Value, json};

use super::limits::Limit;
use super::rpc::{self, Fault, LinkOf};
use super::{Dialect, Launch, Outbox, Reuse, Surroundings, instructions};
use session::Session;
use setup::Abilities;

const VERSION: u64 = 1;

/// The agents that heeler knows more of are told by their program's name.
pub fn dialect(agent: &Agent) -> Dialect {
    let program = agent.command.first().and_then(|program| Path::new(program).file_name());
    match program.and_then(|name| name.to_str()) {
        Some("opencode") => Dialect::Opencode,
        Some("gemini") => Dialect::Gemini,
        _ => Dialect::Acp,
    }
}

pub fn launch(spec: &Spec, around: &Surroundings) -> Result<Launch, String> {
    match dialect(&spec.agent) {
        Dialect::Opencode => opencode::launch(spec, around),
        Dialect::Gemini => gemini::launch(spec, around),
        dialect => {
            // The protocol cannot take a tool away, and an agent need not ask before it uses one.
            Limit::refuse(spec, Limit::ALL)?;
            Ok(Launch {
                command: spec.agent.command.clone(),
                variables: Vec::new(),
                files: Vec::new(),
                reuse: if spec.agent.shared { Reuse::AtOnce } else { Reuse::Never },
                dialect,
            })
        }
    }
}

pub fn vendor_command(agent: &Agent, vendor_id: &str) -> Option<Vec<String>> {
    match dialect(agent) {
        Dialect::Opencode => Some(command(agent, &["--session", vendor_id])),
        Dialect::Gemini => Some(command(agent, &["--resume", vendor_id])),
        _ => None,
    }
}

/// A known agent's command with these arguments, and without any that config gave it for ACP.
pub(super) fn command(agent: &Agent, arguments: &[&str]) -> Vec<String> {
    let configured = agent.command.iter().map(String::as_str);
    let plain = configured.filter(|word| !matches!(*word, "acp" | "--acp" | "--experimental-acp"));
    plain.chain(arguments.iter().copied()).map(str::to_owned).collect()
}

pub(super) fn greeting() -> Value {
    let files = json!({"readTextFile": false, "writeTextFile": false});
    json!({
        "protocolVersion": VERSION,
        "clientCapabilities": {"fs": files, "terminal": false},
        "clientInfo": rpc::client_info(),
    })
}

pub struct Acp {
    dialect: Dialect,
    abilities: Abilities,
    /// The repository's, where the agent does not load them.
    instructions: String,
}

impl Acp {
    pub fn new(launch: &Launch) -> Self {
        let instructions = instructions::of(launch);
        Self { dialect: launch.dialect, abilities: Abilities::default(), instructions }
    }
}

impl rpc::Protocol for Acp {
    type Conversation = Session;

    const ROUTE: &str = "sessionId";

    fn greeting(&self) -> Value {
        greeting()
    }

    fn greeted(&mut self, reply: &Value, _: &mut Outbox) -> Result<(), Fault> {
        if let Some(other) = reply["protocolVersion"].as_u64().filter(|its| *its != VERSION) {
            let why = format!("the agent speaks ACP version {other}, and heeler version {VERSION}");
            return Err(Fault::malformed(why));
        }
        self.abilities = Abilities::of(&reply["agentCapabilities"]);
        Ok(())
    }

    /// Gemini CLI backs off for many seconds when two sessions are begun at once.
    fn opens_in_turn(&self) -> bool {
        self.dialect == Dialect::Gemini
    }

    fn open(&self, spec: &Spec, link: &mut LinkOf<Session>) -> Session {
        // Only opencode has a system prompt to put them in, and a resumed session has heard them.
        let is_told = self.dialect == Dialect::Opencode || matches!(spec.start, Start::Resume(_));
        let parts = [self.instructions.trim(), spec.profile.instructions.trim()];
        let parts = parts.into_iter().filter(|part| !is_told && !part.is_empty());
        let preface = parts.flat_map(|part| [part, "\n\n"]).collect();
        Session::open(self.dialect, self.abilities, preface, link)
    }
}
