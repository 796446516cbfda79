use clap::Args;
use clap::Subcommand;
use heeler_core::api::{CreateToken, ListTokens, RevokeToken};
use heeler_core::authority::TokenScope;

use crate::client::Client;
use crate::error::Result;
use crate::flags::one_of;
use crate::ui::{self, Ui};

/// Create, list and revoke bearer tokens for the API
#[derive(Args)]
#[command(after_help = "Example:\n  heeler token create --scope observe --name dashboard")]
pub struct TokenArgs {
    #[command(subcommand)]
    command: TokenCommand,
}

pub async fn cmd_token(ui: &Ui, client: &Client, args: TokenArgs) -> Result {
    match args.command {
        TokenCommand::Create { scope, name } => {
            let new = client.call(&CreateToken { scope, name }).await?;
            ui.note(&format!(
                "Shown only this once; `heeler token revoke {}` ends it",
                new.view.id
            ))?;
            ui.output(&new, || new.token.clone())
        }
        TokenCommand::List => {
            let tokens = client.insist(&ListTokens {}).await?;
            ui.list(&tokens, "No tokens.", ["ID", "SCOPE", "CREATED", "NAME"], |token| {
                [
                    token.id.to_string(),
                    ui::word(&token.scope),
                    ui::ago(token.created_at),
                    token.name.clone(),
                ]
            })
        }
        TokenCommand::Revoke { id } => ui.done(&client.call(&RevokeToken { id }).await?, "Revoked"),
    }
}

#[derive(Subcommand)]
enum TokenCommand {
    /// Create a token, and print it once
    #[command(after_help = "Example:\n  heeler token create --scope approve --name phone")]
    Create {
        /// What it may do. From `observe` on, each scope includes the ones before it; `work` is only
        /// for external workers
        #[arg(long)]
        #[arg(value_parser = one_of::<TokenScope>(&["observe", "prompt", "approve", "manage", "work"]))]
        scope: TokenScope,
        /// The name that listings show
        #[arg(long)]
        name: Option<String>,
    },
    /// List tokens
    #[command(after_help = "Example:\n  heeler token list")]
    List,
    /// Revoke a token
    #[command(after_help = "Example:\n  heeler token revoke 5tb0")]
    Revoke {
        /// The token's id, or the start of it
        id: String,
    },
}
