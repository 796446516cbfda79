//! Codex's app-server: one process, with a thread for each attempt.

mod failure;
mod item;
mod schema;
mod settings;
mod thread;
mod turn;

use heeler_core::agent::{Spec, Start};
use serde_json::{Value, json};

use super::limits::Limit;
use super::rpc::{self, Fault, LinkOf};
use super::{Dialect, Launch, Outbox, Reuse, Surroundings, instructions};
use thread::Thread;

pub const SUBCOMMAND: &str = "app-server";

pub fn launch(spec: &Spec, around: &Surroundings) -> Result<Launch, String> {
    // A skill is a file that any command can read.
    Limit::refuse(spec, &[Limit::ToolPatterns, Limit::ReadingCommands, Limit::Skills])?;
    let mut command = server_command(&spec.agent.command);
    let settings = settings::of_process(around.private, &spec.directory);
    command.extend(settings.into_iter().flat_map(|setting| ["-c".to_owned(), setting]));
    let repository = instructions::gather(&spec.directory, &["AGENTS.override.md", "AGENTS.md"]);
    Ok(Launch {
        command,
        variables: Vec::new(),
        files: vec![(instructions::FILE.to_owned(), repository)],
        reuse: Reuse::AtOnce,
        dialect: Dialect::Codex,
    })
}

pub fn server_command(configured: &[String]) -> Vec<String> {
    let mut command = configured.to_vec();
    if !command.iter().any(|word| word == SUBCOMMAND) {
        command.push(SUBCOMMAND.to_owned());
    }
    command
}

/// By the reply to `account/read`.
pub fn lacks_login(reply: &Value) -> bool {
    reply["requiresOpenaiAuth"] == true && reply["account"].is_null()
}

pub fn vendor_command(command: &[String], vendor_id: &str) -> Vec<String> {
    let program = command.iter().map(String::as_str).take_while(|word| *word != SUBCOMMAND);
    program.chain(["resume", vendor_id]).map(str::to_owned).collect()
}

pub struct Codex {
    /// The repository's.
    instructions: String,
}

impl Codex {
    pub fn new(launch: &Launch) -> Self {
        Self { instructions: instructions::of(launch) }
    }
}

impl rpc::Protocol for Codex {
    type Conversation = Thread;

    const ROUTE: &str = "threadId";
    const BROADCASTS: &[&str] = &[thread::RATE_LIMITS];

    fn greeting(&self) -> Value {
        // Each would only fill the spool: the whole of it comes in another message.
        let unwanted = ["item/commandExecution/outputDelta", "turn/diff/updated", "thread/started"];
        json!({
            "clientInfo": rpc::client_info(),
            "capabilities": {"experimentalApi": true, "optOutNotificationMethods": unwanted},
        })
    }

    fn greeted(&mut self, _: &Value, out: &mut Outbox) -> Result<(), Fault> {
        out.send(&json!({"method": "initialized"}));
        Ok(())
    }

    fn opens_in_turn(&self) -> bool {
        false
    }

    fn open(&self, spec: &Spec, link: &mut LinkOf<Thread>) -> Thread {
        let preface = if spec.start == Start::Fresh { &self.instructions[..] } else { "" };
        Thread::open(spec, preface.to_owned(), link)
    }
}
