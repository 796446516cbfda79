use std::fs;
use std::path::PathBuf;

use clap::{Args, CommandFactory};

use super::Cli;
use crate::error::{Result, cannot};
use crate::ui::Ui;

/// Write a man page for each command
#[derive(Args)]
#[command(after_help = "Example:\n  heeler man ~/.local/share/man/man1")]
pub struct ManArgs {
    /// The folder for the pages, which is made if it is missing
    folder: PathBuf,
}

pub fn cmd_man(ui: &Ui, ManArgs { folder }: ManArgs) -> Result {
    fs::create_dir_all(&folder)
        .and_then(|()| clap_mangen::generate_to(Cli::command(), &folder))
        .map_err(cannot(format!("write in {}", folder.display()), "give another folder"))?;
    let folder = folder.to_string_lossy();
    ui.done(&folder, &format!("Wrote the pages to {folder}; try `man heeler-run`"))
}
