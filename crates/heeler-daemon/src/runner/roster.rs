//! The attempts that a runner holds, and the runs that they are for.

use std::collections::{BTreeMap, BTreeSet};
use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use heeler_agents::Awake;
use heeler_core::agent::{Attempt, Order, Report};
use heeler_core::id::{Owner, SessionId, Stem};
use heeler_core::runner::Instruction;
use tokio::sync::{OwnedSemaphorePermit, mpsc};
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::Runner;
use super::attempt::{Input, Stay, closed};
use super::site::Site;

const ROUND: Duration = Duration::from_millis(500);
/// After this the files of a run go, although its daemon has not said that it is over.
const IDLE: Duration = Duration::from_hours(1);

#[derive(Default)]
pub struct Roster {
    held: BTreeMap<Attempt, Held>,
    visits: BTreeMap<Owner, Visit>,
    awake: Option<Awake>,
}

pub struct Held {
    pub attempt: Attempt,
    daemon: Stem,
    lease: Duration,
    renewed_at: Instant,
    /// Its worktree's number, once it has a slot.
    seat: Option<u32>,
    inputs: mpsc::UnboundedSender<Input>,
    /// It is to close, so it need not wait for anything that it has yet to get.
    ending: CancellationToken,
}

/// One run's time on this runner.
#[derive(Default)]
struct Visit {
    site: Option<Arc<Site>>,
    /// So that an `Open` which comes again does nothing.
    seen: BTreeSet<Attempt>,
    /// Each session's last worktree. Some agents find a conversation by its directory.
    seats: BTreeMap<SessionId, u32>,
    holds: u32,
    left_at: Option<Instant>,
    is_over: bool,
}

impl Roster {
    pub fn claims(&self) -> Vec<(Attempt, Stem)> {
        self.held.values().map(|held| (held.attempt, held.daemon)).collect()
    }

    pub fn note_renewal(&mut self, attempts: &[Attempt], at: Instant) {
        for attempt in attempts {
            self.held.entry(*attempt).and_modify(|held| held.renewed_at = at);
        }
    }

    pub fn pass_on(&self, report: Report) {
        self.tell(report.attempt, Input::Report(report));
    }

    /// False if the attempt is not held.
    fn tell(&self, attempt: Attempt, input: Input) -> bool {
        let Some(held) = self.held.get(&attempt) else { return false };
        if matches!(input, Input::Order(Order::Close) | Input::GiveUp(_)) {
            held.ending.cancel();
        }
        held.inputs.send(input).is_ok()
    }

    fn visit(&mut self, attempt: Attempt) -> &mut Visit {
        self.visits.entry(attempt.session.owner()).or_default()
    }

    /// Gives the attempt a worktree that no other of its run has.
    pub fn seat(&mut self, attempt: Attempt) -> (Arc<Site>, u32) {
        let is_sibling = |held: &&Held| held.attempt.session.owner() == attempt.session.owner();
        let taken: BTreeSet<_> =
            self.held.values().filter(is_sibling).flat_map(|it| it.seat).collect();
        let visit = self.visit(attempt);
        let mut seats = visit.seats.get(&attempt.session).copied().into_iter().chain(0..);
        let seat = seats.find(|seat| !taken.contains(seat)).unwrap_or_default();
        visit.seats.insert(attempt.session, seat);
        let site = visit.site.get_or_insert_default().clone();
        self.held.entry(attempt).and_modify(|held| held.seat = Some(seat));
        (site, seat)
    }

    pub fn release(&mut self, attempt: Attempt) {
        self.held.remove(&attempt);
        self.awake.take_if(|_| self.held.is_empty());
        let visit = self.visit(attempt);
        (visit.holds, visit.left_at) = (visit.holds - 1, Some(Instant::now()));
    }
}

impl Runner {
    pub(super) fn obey(self: &Arc<Self>, daemon: Stem, instruction: Instruction) {
        match instruction {
            Instruction::Open(attempt, assignment) => {
                self.hold(attempt, daemon, assignment.lease.into(), None);
                self.roster().tell(attempt, Input::Open(assignment));
            }
            // Only its own `Open` reaches the pool.
            Instruction::Order(_, Order::Open(_)) => {}
            Instruction::Order(attempt, order) => {
                let (is_close, mut roster) = (order == Order::Close, self.roster());
                if !roster.tell(attempt, Input::Order(order)) && is_close {
                    roster.visit(attempt).seen.insert(attempt);
                    self.report(daemon, attempt, closed(None));
                }
            }
            Instruction::Retire(owner) => {
                self.roster().visits.entry(owner).and_modify(|visit| visit.is_over = true);
                self.clear_sites();
            }
        }
    }

    /// The grant and the `Open` take different ways, and either may come first or alone.
    pub(super) fn hold(
        self: &Arc<Self>,
        attempt: Attempt,
        daemon: Stem,
        lease: Duration,
        slot: Option<OwnedSemaphorePermit>,
    ) {
        let mut roster = self.roster();
        let visit = roster.visit(attempt);
        if !visit.seen.insert(attempt) {
            return;
        }
        (visit.holds, visit.is_over) = (visit.holds + 1, false);
        let ((inputs, received), ending) = (mpsc::unbounded_channel(), CancellationToken::new());
        let stay = Stay {
            runner: self.clone(),
            attempt,
            daemon,
            inputs: received,
            ending: ending.clone(),
        };
        let renewed_at = Instant::now();
        roster.held.insert(
            attempt,
            Held { attempt, daemon, lease, renewed_at, seat: None, inputs, ending },
        );
        roster.awake.get_or_insert_with(Awake::hold);
        self.spawn_busy(stay.run(slot));
    }

    /// Interrupts their agents, and hands the claims back.
    pub(super) fn give_up(&self, which: impl Fn(&Held) -> bool, why: &str) {
        let roster = self.roster();
        for held in roster.held.values().filter(|it| !it.ending.is_cancelled() && which(it)) {
            tracing::warn!("gives up {}: {why}", held.attempt.session);
            roster.tell(held.attempt, Input::GiveUp(why.into()));
        }
    }

    /// Goes on with or without a connection.
    pub(super) async fn keep_house(&self) -> Infallible {
        let why = format!("runner {} could not renew its claim", self.name);
        loop {
            tokio::time::sleep(ROUND).await;
            // Before the daemon's own deadline, so that two agents never work on one request.
            self.give_up(|held| held.renewed_at.elapsed() + ROUND >= held.lease, &why);
            self.clear_sites();
        }
    }

    fn clear_sites(&self) {
        self.roster().visits.retain(|owner, visit| {
            let is_done = visit.is_over || visit.left_at.is_some_and(|at| at.elapsed() > IDLE);
            if visit.holds == 0 && is_done && visit.site.take().is_some() {
                self.clear_site(*owner);
            }
            visit.holds > 0 || !visit.is_over
        });
    }
}
