//! The one binary: the command line, the daemon and the keeper.

mod client;
mod commands;
mod error;
mod flags;
mod follow;
mod ui;

use std::process::ExitCode;

use clap::Parser;

use crate::commands::Cli;
use crate::ui::Ui;

fn main() -> ExitCode {
    let cli = Cli::parse();
    let ui = Ui::new(cli.json);
    match cli.command.run(&ui) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => error.report(&ui),
    }
}
