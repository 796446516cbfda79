//! The routes of sessions.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use heeler_agents::adapter::{self, Surroundings};
use heeler_core::agent::{Profile, Spec};
use heeler_core::api::{
    ListSessions, RecentSessions, ResumeSession, SessionLog, ShowSession, StartSession, Steer,
    SteerSession,
};
use heeler_core::authority::{Deed, Principal};
use heeler_core::command::Command;
use heeler_core::id::{Owner, SessionId};
use heeler_core::refusal::{Code, Refusal};
use heeler_core::session::{NewSession, SessionView};
use heeler_core::work::Charter;

use super::Handle;
use super::isolation::Need;
use super::place::{Survey, blocking};
use crate::Daemon;
use crate::engine::{Engine, now};

impl Handle for StartSession {
    async fn handle(self, daemon: &Daemon, by: Principal) -> Result<SessionView, Refusal> {
        let survey = daemon.survey(by, Deed::Start, self.place).await?;
        let profile = self.agent_type.map(|name| Profile::find(&survey.agent_types, &name));
        let profile = profile.transpose()?.unwrap_or_default();
        let agent = survey.agent(self.agent)?;
        let need = if self.isolate || profile.worktree { Need::All } else { Need::None };
        let isolation = survey.isolation(daemon, Owner::Session(self.id), need).await?;
        let new = NewSession {
            id: self.id,
            charter: Charter { isolation, ..survey.charter(by, self.mode, self.allow, &self.caps) },
            prompt: self.prompt,
            name: self.name,
            agent,
            model: self.model,
            profile,
        };
        check_enforceable(&new, &survey)?;
        daemon
            .mailbox
            .command_in(Some(survey.place.environment), by, Command::StartSession(Box::new(new)))
            .await?;
        daemon.session_view(SessionId::Background(self.id)).await
    }
}

/// The pool would refuse it too, but only after the caller has gone.
fn check_enforceable(new: &NewSession, survey: &Survey) -> Result<(), Refusal> {
    let spec =
        Spec::fresh(survey.agents.get(&new.agent)?.clone(), &new.charter, new.profile.clone());
    let around = Surroundings { environment: &survey.place.environment, private: &[] };
    adapter::launch(&spec, &around)
        .map(drop)
        .map_err(|why| Code::Unsupported.because(why).hint("choose another agent"))
}

impl Handle for ListSessions {
    async fn handle(self, daemon: &Daemon, by: Principal) -> Result<Vec<SessionView>, Refusal> {
        daemon.call(by, RecentSessions { limit: if self.all { u32::MAX } else { 0 } }).await
    }
}

impl Handle for RecentSessions {
    async fn handle(self, daemon: &Daemon, _: Principal) -> Result<Vec<SessionView>, Refusal> {
        daemon.post.catch_up().await;
        let list = move |engine: &mut Engine| {
            let stored = engine.store.sessions(self.limit)?;
            let all = stored.into_iter().chain(engine.core.running_sessions());
            Ok(all.map(|session| (session.id, session)).collect::<BTreeMap<_, _>>())
        };
        let mut sessions: Vec<_> = daemon.mailbox.inspect(list).await?.into_values().collect();
        sessions.sort_by_key(|session| (session.group, Reverse(session.started_at)));
        Ok(sessions)
    }
}

impl Handle for ShowSession {
    async fn handle(self, daemon: &Daemon, _: Principal) -> Result<SessionView, Refusal> {
        match daemon.find_session(&self.id).await {
            Err(it) if it.code == Code::NotFound => {
                daemon.find_reported(&self.id).await.or(Err(it))
            }
            found => daemon.session_view(found?).await,
        }
    }
}

impl Handle for SessionLog {
    async fn handle(self, daemon: &Daemon, _: Principal) -> Result<String, Refusal> {
        let (id, transcripts) = (daemon.find_session(&self.id).await?, daemon.transcripts.clone());
        let log = blocking(move || Ok(transcripts.log(id, self.lines))).await?;
        match id.request().filter(|_| log.is_empty()) {
            Some(request) => {
                daemon
                    .mailbox
                    .read_work(id.owner(), move |core| core.request_view(request, now()).exchange())
                    .await
            }
            None => Ok(log),
        }
    }
}

impl Handle for SteerSession {
    async fn handle(self, daemon: &Daemon, by: Principal) -> Result<SessionView, Refusal> {
        let id = daemon.find_session(&self.id).await?;
        let ends_process = matches!(self.steer, Steer::Stop | Steer::HandOver);
        daemon.mailbox.command(by, Command::Steer(id, self.steer)).await?;
        if ends_process {
            daemon.until(id.owner(), move |core| (!core.is_closing(id)).then_some(())).await?;
        }
        daemon.session_view(id).await
    }
}

impl Handle for ResumeSession {
    async fn handle(self, daemon: &Daemon, by: Principal) -> Result<SessionView, Refusal> {
        let id = daemon.find_session(&self.id).await?;
        daemon.mailbox.command(by, Command::Intend(Deed::Control(id.owner()))).await?;
        let is_busy = daemon.until(id.owner(), move |core| {
            core.work(id.owner()).filter(|_| !core.is_closing(id)).map(|work| work.is_busy())
        });
        let environment = match self.environment {
            _ if is_busy.await? => None,
            Some(offered) => Some(daemon.environment_for(by, offered).await?),
            None => Some(daemon.environment_to_resume(by, id.owner()).await?),
        };
        daemon.mailbox.command_in(environment, by, Command::ResumeSession(id, self.text)).await?;
        daemon.session_view(id).await
    }
}

impl Daemon {
    pub(super) async fn session_view(&self, id: SessionId) -> Result<SessionView, Refusal> {
        self.mailbox.read_work(id.owner(), move |core| core.session_view(id)).await?.ok_or_else(
            || {
                Code::WrongState
                    .because(format!("no agent has had a conversation for {id}"))
                    .hint(format!("heeler show {}", id.owner()))
            },
        )
    }
}
