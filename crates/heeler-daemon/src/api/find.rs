//! From an id as a person typed it, perhaps shortened, to the whole id.

use std::fmt::Display;
use std::str::FromStr;

use heeler_core::id::{AskId, Owner, RequestId, RunId, SessionId};
use heeler_core::refusal::{Code, Refusal};
use heeler_core::session::SessionView;
use heeler_store::Kind;

use crate::Daemon;

impl Daemon {
    pub(crate) async fn find_run(&self, id: &str) -> Result<RunId, Refusal> {
        Ok(self.find(Kind::Run, id, "heeler runs").await?.0)
    }

    pub(crate) async fn find_ask(&self, id: &str) -> Result<(AskId, Owner), Refusal> {
        self.find(Kind::Ask, id, "heeler asks").await
    }

    /// A request counts even before an agent has had it. Only its run's part may be shortened.
    pub(crate) async fn find_session(&self, id: &str) -> Result<SessionId, Refusal> {
        const LIST: &str = "heeler ls --all";
        let Some((run, Ok(number))) = id.split_once('-').map(|(run, number)| (run, number.parse()))
        else {
            return match self.find(Kind::Session, id, LIST).await {
                Err(it) if it.code == Code::NotFound && self.find_reported(id).await.is_ok() => {
                    let cause =
                        format!("another tool reports `{id}`; heeler has no log or hold of it");
                    Err(Code::NotFound.because(cause).hint(format!("heeler show {id}")))
                }
                found => Ok(found?.0),
            };
        };
        let run = self.find_run(run).await.map_err(|_| not_found("session", id, LIST))?;
        let request = RequestId { run, number };
        let exists =
            self.mailbox.read_work(Owner::Run(run), move |core| core.has_request(request)).await?;
        exists.then_some(SessionId::Request(request)).ok_or_else(|| not_found("session", id, LIST))
    }

    pub(crate) async fn find_owner(&self, id: &str) -> Result<Owner, Refusal> {
        match self.find_run(id).await {
            Err(refusal) if refusal.code == Code::NotFound => match self.find_session(id).await {
                Ok(SessionId::Background(stem)) => Ok(Owner::Session(stem)),
                _ => Err(not_found("run or session", id, "heeler runs, or heeler ls --all")),
            },
            run => run.map(Owner::Run),
        }
    }

    pub(super) async fn find_reported(&self, id: &str) -> Result<SessionView, Refusal> {
        let reported = self.mailbox.read(|core| core.reported_sessions().collect()).await?;
        only(reported, |it: &SessionView| it.id, "session", id, "heeler ls")
    }

    async fn find<T: FromStr>(
        &self,
        kind: Kind,
        id: &str,
        list: &str,
    ) -> Result<(T, Owner), Refusal> {
        let prefix = id.trim().to_lowercase();
        let found = self.mailbox.inspect(move |engine| engine.store.find(kind, &prefix)).await?;
        let (whole, owner) = only(found, |(whole, _)| whole.clone(), kind.name(), id, list)?;
        Ok((whole.parse().map_err(|_| not_found(kind.name(), id, list))?, owner))
    }
}

/// The one candidate whose id starts with `id`.
pub fn only<T, I: Display>(
    mut candidates: Vec<T>,
    id_of: impl Fn(&T) -> I,
    noun: &str,
    id: &str,
    list: &str,
) -> Result<T, Refusal> {
    let prefix = id.trim().to_lowercase();
    candidates.retain(|it| !prefix.is_empty() && id_of(it).to_string().starts_with(&prefix));
    if candidates.len() > 1 {
        let ids: Vec<_> = candidates.iter().map(|it| id_of(it).to_string()).collect();
        let refusal = Code::Ambiguous
            .because(format!("`{id}` fits more than one {noun}: {}", ids.join(", ")));
        return Err(refusal.hint("give more of the id"));
    }
    candidates.pop().ok_or_else(|| not_found(noun, id, list))
}

pub fn not_found(noun: &str, id: impl Display, list: &str) -> Refusal {
    Code::NotFound
        .because(format!("no {noun} has the id `{id}`"))
        .hint(format!("list them: {list}"))
}
