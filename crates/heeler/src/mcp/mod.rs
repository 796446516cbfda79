//! The MCP server: a client of the daemon like any command, but always as an agent.

mod order;
mod report;
mod tools;

use heeler_agents::adapter;
use heeler_core::authority::Conversation;
use heeler_core::id::Stem;
use heeler_core::refusal::{Code, Refusal};
use rmcp::model::{Implementation, ServerCapabilities, ServerConfig};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{RoleServer, ServerHandler, ServiceExt, tool_handler};

use crate::client::{Client, new_id};

const INSTRUCTIONS: &str = "heeler runs workflows: JavaScript that fans work out to many coding \
    agents, under a budget. A run goes on if this conversation ends. See whether one of \
    list_workflows fits; else read `guide` and write a script. Then start_run, and wait_run until \
    it ends. Only the user can decide an ask or apply changes, in a terminal of their own.";

struct Server {
    client: Client,
    /// Stands for the conversation when the client names none.
    own: Stem,
}

/// Serves one client on standard input and output, until it leaves.
pub async fn serve(client: Client) -> Result<(), Refusal> {
    let serving = async {
        match (Server { client, own: new_id() }).serve(rmcp::transport::stdio()).await {
            Ok(service) => service.waiting().await.map(drop).map_err(failure),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(failure(error)),
        }
    };
    tokio::task::LocalSet::new().run_until(serving).await
}

fn failure(cause: impl std::fmt::Display) -> Refusal {
    Code::Unavailable
        .because(format!("the MCP connection failed: {cause}"))
        .hint("an agent starts this command; `heeler mcp install` sets that up")
}

#[tool_handler]
impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("heeler", heeler_daemon::VERSION))
            .with_instructions(INSTRUCTIONS)
    }
}

impl Server {
    fn conversation(&self, call: &RequestContext<RoleServer>) -> Conversation {
        let program = call.client_info().map_or_else(|| "an agent".into(), |info| info.name);
        adapter::mcp::conversation(&program, &call.meta, &self.client.environment())
    }

    /// A conversation that is taken up again is the same guest, so its runs are still its own.
    async fn guest(&self, call: &RequestContext<RoleServer>) -> Result<Client, Refusal> {
        let conversation = self.conversation(call);
        let stem = if conversation.id.is_some() { Stem::of(&conversation) } else { self.own };
        self.client.for_guest(stem).await
    }
}
