use clap::{Args, CommandFactory};
use clap_complete::Shell;

use super::Cli;
use crate::error::Result;
use crate::ui::Ui;

/// Print the script that completes heeler's commands in a shell
#[derive(Args)]
#[command(after_help = "Examples:\n  \
    heeler completions bash > ~/.local/share/bash-completion/completions/heeler\n  \
    heeler completions fish > ~/.config/fish/completions/heeler.fish\n  \
    heeler completions zsh > ~/.zfunc/_heeler")]
pub struct CompletionsArgs {
    /// The shell
    #[arg(ignore_case = true)]
    shell: Shell,
}

pub fn cmd_completions(ui: &Ui, args: CompletionsArgs) -> Result {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "heeler", &mut script);
    let script = String::from_utf8_lossy(&script);
    ui.output(&script, || script.to_string())
}
