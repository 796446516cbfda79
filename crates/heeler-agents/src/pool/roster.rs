//! Which attempt is in which process, and when processes start and end.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;
use std::time::Duration;

use heeler_core::agent::{Attempt, FailureClass, Order, Spec, Start};
use heeler_core::id::Owner;
use tokio::sync::{mpsc, oneshot};
use tokio::time::Instant;

use super::driver::{Driver, News};
use super::fold::Note;
use super::plan::Plan;
use super::process::{Life, Process, Stage};
use super::{Shared, sleep_until};

const MOST_IDLE: usize = 16;
/// How long an attempt waits for a core to start its process on. A start that takes longer is
/// waiting for something else, such as the network.
const STAGGER_PATIENCE: Duration = Duration::from_secs(2);

pub enum Call {
    Order(Attempt, Order),
    /// Without an owner, all and for good.
    End {
        owner: Option<Owner>,
        done: oneshot::Sender<()>,
    },
}

pub struct Roster {
    shared: Arc<Shared>,
    processes: BTreeMap<u32, Process>,
    next_id: u32,
    places: BTreeMap<Attempt, u32>,
    waiting: Vec<Waiting>,
    /// Every attempt that was opened or closed, so that a repeated `Open` does nothing.
    seen: HashMap<Owner, BTreeSet<Attempt>>,
    /// Callers that wait for processes to be gone.
    ends: Vec<(Vec<u32>, oneshot::Sender<()>)>,
    is_stopping: bool,
    cores: usize,
}

/// An attempt that has no process yet.
struct Waiting {
    attempt: Attempt,
    spec: Arc<Spec>,
    plan: Plan,
    orders: Vec<Order>,
    /// Until then it lets other processes start first.
    yields_until: Option<Instant>,
}

impl Roster {
    pub fn new(shared: Arc<Shared>, adopted: impl Iterator<Item = Driver>) -> Self {
        let mut roster = Self {
            shared,
            processes: BTreeMap::new(),
            next_id: 0,
            places: BTreeMap::new(),
            waiting: Vec::new(),
            seen: HashMap::new(),
            ends: Vec::new(),
            is_stopping: false,
            cores: std::thread::available_parallelism().map_or(1, usize::from),
        };
        for driver in adopted {
            let id = driver.id;
            for &attempt in driver.fold.stays().keys() {
                roster.places.insert(attempt, id);
                roster.see(attempt);
            }
            roster.next_id = roster.next_id.max(id + 1);
            roster.processes.insert(id, Process::run(driver, None));
            roster.settle(id);
        }
        roster
    }

    pub fn attempts(&self) -> Vec<Attempt> {
        self.places.keys().copied().collect()
    }

    pub async fn run(
        mut self,
        mut calls: mpsc::UnboundedReceiver<Call>,
        mut news: mpsc::UnboundedReceiver<(u32, News)>,
    ) {
        loop {
            let yielding = self.waiting.iter().filter_map(|it| it.yields_until).min();
            let deadline = self.end_unwanted().into_iter().chain(yielding).min();
            tokio::select! {
                // News first, so that no attempt is placed in a process that is known to be spent.
                biased;
                Some((id, news)) = news.recv() => {
                    self.processes.entry(id).and_modify(|it| it.hear(news, &self.shared));
                    self.settle(id);
                }
                call = calls.recv() => match call {
                    Some(Call::Order(attempt, order)) => self.order(attempt, order),
                    Some(Call::End { owner, done }) => self.end(owner, done),
                    None => return,
                },
                () = sleep_until(deadline) => {}
            }
            self.place_waiting();
            self.answer_ends();
            // Starting a keeper takes a millisecond or two, and hundreds may be ordered at once.
            tokio::task::yield_now().await;
        }
    }

    /// True the first time.
    fn see(&mut self, attempt: Attempt) -> bool {
        self.seen.entry(attempt.session.owner()).or_default().insert(attempt)
    }

    fn order(&mut self, attempt: Attempt, order: Order) {
        if let Some(&id) = self.places.get(&attempt) {
            self.processes.entry(id).and_modify(|process| process.order(attempt, order));
            self.settle(id);
        } else if order == Order::Close {
            self.see(attempt);
            self.waiting.retain(|it| it.attempt != attempt);
            self.shared.report_closed(attempt);
        } else if let Some(waiting) = self.waiting.iter_mut().find(|it| it.attempt == attempt) {
            waiting.orders.push(order);
        } else if let Order::Open(spec) = &order
            && self.see(attempt)
        {
            let spec = Arc::clone(spec);
            match Plan::new(&self.shared, attempt.session.owner(), &spec) {
                Ok(plan) => {
                    let yields_until = Some(Instant::now() + STAGGER_PATIENCE);
                    self.waiting.push(Waiting {
                        attempt,
                        spec,
                        plan,
                        orders: vec![order],
                        yields_until,
                    });
                }
                Err(failure) => self.shared.report_broke(attempt, failure),
            }
        }
    }

