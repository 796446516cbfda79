//! The routes that give a part of a run.

use heeler_core::api::{ListRequests, RunTail, ShowRequest};
use heeler_core::authority::Principal;
use heeler_core::id::Owner;
use heeler_core::refusal::Refusal;
use heeler_core::run::{Line, RequestGroup, RequestView};

use super::Handle;
use super::find::not_found;
use crate::Daemon;
use crate::engine::now;

impl Handle for ListRequests {
    async fn handle(self, daemon: &Daemon, _: Principal) -> Result<Vec<RequestGroup>, Refusal> {
        let id = daemon.find_run(&self.id).await?;
        daemon.until(Owner::Run(id), move |core| core.request_groups(id, &self.filter, now())).await
    }
}

impl Handle for ShowRequest {
    async fn handle(self, daemon: &Daemon, _: Principal) -> Result<RequestView, Refusal> {
        let session = daemon.find_session(&self.id).await?;
        let id =
            session.request().ok_or_else(|| not_found("request", session, "heeler show RUN"))?;
        daemon.mailbox.read_work(session.owner(), move |core| core.request_view(id, now())).await
    }
}

impl Handle for RunTail {
    async fn handle(self, daemon: &Daemon, _: Principal) -> Result<Vec<Line>, Refusal> {
        let id = daemon.find_run(&self.id).await?;
        let length = daemon.run_update(id, None).await?.next;
        Ok(daemon.run_update(id, Some(length.saturating_sub(self.lines))).await?.lines)
    }
}
