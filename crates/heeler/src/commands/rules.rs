use clap::Args;
use clap::Subcommand;
use heeler_core::api::{ListRules, RevokeRule};

use crate::client::Client;
use crate::error::Result;
use crate::ui::Ui;

/// List and revoke the rules that "allow the like" has made
#[derive(Args)]
#[command(after_help = "Examples:\n  heeler rules\n  heeler rules revoke 8hn2")]
pub struct RulesArgs {
    #[command(subcommand)]
    command: Option<RulesCommand>,
}

pub async fn cmd_rules(ui: &Ui, client: &Client, args: RulesArgs) -> Result {
    match args.command {
        None | Some(RulesCommand::List) => {
            let rules = client.insist(&ListRules {}).await?;
            let empty = "No rules. `heeler approve ASK --like` makes one.";
            ui.list(&rules, empty, ["ID", "FOR", "PATTERN"], |rule| {
                [rule.id.to_string(), rule.owner.to_string(), rule.pattern.clone()]
            })
        }
        Some(RulesCommand::Revoke { id }) => {
            ui.done(&client.call(&RevokeRule { id }).await?, "Revoked")
        }
    }
}

#[derive(Subcommand)]
enum RulesCommand {
    /// List rules
    #[command(after_help = "Example:\n  heeler rules list")]
    List,
    /// Revoke a rule, so that the like asks again
    #[command(after_help = "Example:\n  heeler rules revoke 8hn2")]
    Revoke {
        /// The rule's id, or the start of it
        id: String,
    },
}
