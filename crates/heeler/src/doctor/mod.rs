//! The checks of `heeler doctor`.

mod agents;
mod channels;
mod machine;

use heeler_core::refusal::Refusal;
use serde::Serialize;

use crate::client::Client;

#[derive(Serialize)]
pub struct Check {
    pub name: String,
    pub state: State,
    pub detail: String,
    pub fix: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    Ok,
    /// It is optional, and not in use.
    Off,
    Warning,
    Failed,
}

pub async fn examine(client: &Client) -> Vec<Check> {
    let (home, environment) = (client.home(), client.environment());
    let mut checks = Vec::new();
    match heeler_daemon::agents(home, &environment) {
        Ok((agents, default)) => {
            checks.push(machine::config(home));
            checks.extend(agents::check(&agents, default.as_deref(), &environment).await);
            checks.push(machine::daemon(client).await);
        }
        Err(refusal) => checks.push(Check::failed("config", &refusal)),
    }
    checks.extend([machine::store(home), machine::disk(home), machine::git()]);
    checks.extend(agents::hooks(client));
    checks.extend(channels::check(client).await);
    checks.push(machine::service(client));
    checks.extend(cluster(client).await);
    checks
}

/// None without `[cluster]`.
async fn cluster(client: &Client) -> Option<Check> {
    Some(match heeler_daemon::probe_cluster(client.home()).await? {
        Ok(server) => State::Ok.of("cluster", server),
        Err(refusal) => Check::failed("cluster", &refusal),
    })
}

impl State {
    fn of(self, name: impl ToString, detail: impl ToString) -> Check {
        Check { name: name.to_string(), state: self, detail: detail.to_string(), fix: None }
    }
}

impl Check {
    fn failed(name: impl ToString, refusal: &Refusal) -> Self {
        State::Failed.of(name, &refusal.message).fix(refusal.next_step())
    }

    fn fix(self, fix: impl ToString) -> Self {
        Self { fix: Some(fix.to_string()), ..self }
    }
}
