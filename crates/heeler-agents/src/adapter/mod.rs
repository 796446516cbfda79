//! Adapters turn one wire protocol each into session events. Nothing outside them knows a vendor.

mod acp;
pub mod checkup;
pub(crate) mod claude;
mod codex;
pub(crate) mod diff;
mod instructions;
mod interview;
mod limits;
pub mod mcp;
mod rpc;
pub(crate) mod settings;
mod shell;

use std::path::Path;

use heeler_core::agent::{Agent, Attempt, Order, Protocol, SessionEvent, Spec};
use heeler_core::api::Environment;
use heeler_core::time::Time;
use serde::{Deserialize, Serialize};

pub(crate) use interview::Interview;

use crate::hook::Vendor;

/// How to start an agent's process. Attempts of one owner whose launches are equal may use the
/// same process, as far as `reuse` allows.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Launch {
    pub command: Vec<String>,
    /// Set on top of the owner's environment; `None` removes. Holds no secret, as it is spooled.
    pub variables: Vec<(String, Option<String>)>,
    /// Files that the process needs, by name and content. They lie in a private folder, whose path
    /// replaces [`FILES`] in `command` and `variables`.
    pub files: Vec<(String, String)>,
    pub reuse: Reuse,
    pub dialect: Dialect,
}

pub const FILES: &str = "{heeler-files}";
/// In a launch's `command`, heeler's own program.
pub const HEELER: &str = "{heeler}";

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Reuse {
    Never,
    /// One attempt after another, while the adapter is clean and the agent has no descendant left.
    InTurn,
    AtOnce,
}

/// Which adapter speaks to a process.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Dialect {
    Claude,
    Codex,
    Opencode,
    Gemini,
    Acp,
    Shell,
}

/// What a launch depends on besides its spec.
pub struct Surroundings<'a> {
    pub environment: &'a Environment,
    /// heeler's own store and config, which the agent should not reach.
    pub private: &'a [&'a Path],
}

/// The state of the conversation with one process.
///
/// An adapter does no I/O and reads no clock: it is a fold over the keeper's spool, which holds
/// orders and the agent's lines in one sequence. A new daemon feeds it the spool again and so
/// rebuilds it. The pool drops repeated orders, and sends none for an attempt after its `Close`.
pub trait Adapter: Send {
    fn handle_order(&mut self, attempt: Attempt, order: &Order, out: &mut Outbox);

    /// One line of the agent's standard output, spooled at `at`.
    fn handle_line(&mut self, line: &str, at: Time, out: &mut Outbox) -> Result<(), NotProtocol>;

    /// Nothing of an earlier attempt could speak into the next one.
    fn is_clean(&self) -> bool;
}

/// The line is no message of the protocol, as opposed to a message that heeler has no use for.
#[derive(Debug)]
pub struct NotProtocol;

/// What an adapter makes of one order or line.
///
/// After `Order::Close` it gives `SessionEvent::Closed` once the agent has let go of the attempt.
/// The pool waits a short time for that, and passes it on when the attempt's processes have ended.
#[derive(Debug, Default)]
pub struct Outbox {
    pub lines: Vec<String>,
    pub events: Vec<(Attempt, SessionEvent)>,
}

impl Outbox {
    pub fn send(&mut self, message: &impl Serialize) {
        self.lines.push(serde_json::to_string(message).expect("messages are JSON"));
    }

    pub fn report(&mut self, attempt: Attempt, event: SessionEvent) {
        self.events.push((attempt, event));
    }
}

/// `None` for an agent that heeler knows nothing of but its protocol.
fn vendor(agent: &Agent) -> Option<Vendor> {
    match (agent.protocol, acp::dialect(agent)) {
        (Protocol::Claude, _) => Some(Vendor::Claude),
        (Protocol::Codex, _) => Some(Vendor::Codex),
        (_, Dialect::Opencode) => Some(Vendor::Opencode),
        (_, Dialect::Gemini) => Some(Vendor::Gemini),
        _ => None,
    }
}

/// How to start the process for a spec, or why heeler will not run it. Reads the agent's settings.
pub fn launch(spec: &Spec, around: &Surroundings) -> Result<Launch, String> {
    match spec.agent.protocol {
        Protocol::Claude => claude::launch(spec, around),
        Protocol::Acp => acp::launch(spec, around),
        Protocol::Codex => codex::launch(spec, around),
        Protocol::Shell => Ok(crate::exec::launch()),
        Protocol::External | Protocol::Rehearsal | Protocol::Remote => {
            Err(format!("{} has no process for heeler to start", spec.agent.name))
        }
    }
}

/// The adapter for a process that has not been spoken to yet.
pub fn adapter(launch: &Launch) -> Box<dyn Adapter> {
    match launch.dialect {
        Dialect::Shell => Box::<crate::exec::Shell>::default(),
        Dialect::Claude => Box::<claude::Claude>::default(),
        Dialect::Codex => Box::new(rpc::Client::new(codex::Codex::new(launch))),
        Dialect::Opencode | Dialect::Gemini | Dialect::Acp => {
            Box::new(rpc::Client::new(acp::Acp::new(launch)))
        }
    }
}

/// Opens a conversation in the vendor's own program, when run in the session's directory.
pub fn vendor_command(agent: &Agent, vendor_id: &str) -> Option<Vec<String>> {
    match agent.protocol {
        Protocol::Claude => {
            Some([&agent.command[..], &["--resume".to_owned(), vendor_id.to_owned()]].concat())
        }
        Protocol::Acp => acp::vendor_command(agent, vendor_id),
        Protocol::Codex => Some(codex::vendor_command(&agent.command, vendor_id)),
        Protocol::External | Protocol::Rehearsal | Protocol::Shell | Protocol::Remote => None,
    }
}
