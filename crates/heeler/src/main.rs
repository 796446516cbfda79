//! The one binary: the command line, the daemon and the keeper.

mod client;
mod commands;
mod doctor;
mod error;
mod flags;
mod follow;
mod hook;
#[cfg(test)]
mod manual;
mod mcp;
mod service;
mod stdin;
mod top;
mod ui;

use std::process::ExitCode;

use clap::Parser;

use crate::commands::Cli;
use crate::ui::Ui;

fn main() -> ExitCode {
    // There is a keeper for each agent and a hook for each event, so they pay for no parser.
    match std::env::args_os().nth(1).as_ref().and_then(|word| word.to_str()) {
        Some("keeper") => return heeler_agents::keeper::main(),
        Some("keeper-shell") => return heeler_agents::exec::main(),
        Some("hook") => return hook::main(),
        _ => {}
    }
    let cli = Cli::parse();
    let ui = Ui::new(cli.json);
    match cli.run(&ui) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => error.report(&ui),
    }
}
