//! The routes of notices, and of what other tools report.

use heeler_core::api::{HushSubject, HushView, ListHushes, ListNotices};
use heeler_core::authority::Principal;
use heeler_core::command::Command;
use heeler_core::notice::{NoticeView, Subject};
use heeler_core::oversight::Tiding;
use heeler_core::refusal::{Code, Refusal};

use super::{Handle, find};
use crate::Daemon;
use crate::engine::now;

const USUAL_LIMIT: u32 = 200;

impl Handle for ListNotices {
    async fn handle(self, daemon: &Daemon, _: Principal) -> Result<Vec<NoticeView>, Refusal> {
        let limit = self.limit.unwrap_or(USUAL_LIMIT);
        let mut notices = daemon.mailbox.inspect(move |engine| engine.store.notices(limit)).await?;
        let site = daemon.site().await?;
        notices.iter_mut().for_each(|notice| site.link(notice));
        Ok(notices)
    }
}

impl Handle for HushSubject {
    async fn handle(self, daemon: &Daemon, by: Principal) -> Result<HushView, Refusal> {
        let subject = daemon.find_subject(&self.id).await?;
        daemon.mailbox.command(by, Command::Hush(subject.clone(), self.hush)).await?;
        Ok(HushView { subject, hush: self.hush })
    }
}

impl Handle for ListHushes {
    async fn handle(self, daemon: &Daemon, _: Principal) -> Result<Vec<HushView>, Refusal> {
        daemon.mailbox.read(|core| core.hushes(now())).await
    }
}

impl Handle for Tiding {
    async fn handle(self, daemon: &Daemon, by: Principal) -> Result<(), Refusal> {
        // A config that is broken for the moment must not lose a report.
        daemon.reconfigure().ok();
        daemon.mailbox.command(by, Command::Tiding(Box::new(self))).await
    }
}

impl Daemon {
    /// A workspace by its path, a run or a session by its id, or else the subject of a notice.
    async fn find_subject(&self, id: &str) -> Result<Subject, Refusal> {
        if id.starts_with('/') {
            return Ok(Subject::Workspace(id.into()));
        }
        let is_missing = |found: &Result<Subject, Refusal>| {
            found.as_ref().is_err_and(|refusal| refusal.code == Code::NotFound)
        };
        let mut found = self.find_run(id).await.map(Subject::Run);
        if is_missing(&found) {
            found = self.find_session(id).await.map(Subject::Session);
        }
        if !is_missing(&found) {
            return found;
        }
        let prefix = id.trim().to_lowercase();
        let named = self.mailbox.inspect(move |engine| {
            let notices = engine.store.find_notices(&prefix)?.into_iter();
            let sessions = engine.core.running_sessions().into_iter();
            let sessions = sessions.map(|it| (it.id.to_string(), Subject::Session(it.id)));
            Ok(notices.map(|it| (it.id.to_string(), it.subject)).chain(sessions).collect())
        });
        let noun = "run, session or notice";
        Ok(find::only(named.await?, |(id, _)| id.clone(), noun, id, "heeler inbox")?.1)
    }
}
