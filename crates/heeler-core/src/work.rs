//! All that belongs to one owner: its run if it has one, its sessions and its asks.
//!
//! Work is the unit of storage. Its state is a fold over its own events.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::Core;
use crate::agent::{Agents, Profile};
use crate::ask::{Ask, Closure};
use crate::authority::{Policy, Principal, RuleView};
use crate::budget::Spend;
use crate::id::{AskId, Owner, RuleId, SessionId};
use crate::run::{self, Run};
use crate::session::{self, Session};
use crate::text::Secrets;
use crate::time::{Millis, Time};
use crate::upkeep;
use crate::usage::Caps;
use crate::worktree::{self, Isolation, Worktrees};

/// Where work happens, and within which limits.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Charter {
    pub directory: PathBuf,
    pub agents: Agents,
    pub policy: Policy,
    pub caps: Caps,
    /// The restrictions of the agent that started it.
    pub inherited: Profile,
    pub starter: Principal,
    /// Nobody will decide an ask.
    pub unattended: bool,
    pub isolation: Isolation,
}

#[derive(Debug)]
pub struct Work {
    pub(crate) owner: Owner,
    pub(crate) charter: Arc<Charter>,
    pub(crate) started_at: Time,
    /// Upkeep is no change.
    pub(crate) changed_at: Time,
    /// How far its commits are on their way out.
    pub(crate) upkeep: Option<upkeep::Event>,
    /// With what its descendants have spent.
    pub(crate) spent: Spend,
    /// The highest share of its caps that a background session has been told of.
    pub(crate) told: Option<u32>,
    /// The time cap of which it has been told that most is used up.
    pub(crate) told_of_time: Option<Millis>,
    pub(crate) rules: Vec<RuleView>,
    pub(crate) children: Vec<Owner>,
    pub(crate) run: Option<Run>,
    pub(crate) sessions: BTreeMap<SessionId, Session>,
    running: BTreeSet<SessionId>,
    /// Those with a process on this machine.
    local: BTreeSet<SessionId>,
    pub(crate) asks: BTreeMap<AskId, Ask>,
    open_asks: BTreeSet<(Time, AskId)>,
    pub(crate) worktrees: Worktrees,
    /// What the last batch said of it.
    pub(crate) was_busy: bool,
    pub(crate) listed_live: bool,
    /// Its processes are being ended.
    pub(crate) retiring: bool,
    /// Of its environment. They are never stored.
    pub(crate) secrets: Secrets,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    /// The first event, and again whenever the charter changes.
    Chartered(Arc<Charter>),
    /// One of its agents started this.
    Adopted(Owner),
    /// A descendant's running total changed, or a worker has given its account.
    Charged {
        from: Spend,
        to: Spend,
    },
    Told(u32),
    ToldOfTime(Millis),
    RuleAdded(RuleView),
    RuleRevoked(RuleId),
    AskOpened(Box<Ask>),
    AskClosed(AskId, Closure),
    Run(run::Event),
    Worktrees(worktree::Event),
    Session(SessionId, session::Event),
    Upkeep(upkeep::Event),
}

impl From<run::Event> for Event {
    fn from(event: run::Event) -> Self {
        Self::Run(event)
    }
}

impl Work {
    pub(crate) fn new(owner: Owner, charter: &Arc<Charter>, at: Time) -> Self {
        Self {
            owner,
            charter: charter.clone(),
            started_at: at,
            changed_at: at,
            upkeep: None,
            spent: Spend::default(),
            told: None,
            told_of_time: None,
            rules: Vec::new(),
            children: Vec::new(),
            run: None,
            sessions: BTreeMap::new(),
            running: BTreeSet::new(),
            local: BTreeSet::new(),
            asks: BTreeMap::new(),
            open_asks: BTreeSet::new(),
            worktrees: Worktrees::default(),
            was_busy: false,
            listed_live: false,
            retiring: false,
            secrets: Secrets::default(),
        }
    }

    /// Folds stored events; `None` if there are none. `live` is what the store says of it.
    pub fn replay<E>(
        owner: Owner,
        live: bool,
        mut events: impl Iterator<Item = Result<(Time, Event), E>>,
    ) -> Result<Option<Self>, E> {
        let Some((at, Event::Chartered(charter))) = events.next().transpose()? else {
            return Ok(None);
        };
        let mut work = Self::new(owner, &charter, at);
        for stored in events {
            let (at, event) = stored?;
            work.apply(&event, at);
        }
        (work.was_busy, work.listed_live) = (work.is_busy(), live);
        Ok(Some(work))
    }

