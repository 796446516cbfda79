//! The state of one daemon, and the contract with whatever drives it.

use std::collections::{BTreeMap, BTreeSet};
use std::mem;
use std::ops::Index;
use std::time::Duration;

use crate::batch::{Batch, Effect, Event, Listing};
use crate::budget::Day;
use crate::id::{Owner, RequestId, RunId, SessionId};
use crate::machine::{self, Machine};
use crate::notice::Outbox;
use crate::oversight::Rules;
use crate::run::worker::Workers;
use crate::run::{Request, Run};
use crate::runner::Cluster;
use crate::session::Session;
use crate::settings::Settings;
use crate::time::Time;
use crate::timer::{Timer, Timers};
use crate::work::{self, Work};

/// How long work at rest stays in memory, for the client that comes to read its result.
const LINGER: Duration = Duration::from_secs(5);

/// The driver's contract:
///
/// 1. Make one with [`Core::new`], [`restore`](Core::restore) all live work and then
///    [`restore_oversight`](Core::restore_oversight), and hand it
///    [`Command::Recover`](crate::command::Command::Recover).
/// 2. [`handle`](Core::handle) any number of commands, restoring first the work that they name.
/// 3. [`take_batch`](Core::take_batch), commit it, and only then perform its effects, reply to
///    callers and read views. If the commit fails, drop the core and start again at 1. Only
///    [`take_early_effects`](Core::take_early_effects) need not wait for the commit.
/// 4. Hand it [`Command::Tick`](crate::command::Command::Tick) at [`Core::next_deadline`], and at
///    [`Core::next_sweep`].
pub struct Core {
    pub(crate) settings: Settings,
    pub(crate) machine: Machine,
    pub(crate) day: Day,
    pub(crate) works: BTreeMap<Owner, Work>,
    pub(crate) cluster: Cluster,
    pub(crate) rules: Rules,
    pub(crate) outbox: Outbox,
    pub(crate) timers: Timers,
    pub(crate) random: fastrand::Rng,
    pub(crate) now: Time,
    pub(crate) stopping: bool,
    /// A waiting request may have become able to start.
    pub(crate) may_admit: bool,
    /// Agents that memory can hold, those that wait on a person included.
    pub(crate) room: u32,
    pub(crate) grants: u64,
    /// Work that the store holds only until this batch is committed.
    pub(crate) forgotten: BTreeSet<Owner>,
    pub(crate) workers: Workers,
    batch: Batch,
    /// Sessions whose listing is out of date.
    unlisted: BTreeSet<SessionId>,
}

impl Core {
    /// `seed` must differ each time, as ids come from it.
    pub fn new(settings: Settings, machine: Vec<machine::Event>, day: Day, seed: u64) -> Self {
        Self {
            room: settings.free_room,
            grants: 0,
            forgotten: BTreeSet::new(),
            workers: Workers::new(),
            settings,
            machine: machine.into_iter().collect(),
            day,
            works: BTreeMap::new(),
            cluster: Cluster::default(),
            rules: Rules::default(),
            outbox: Outbox::default(),
            timers: Timers::default(),
            random: fastrand::Rng::with_seed(seed),
            now: Time::default(),
            stopping: false,
            may_admit: false,
            batch: Batch::default(),
            unlisted: BTreeSet::new(),
        }
    }

    /// Takes in stored work, unless it is here already.
    pub fn restore(&mut self, work: Work, now: Time) {
        if self.forgotten.contains(&work.owner) {
            return;
        }
        self.timers.set(Timer::Evict(work.owner), now + LINGER);
        self.works.entry(work.owner).or_insert(work);
    }

    /// Keeps work at rest in memory for a client that goes on reading it.
    pub fn linger(&mut self, owner: Owner, now: Time) {
        if self.work(owner).is_some() && !self.is_live(owner) {
            self.timers.set(Timer::Evict(owner), now + LINGER);
        }
    }

