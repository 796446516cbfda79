use clap::Args;
use heeler_core::api::{ResumeSession, ShowSession, Steer, SteerSession};
use heeler_core::refusal::Code;
use tokio::process::Command;
use tokio::signal::unix::SignalKind;

use crate::client::Client;
use crate::error::{Result, cannot};
use crate::follow::catch;
use crate::ui::{self, Ui};

/// Open a session in its vendor's own program, and take it back when that ends
#[derive(Args)]
#[command(after_help = "Example:\n  heeler handover 9xq4")]
pub struct HandoverArgs {
    /// The session, by its id or the start of it
    session: String,
    /// Only hand it over and print the command; `heeler resume` takes it back
    #[arg(long)]
    print: bool,
}

pub async fn cmd_handover(ui: &Ui, client: &Client, args: HandoverArgs) -> Result {
    if !args.print && (ui.json || !ui.is_interactive()) {
        let refusal = Code::BadInput.because("the vendor's program needs a terminal to itself");
        return Err(refusal.hint("add --print to get its command instead").into());
    }
    let session = client.insist(&ShowSession { id: args.session }).await?;
    let id = session.id.to_string();
    let Some(command @ [program, arguments @ ..]) = session.vendor_command.as_deref() else {
        let refusal = Code::Unsupported
            .because(format!("agent {} has no command that opens this session", session.agent));
        return Err(refusal.hint(format!("step in with `heeler attach {id}`")).into());
    };
    let handed = client.call(&SteerSession { id: id.clone(), steer: Steer::HandOver }).await?;
    if args.print {
        ui.hint(&format!("take it back with `heeler resume {id}`"))?;
        let cd = ui::shell_text(&["cd".into(), session.directory.display().to_string()]);
        return ui.output(&handed, || format!("{cd} && {}", ui::shell_text(command)));
    }

    // Ctrl-C is the vendor's program's to act on.
    let _ctrl_c = catch(SignalKind::interrupt());
    let ended =
        Command::new(program).args(arguments).current_dir(&session.directory).status().await;
    let environment = Some(client.environment());
    client.call(&ResumeSession { id: id.clone(), text: None, environment }).await?;
    ended.map_err(cannot(format!("run {program}"), "check that it is installed"))?;
    ui.note(&format!("Took back session {id}"))
}