    pub(crate) fn apply(&mut self, event: &Event, at: Time) {
        match event {
            Event::Chartered(charter) => self.charter = charter.clone(),
            Event::Adopted(child) => self.children.push(*child),
            Event::Charged { from, to } => self.spent.revise(from, to),
            Event::Told(threshold) => self.told = Some(*threshold),
            Event::ToldOfTime(cap) => self.told_of_time = Some(*cap),
            Event::RuleAdded(rule) => self.rules.push(rule.clone()),
            Event::RuleRevoked(id) => self.rules.retain(|rule| rule.id != *id),
            Event::AskOpened(ask) => {
                self.asks.insert(ask.id, (**ask).clone());
                self.index_ask(ask.id, at);
            }
            Event::AskClosed(id, closure) => {
                self.asks.entry(*id).and_modify(|ask| ask.closure = Some(closure.clone()));
                self.index_ask(*id, at);
            }
            Event::Run(event) => match (&mut self.run, event, self.owner) {
                (Some(run), ..) => {
                    run.apply(event, at);
                    if matches!(event, run::Event::Resumed { .. }) {
                        self.worktrees.outdate();
                    }
                }
                (None, run::Event::Started(plan), Owner::Run(id)) => {
                    self.run = Some(Run::new(id, plan, at));
                }
                (None, ..) => {}
            },
            Event::Worktrees(event) => self.worktrees.apply(event),
            Event::Session(id, event) => self.apply_to_session(*id, event, at),
            Event::Upkeep(event) => return self.upkeep = Some(*event),
        }
        self.changed_at = self.changed_at.max(at);
    }

    fn apply_to_session(&mut self, id: SessionId, event: &session::Event, at: Time) {
        let session = self.sessions.entry(id).or_insert_with(|| Session::new(id, at));
        self.worktrees.note_session(id, event);
        let before = session.spent;
        session.apply(event, at);
        self.spent.revise(&before, &session.spent);
        if let (session::Event::Began(_), Some(run), Some(request)) =
            (event, &self.run, id.request())
        {
            session.runner = run.request(request.number).lease.as_ref().map(|it| it.runner.clone());
        }
        for (set, belongs) in [
            (&mut self.running, session.is_running()),
            (&mut self.local, session.stay.is_some() && session.runner.is_none()),
        ] {
            if belongs {
                set.insert(id);
            } else {
                set.remove(&id);
            }
        }
    }

    fn index_ask(&mut self, id: AskId, at: Time) {
        let Some(ask) = self.asks.get(&id) else { return };
        if ask.closure.is_none() {
            self.open_asks.insert((ask.opened_at, id));
        } else {
            self.open_asks.remove(&(ask.opened_at, id));
        }
        if let Some(session) = ask.session().and_then(|it| self.sessions.get_mut(&it)) {
            session.note_ask(ask, at);
        }
    }

    pub fn charter(&self) -> &Charter {
        &self.charter
    }

    pub fn parent(&self) -> Option<Owner> {
        self.charter.starter.agent()
    }

    /// Something of its own goes on, or waits for a person. An offer to apply holds up nothing.
    pub fn is_busy(&self) -> bool {
        self.run.as_ref().is_some_and(Run::is_busy)
            || !self.running.is_empty()
            || self.open_asks().any(|ask| !ask.is_offer())
            || self.awaits_git()
    }

    pub(crate) fn running(&self) -> impl Iterator<Item = &Session> {
        self.running.iter().map(|id| &self.sessions[id])
    }

    pub(crate) fn local(&self) -> impl Iterator<Item = &Session> {
        self.local.iter().map(|id| &self.sessions[id])
    }

    /// Oldest first.
    pub(crate) fn open_asks(&self) -> impl Iterator<Item = &Ask> {
        self.open_asks.iter().map(|(_, id)| &self.asks[id])
    }
}

impl Core {
    pub(crate) fn found(&mut self, owner: Owner, charter: Charter) {
        let parent = charter.starter.agent();
        self.record(owner, Event::Chartered(Arc::new(charter)));
        if let Some(parent) = parent {
            self.record(parent, Event::Adopted(owner));
        }
    }

    pub(crate) fn note_retired(&mut self, owner: Owner) {
        if let Some(work) = self.works.get_mut(&owner) {
            work.retiring = false;
            self.redraw(owner);
        }
    }

    /// Its processes are being ended.
    pub fn is_retiring(&self, owner: Owner) -> bool {
        self.work(owner).is_some_and(|work| work.retiring)
    }

    /// The machine should stay awake.
    pub fn is_working(&self) -> bool {
        let needs_daemon = |run: &Run| run.counts.queued > 0 || run.leased_requests().len() > 0;
        self.runs().any(|run| run.is_under_way() && needs_daemon(run))
            || self.open_sessions().any(|session| !session.waits_for_person())
    }

    /// Where agents are at work.
    pub fn busy_directories(&self) -> BTreeSet<PathBuf> {
        let busy = self.open_sessions().filter(|session| !session.waits_for_person());
        let works = busy.filter_map(|session| self.work(session.id.owner()));
        works.map(|work| work.charter().directory.clone()).collect()
    }

    /// No agent is left, as far as the core knows.
    pub fn is_quiet(&self) -> bool {
        self.open_sessions().next().is_none()
    }
}