    pub fn work(&self, owner: Owner) -> Option<&Work> {
        self.works.get(&owner)
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    pub fn next_deadline(&self) -> Option<Time> {
        self.timers.earliest_but(Timer::Sweep)
    }

    /// Settlements for scripts whose runs have nothing in line. A script acts only through the
    /// core, so it may hear them at once, and the calls that follow from them can share their commit.
    pub fn take_early_effects(&mut self) -> Vec<Effect> {
        let mut effects = mem::take(&mut self.batch.effects);
        let is_start = |effect: &Effect| matches!(effect, Effect::StartScript { .. });
        let before_any_start = ..effects.iter().position(is_start).unwrap_or(effects.len());
        let is_early = |effect: &mut Effect| match effect {
            Effect::Settle(run, _) => self.run(*run).is_some_and(|run| run.counts.queued == 0),
            _ => false,
        };
        let early = effects.extract_if(before_any_start, is_early).collect();
        self.batch.effects = effects;
        early
    }

    pub fn take_batch(&mut self) -> Batch {
        while self.follow_directives() | mem::take(&mut self.may_admit) {
            self.batch.changed.clone().into_iter().for_each(|owner| self.tend_worktrees(owner));
            self.admit();
        }
        self.batch.changed.clone().into_iter().for_each(|owner| self.oversee_unclaimed(owner));
        self.flush_oversight();
        for owner in self.batch.changed.clone() {
            for owner in self.lineage(owner) {
                self.note_liveness(owner);
            }
        }
        for session in mem::take(&mut self.unlisted) {
            self.batch.listings.push(Listing::Session(Box::new(self.view_of_session(session))));
        }
        self.forgotten.clear();
        mem::take(&mut self.batch)
    }

    pub(crate) fn record(&mut self, owner: Owner, event: impl Into<work::Event>) {
        let event = event.into();
        match &event {
            work::Event::Chartered(charter) if !self.works.contains_key(&owner) => {
                self.works.insert(owner, Work::new(owner, charter, self.now));
            }
            work::Event::Session(id, event) if event.changes_listing() => {
                self.unlisted.insert(*id);
            }
            work::Event::AskOpened(ask) => {
                let view = ask.is_offer().then(|| self.view_of_ask(&self[owner], ask).into());
                self.batch.listings.push(Listing::Ask(ask.id, owner, view));
            }
            work::Event::AskClosed(id, _) if self[owner].asks[id].is_offer() => {
                self.batch.listings.push(Listing::Ask(*id, owner, None));
            }
            _ => {}
        }
        let now = self.now;
        self.work_mut(owner).apply(&event, now);
        self.batch.changed.insert(owner);
        self.may_admit = true;
        self.oversee(owner, &event);
        self.commit(Event::Work(owner, event));
    }

    pub(crate) fn record_machine(&mut self, event: machine::Event) {
        self.machine.apply(&event);
        self.may_admit = true;
        self.commit(Event::Machine(event));
    }

    pub(crate) fn commit(&mut self, event: Event) {
        self.batch.events.push((self.now, event));
    }

    pub(crate) fn effect(&mut self, effect: Effect) {
        self.batch.effects.push(effect);
    }

    /// For a change that views show and no event holds.
    pub(crate) fn redraw(&mut self, owner: Owner) {
        self.batch.changed.insert(owner);
    }

    /// The owner, then whatever started it, and so on.
    pub(crate) fn lineage(&self, owner: Owner) -> Vec<Owner> {
        let parent = |owner: &Owner| self[*owner].parent().filter(|it| self.works.contains_key(it));
        std::iter::successors(Some(owner), parent).collect()
    }

    /// Ancestors stay, as their descendants' spending counts against them.
    pub(crate) fn is_live(&self, owner: Owner) -> bool {
        self.work(owner).is_some_and(|work| {
            work.is_busy() || work.children.iter().any(|child| self.is_live(*child))
        })
    }

    fn note_liveness(&mut self, owner: Owner) {
        let (busy, live) = (self[owner].is_busy(), self.is_live(owner));
        let was_busy = mem::replace(&mut self.work_mut(owner).was_busy, busy);
        if was_busy && !busy {
            self.work_mut(owner).retiring = true;
            self.effect(Effect::Retire(owner));
            self.retire_on_runners(owner);
        }
        if mem::replace(&mut self.work_mut(owner).listed_live, live) != live {
            self.batch.liveness.push((owner, live));
        } else if live && busy == was_busy {
            return;
        }
        self.timers.set(Timer::Evict(owner), self.now + LINGER);
        self.batch.listings.push(Listing::Remains(self[owner].remains(live)));
        if let Owner::Run(run) = owner {
            self.batch
                .listings
                .extend(self.listed_run(run, self.now).map(|it| Listing::Run(Box::new(it))));
        }
    }

    /// It or a descendant has changed since the last batch was taken.
    pub(crate) fn is_in_batch(&self, owner: Owner) -> bool {
        self.batch.changed.iter().any(|it| self.lineage(*it).contains(&owner))
    }

    pub(crate) fn evict(&mut self, owner: Owner) {
        let Some(work) = self.work(owner) else { return };
        if work.retiring || self.is_in_batch(owner) {
            self.timers.set(Timer::Evict(owner), self.now + LINGER);
        } else if !self.is_live(owner) {
            self.works.remove(&owner);
        }
    }

    pub(crate) fn work_mut(&mut self, owner: Owner) -> &mut Work {
        self.works.get_mut(&owner).expect("commands are checked to name work in memory")
    }

    pub(crate) fn run(&self, id: RunId) -> Option<&Run> {
        self.work(Owner::Run(id))?.run.as_ref()
    }

    pub(crate) fn run_mut(&mut self, id: RunId) -> &mut Run {
        self.work_mut(Owner::Run(id)).run.as_mut().expect("a run starts with its charter")
    }

    pub(crate) fn runs(&self) -> impl Iterator<Item = &Run> {
        self.works.values().filter_map(|work| work.run.as_ref())
    }

    pub(crate) fn session(&self, id: SessionId) -> Option<&Session> {
        self.work(id.owner())?.sessions.get(&id)
    }

    pub(crate) fn session_mut(&mut self, id: SessionId) -> &mut Session {
        self.work_mut(id.owner()).sessions.get_mut(&id).expect("the session has been created")
    }

    /// Every session that has an agent's process.
    pub(crate) fn open_sessions(&self) -> impl Iterator<Item = &Session> {
        self.works.values().flat_map(Work::running).filter(|session| session.stay.is_some())
    }

    /// Those of them whose process is on this machine.
    pub(crate) fn local_sessions(&self) -> impl Iterator<Item = &Session> {
        self.works.values().flat_map(Work::local)
    }
}

impl Index<Owner> for Core {
    type Output = Work;

    fn index(&self, owner: Owner) -> &Work {
        &self.works[&owner]
    }
}

impl Index<RunId> for Core {
    type Output = Run;

    fn index(&self, id: RunId) -> &Run {
        self.run(id).expect("commands are checked to name a run in memory")
    }
}

impl Index<RequestId> for Core {
    type Output = Request;

    fn index(&self, id: RequestId) -> &Request {
        self[id.run].request(id.number)
    }
}

impl Index<SessionId> for Core {
    type Output = Session;

    fn index(&self, id: SessionId) -> &Session {
        &self[id.owner()].sessions[&id]
    }
}
