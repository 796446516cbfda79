use clap::{Args, Subcommand};
use heeler_script::{Library, WorkflowView};

use crate::client::Client;
use crate::error::Result;
use crate::ui::Ui;

/// List the workflows that `heeler run` knows by name
///
/// The project's come first, then your own, then the built-in ones.
#[derive(Args)]
#[command(after_help = "Examples:\n  heeler workflows\n  heeler workflows show review")]
pub struct WorkflowsArgs {
    #[command(subcommand)]
    command: Option<WorkflowsCommand>,
}

#[derive(Subcommand)]
enum WorkflowsCommand {
    /// Print a workflow's script
    #[command(after_help = "Example:\n  heeler workflows show fix")]
    Show {
        /// The workflow's name
        name: String,
    },
}

pub async fn cmd_workflows(ui: &Ui, client: &Client, args: WorkflowsArgs) -> Result {
    let library = Library::new(&client.place()?);
    if let Some(WorkflowsCommand::Show { name }) = args.command {
        let workflow = library.named(&name)?;
        return ui.output(&workflow, || workflow.source.to_string());
    }
    let entries = library.list();
    ui.output(&entries, || entries.iter().map(|entry| entry_text(ui, entry)).collect())
}

fn entry_text(ui: &Ui, entry: &WorkflowView) -> String {
    let look = ui.look();
    let error = entry.error.as_ref().map(|error| format!("error: {error}"));
    let about = [&entry.description, &entry.when_to_use, &error].into_iter().flatten();
    let about: String = about.map(|line| format!("  {}\n", look.free(line))).collect();
    let path = entry.path.to_string_lossy();
    format!("{}  {}\n{about}", look.free(&entry.name), look.free(&path))
}
