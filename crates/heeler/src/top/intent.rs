//! What a key has the daemon do.

use heeler_core::api::{
    CancelRun, DecideAsk, Limits, PauseRun, Place, ResumeRun, ShowRun, Steer, SteerSession,
};
use heeler_core::id::{RunId, SessionId};
use heeler_core::refusal::Refusal;

use crate::client::Client;
use crate::ui;

#[derive(Clone)]
pub enum Intent {
    Decide(DecideAsk),
    Nudge(SessionId, String),
    Stop(SessionId),
    Pause(RunId),
    Resume(RunId, Limits),
    Cancel(RunId),
    StartDaemon,
}

impl Intent {
    /// Gives the outcome in words.
    pub async fn carry_out(self, client: &Client) -> Result<String, Refusal> {
        let steer = async |id: SessionId, steer| {
            client.call(&SteerSession { id: id.to_string(), steer }).await.map(|it| it.name)
        };
        Ok(match self {
            Self::Decide(it) => ui::decided_text(&it.verdict, &client.call(&it).await?),
            Self::Nudge(id, text) => format!("Sent to {}", steer(id, Steer::Nudge(text)).await?),
            Self::Stop(id) => format!("Stopped {}", steer(id, Steer::Stop).await?),
            Self::Pause(id) => {
                format!("Paused {}", client.insist(&PauseRun { id: id.to_string() }).await?.name)
            }
            Self::Resume(id, limits) => format!("Resumed {}", resume(client, id, limits).await?),
            Self::Cancel(id) => {
                format!(
                    "Cancelled {}",
                    client.insist(&CancelRun { id: id.to_string() }).await?.name
                )
            }
            Self::StartDaemon => client.connect().await.map(|()| "Started the daemon".into())?,
        })
    }
}

/// The run keeps its directory, wherever the dashboard was opened.
async fn resume(client: &Client, id: RunId, limits: Limits) -> Result<String, Refusal> {
    let id = id.to_string();
    let run = client.insist(&ShowRun { id: id.clone(), requests: false }).await?;
    let place = Place { directory: run.directory, environment: client.environment() };
    let resume = ResumeRun { id, script: None, limits, unattended: false, tied: false, place };
    client.insist(&resume).await.map(|_| run.name)
}
