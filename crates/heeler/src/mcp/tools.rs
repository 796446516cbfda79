//! The tools. Their comments are what a model reads.

use std::time::Duration;

use futures_util::TryStreamExt;
use heeler_core::api::{CancelRun, RunUpdate, ShowRun, WatchRun};
use heeler_core::refusal::Refusal;
use heeler_core::run::RunState;
use heeler_script::Library;
use rmcp::handler::server::wrapper::Parameters;
use rmcp::model::{ContentBlock, IntoContents};
use rmcp::schemars::{self, JsonSchema};
use rmcp::service::RequestContext;
use rmcp::{RoleServer, tool, tool_router};
use serde::Deserialize;

use super::order::{Order, Script};
use super::{Server, report};
use crate::client::Client;
use crate::ui::json_text;

const USUAL_WAIT: u64 = 30;
/// Some clients give up on a tool after a minute.
const LONGEST_WAIT: u64 = 50;

type Call = RequestContext<RoleServer>;
type Reply = Result<String, Refused>;

/// Reaches the model as a tool's error, which it can act on.
pub struct Refused(Refusal);

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Listing {
    /// Gives this workflow's script instead of the list
    name: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Wait {
    /// The id that start_run gave
    run: String,
    /// The longest wait: 30 by default, at most 50; 0 only looks
    seconds: Option<u64>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Reading {
    /// The id that start_run gave
    run: String,
    /// The `next_offset` of the last page
    #[serde(default)]
    offset: usize,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Cancellation {
    /// The id that start_run gave
    run: String,
}

#[tool_router(vis = "pub(super)")]
impl Server {
    /// Explains how to write a workflow script. Read it before you write one.
    #[tool(annotations(read_only_hint = true))]
    fn guide(&self) -> String {
        format!("{}\n```ts\n{}```", include_str!("guide.md"), heeler_script::DECLARATIONS)
    }

    /// Lists the saved and built-in workflows, with the args that each takes, or shows one's script.
    #[tool(annotations(read_only_hint = true))]
    fn list_workflows(&self, Parameters(Listing { name }): Parameters<Listing>) -> Reply {
        let library = Library::new(&self.client.place()?);
        Ok(match name {
            Some(name) => library.named(&name)?.source.to_string(),
            None => json_text(&library.list()),
        })
    }

    /// Finds errors in a script without running it, as FILE:LINE:COLUMN.
    #[tool(annotations(read_only_hint = true))]
    fn check_workflow(&self, Parameters(script): Parameters<Script>) -> Reply {
        let (name, source) = script.parts()?;
        let workflow = Library::new(&self.client.place()?).take(&name, source.as_deref())?;
        Ok(format!("{} has no errors. Start it with start_run.", workflow.meta.name))
    }

    /// Starts a workflow in the working directory, and gives the run's id at once. Without
    /// `permissions` and limits it gets those that the user allows you, which may be read-only.
    /// To edit files or run tests, as `fix` does, give `permissions: "edit"` and the commands in
    /// `allow`. A run that wants more than you are allowed waits until the user has approved it.
    #[tool(annotations(destructive_hint = false))]
    async fn start_run(&self, Parameters(order): Parameters<Order>, call: Call) -> Reply {
        let start = order.into_route(self.conversation(&call), self.client.place()?)?;
        let client = self.guest(&call).await?;
        let run = client.insist(&start).await?.id.to_string();
        Ok(report::status(&client, follow(&client, run, Duration::ZERO).await?).await?)
    }

    /// Waits until a run ends, pauses or needs the user, or the time is up. Gives its progress, and
    /// its result once it has one. Call it again while the run is under way.
    #[tool(annotations(read_only_hint = true))]
    async fn wait_run(&self, Parameters(wait): Parameters<Wait>, call: Call) -> Reply {
        let longest = Duration::from_secs(wait.seconds.unwrap_or(USUAL_WAIT).min(LONGEST_WAIT));
        let client = self.guest(&call).await?;
        Ok(report::status(&client, follow(&client, wait.run, longest).await?).await?)
    }

    /// Reads a finished run's result, a page at a time.
    #[tool(annotations(read_only_hint = true))]
    async fn read_result(&self, Parameters(reading): Parameters<Reading>, call: Call) -> Reply {
        let show = ShowRun { id: reading.run, requests: false };
        let run = self.guest(&call).await?.insist(&show).await?;
        Ok(json_text(&report::Page::of(&run, reading.offset)?))
    }

    /// Cancels a run that this conversation started, and ends its agents. This is final.
    #[tool(annotations(idempotent_hint = true))]
    async fn cancel_run(&self, Parameters(which): Parameters<Cancellation>, call: Call) -> Reply {
        let run = self.guest(&call).await?.insist(&CancelRun { id: which.run }).await?;
        Ok(format!("Run {} is cancelled.", run.id))
    }
}

/// An ask that was open at the start does not end the wait, or a model would spin on it.
async fn follow(client: &Client, id: String, longest: Duration) -> Result<RunUpdate, Refusal> {
    let mut updates = client.watch(WatchRun { id, since: None });
    let mut latest = updates.try_next().await?.expect("a watch begins with an update");
    let known: Vec<_> = latest.asks.iter().map(|ask| ask.id).collect();
    let deadline = tokio::time::Instant::now() + longest;
    // Only the last update of a run that has ended tells what awaits apply.
    let is_still = |update: &RunUpdate| update.last || update.run.state == RunState::Paused;
    while !is_still(&latest) && latest.asks.iter().all(|ask| known.contains(&ask.id)) {
        match tokio::time::timeout_at(deadline, updates.try_next()).await.unwrap_or(Ok(None))? {
            Some(update) => latest = update,
            None => break,
        }
    }
    Ok(latest)
}

impl From<Refusal> for Refused {
    fn from(refusal: Refusal) -> Self {
        Self(refusal)
    }
}

impl IntoContents for Refused {
    fn into_contents(self) -> Vec<ContentBlock> {
        self.0.in_full().into_contents()
    }
}
