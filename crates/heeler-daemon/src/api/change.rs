//! The routes of what worktrees hold: review it, land it, have it resolved, or discard it.

use std::sync::Arc;

use heeler_agents::worktree::{Choice, Repository};
use heeler_core::agent::Profile;
use heeler_core::api::{ApplyChange, DiscardChange, Place, ResolveChange, Selection, ShowDiff};
use heeler_core::apply::{ApplyView, Change, DiffView};
use heeler_core::authority::{Deed, Principal};
use heeler_core::command::Command;
use heeler_core::id::{Owner, SessionId};
use heeler_core::refusal::{Code, Refusal};
use heeler_core::session::{NewSession, SessionView};
use heeler_core::work::Charter;
use heeler_core::worktree::{Base, Isolation, Patch};

use super::Handle;
use super::find::not_found;
use super::place::blocking;
use crate::Daemon;

/// The patches of one owner, and which of them the caller wants.
struct Review {
    base: Arc<Base>,
    charter: Charter,
    patches: Vec<Patch>,
    choice: Choice,
}

impl Handle for ShowDiff {
    async fn handle(self, daemon: &Daemon, _: Principal) -> Result<DiffView, Refusal> {
        let Review { base, patches, choice, .. } = daemon.review(&self.selection).await?;
        blocking(move || Repository(&base).diff(&patches, &choice, self.by_request)).await
    }
}

impl Handle for ApplyChange {
    async fn handle(self, daemon: &Daemon, by: Principal) -> Result<ApplyView, Refusal> {
        let owner = daemon.intend_to_apply(&self.selection.id, by).await?;
        let change = daemon.review(&self.selection).await?.combine().await?.into();
        let branch =
            self.branch.map(|it| if it.is_empty() { format!("heeler/{owner}") } else { it });
        daemon
            .mailbox
            .command(by, Command::Apply { owner, change, hash: self.hash, branch })
            .await?;
        daemon.landed(owner).await
    }
}

impl Handle for ResolveChange {
    async fn handle(self, daemon: &Daemon, by: Principal) -> Result<SessionView, Refusal> {
        daemon.intend_to_apply(&self.selection.id, by).await?;
        let review = daemon.review(&self.selection).await?;
        let (old, Charter { policy, caps, .. }) = (review.base.clone(), review.charter.clone());
        let (change, owner) = (review.combine().await?, old.owner);
        let place = Place { directory: old.checkout.root.clone(), environment: self.environment };
        let survey = daemon.survey(by, Deed::Start, place).await?;
        let agent = survey.agent(self.agent)?;
        let base = survey.base(daemon, Owner::Session(self.session)).await?;
        let seeded = blocking(move || {
            let (seed, conflicts) = Repository(&base).seed(&old.commit, &change)?;
            if conflicts.is_empty() {
                Repository(&base).discard()?;
                let refusal =
                    Code::WrongState.because(format!("nothing in {owner} is in conflict"));
                return Err(refusal.hint(format!("review and apply it: heeler diff {owner}")));
            }
            Ok((Base { seed: Some(seed), ..base }, conflicts))
        });
        let (base, conflicts) = seeded.await?;
        let isolation = Isolation { all: true, base: Some(Ok(base.into())) };
        let new = NewSession {
            id: self.session,
            charter: Charter {
                isolation,
                ..survey.charter(by, Some(policy.mode), policy.allow, &caps)
            },
            prompt: resolving_prompt(&conflicts),
            name: Some(format!("resolve {owner}")),
            agent,
            model: None,
            profile: Profile::default(),
        };
        let start = Command::StartSession(Box::new(new));
        daemon.mailbox.command_in(Some(survey.place.environment), by, start).await?;
        daemon.session_view(SessionId::Background(self.session)).await
    }
}

fn resolving_prompt(conflicts: &[String]) -> String {
    format!(
        "A merge left conflicts in these files: {}\nResolve each so that it keeps what both sides \
         meant, and remove the conflict markers. Change nothing else, and do not commit.",
        serde_json::json!(conflicts)
    )
}

impl Handle for DiscardChange {
    async fn handle(self, daemon: &Daemon, by: Principal) -> Result<(), Refusal> {
        let owner = daemon.intend_to_apply(&self.id, by).await?;
        let base = daemon.review(&Selection { id: self.id, ..Selection::default() }).await?.base;
        daemon.mailbox.command(by, Command::Discard(owner)).await?;
        blocking(move || Repository(&base).discard()).await
    }
}

impl Daemon {
    async fn intend_to_apply(&self, id: &str, by: Principal) -> Result<Owner, Refusal> {
        let owner = self.find_owner(id).await?;
        self.reconfigure().ok();
        self.mailbox.command(by, Command::Intend(Deed::Apply(owner))).await.map(|()| owner)
    }

    async fn review(&self, selection: &Selection) -> Result<Review, Refusal> {
        let owner = self.find_owner(&selection.id).await?;
        let read = self.until(owner, move |core| {
            let work = core.work(owner).filter(|work| work.is_reviewable())?;
            Some(work.check_not_expired().map(|()| (work.charter().clone(), work.patches())))
        });
        let (charter, patches) = read.await??;
        let base = charter.isolation.base().cloned().map_err(|why| Refusal {
            message: format!("{owner} has no changes to review: {why}"),
            ..why
        })?;
        let named = |name: &String| {
            let number = name.rsplit('-').next().and_then(|number| number.trim().parse().ok());
            let mut requests = patches.iter().filter_map(|patch| patch.session.request());
            let is_own =
                name.split_once('-').is_none_or(|(run, _)| owner.to_string().starts_with(run));
            let found = requests.find(|it| is_own && Some(it.number) == number);
            let unknown =
                || not_found("request with changes", name, &format!("heeler diff {owner}"));
            found.map(SessionId::Request).ok_or_else(unknown)
        };
        let choice = Choice {
            with: selection.with.iter().map(named).collect::<Result<_, _>>()?,
            without: selection.without.iter().map(named).collect::<Result<_, _>>()?,
        };
        Ok(Review { base, charter, patches, choice })
    }

    /// Waits for the apply that is under way, and refuses if it applied nothing.
    pub(super) async fn landed(&self, owner: Owner) -> Result<ApplyView, Refusal> {
        let read = self.until(owner, move |core| {
            core.work(owner).filter(|work| work.is_reviewable()).map(|work| work.apply_view())
        });
        let overtaken = || Code::WrongState.because(format!("{owner} has gone on meanwhile"));
        let view = read.await?.ok_or_else(overtaken)?;
        view.check(owner).map(|()| view)
    }
}

impl Review {
    async fn combine(self) -> Result<Change, Refusal> {
        blocking(move || {
            let change = Repository(&self.base).combine(&self.patches, &self.choice)?;
            if change.files.is_empty() {
                let cause = format!("{} has no changes to apply", self.base.owner);
                return Err(Code::WrongState.because(cause));
            }
            Ok(change)
        })
        .await
    }
}
