//! The one binary: the command line, the daemon and the keeper.

mod client;
mod commands;
mod error;
mod flags;
mod follow;
mod mcp;
mod top;
mod ui;

use std::process::ExitCode;

use clap::Parser;

use crate::commands::Cli;
use crate::ui::Ui;

fn main() -> ExitCode {
    // There is a keeper for each agent, so it pays for no parser and no runtime.
    if std::env::args_os().nth(1).is_some_and(|word| word == "keeper") {
        return heeler_agents::keeper::main();
    }
    if std::env::args_os().nth(1).is_some_and(|word| word == "keeper-shell") {
        return heeler_agents::exec::main();
    }
    let cli = Cli::parse();
    let ui = Ui::new(cli.json);
    match cli.command.run(&ui) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => error.report(&ui),
    }
}
