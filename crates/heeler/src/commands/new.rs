use clap::Args;
use heeler_script::Library;

use crate::client::Client;
use crate::error::Result;
use crate::ui::Ui;

/// Start a new workflow in the project's .heeler/workflows/
///
/// Type declarations for editors go beside it. No file is ever overwritten.
#[derive(Args)]
#[command(after_help = "Example:\n  heeler new audit")]
pub struct NewArgs {
    /// The workflow's name: letters, digits, - and _
    name: String,
}

pub async fn cmd_new(ui: &Ui, client: &Client, args: NewArgs) -> Result {
    let workflow = Library::new(&client.place()?).create(&args.name)?;
    ui.output(&workflow, || workflow.path.display().to_string())?;
    ui.hint(&format!("try it at no cost: heeler run {} --agent rehearsal", workflow.meta.name))
}