    fn place_waiting(&mut self) {
        let mut promised = BTreeSet::new();
        for mut waiting in std::mem::take(&mut self.waiting) {
            waiting.yields_until.take_if(|until| *until <= Instant::now());
            let suited = || self.processes.iter().filter(|(_, it)| it.suits(&waiting.plan));
            if self.is_stopping || self.is_held_back(&waiting) {
                self.waiting.push(waiting);
            } else if let Some((&id, _)) = suited().find(|(_, it)| it.has_room()) {
                self.place(id, waiting.attempt, waiting.orders);
            } else if suited().any(|(&id, it)| !it.has_open_attempt() && promised.insert(id)) {
                // That one is about to be free, far sooner than a new one would be ready.
                self.waiting.push(waiting);
            } else if waiting.yields_until.is_some()
                && suited().filter(|(_, it)| it.is_starting).count() >= self.cores
            {
                // Started all at once, each would be ready only when the last one is.
                self.waiting.push(waiting);
            } else {
                self.start_process(waiting);
            }
        }
    }

    /// An earlier attempt of the session still runs its commands, or holds its conversation.
    fn is_held_back(&self, Waiting { attempt, spec, plan, .. }: &Waiting) -> bool {
        let mut earlier = self.places.range(Attempt { number: 0, ..*attempt }..*attempt);
        let is_ending = |it: &Process| it.owner == plan.owner && it.life == Life::Ending;
        earlier.any(|(earlier, id)| self.processes[id].attempts[earlier] != Stage::Open)
            || (matches!(spec.start, Start::Resume(_)) && self.processes.values().any(is_ending))
    }

    fn start_process(&mut self, Waiting { attempt, spec, plan, orders, .. }: Waiting) {
        let agent = spec.agent.name.clone();
        match plan.start(&self.shared) {
            Ok(mut link) => {
                link.note(&Note::Begin { agent, launch: plan.launch.clone() });
                let id = self.next_id;
                self.next_id += 1;
                let driver = Driver::new(Arc::clone(&self.shared), id, link);
                self.processes.insert(id, Process::run(driver, Some(plan)));
                self.place(id, attempt, orders);
            }
            Err(error) => {
                let cause = format!("heeler could not start a keeper for {agent}: {error}");
                self.shared.report_broke(attempt, FailureClass::Crashed.because(cause));
            }
        }
    }

    fn place(&mut self, id: u32, attempt: Attempt, orders: Vec<Order>) {
        self.places.insert(attempt, id);
        self.processes.entry(id).and_modify(|process| process.admit(attempt, orders));
    }

    fn settle(&mut self, id: u32) {
        let Some(process) = self.processes.get_mut(&id) else { return };
        let closed = process.settle();
        if process.life == Life::Gone && process.attempts.is_empty() {
            process.folder.remove();
            self.processes.remove(&id);
        }
        for attempt in closed {
            self.places.remove(&attempt);
            self.shared.report_closed(attempt);
        }
    }

    /// Gives the time when the next one is due.
    fn end_unwanted(&mut self) -> Option<Instant> {
        let now = Instant::now();
        let processes = self.processes.values_mut();
        processes.filter(|it| it.deadline().is_some_and(|at| at <= now)).for_each(Process::end);

        let is_idle = |process: &&mut Process| matches!(process.life, Life::Idle(_));
        let mut idle: Vec<_> = self.processes.values_mut().filter(is_idle).collect();
        idle.sort_by_key(|process| process.deadline());
        idle.into_iter().rev().skip(MOST_IDLE).for_each(Process::end);
        self.processes.values().filter_map(Process::deadline).min()
    }

    fn end(&mut self, owner: Option<Owner>, done: oneshot::Sender<()>) {
        let is_meant = |other: Owner| owner.is_none_or(|owner| owner == other);
        self.is_stopping |= owner.is_none();
        self.seen.retain(|&other, _| !is_meant(other));
        for waiting in self.waiting.extract_if(.., |it| is_meant(it.plan.owner)) {
            let failure = FailureClass::Lost.because("heeler ended the agent before it started");
            self.shared.report_broke(waiting.attempt, failure);
        }
        let mut ids = Vec::new();
        for (&id, process) in self.processes.iter_mut().filter(|(_, it)| is_meant(it.owner)) {
            process.end();
            ids.push(id);
        }
        self.ends.push((ids, done));
    }

    fn answer_ends(&mut self) {
        let is_gone = |id: &u32| self.processes.get(id).is_none_or(|it| it.life == Life::Gone);
        for (_, done) in self.ends.extract_if(.., |(ids, _)| ids.iter().all(is_gone)) {
            done.send(()).ok();
        }
    }
}
