//! Holding work to its own caps, to those of its ancestors and to the day's.

use std::time::Duration;

use super::{Cap, Day, Spend};
use crate::Core;
use crate::agent::FailureClass;
use crate::batch::Event;
use crate::id::{Owner, RequestId, RunId, SessionId};
use crate::run::{self, Run};
use crate::session::{self, Session};
use crate::time::Millis;
use crate::timer::Timer;
use crate::usage::{Caps, Usage, Usd};
use crate::work::{self, Work};

/// Whether the budget has room for one more request.
#[derive(PartialEq)]
pub(crate) enum Room {
    Free,
    /// Those in flight are expected to spend the rest.
    Reserved,
    Spent,
}

impl Core {
    fn today(&self) -> Day {
        self.day.at(self.now, &self.settings)
    }

    fn change_today(&mut self, change: impl FnOnce(&mut Day)) {
        self.day = self.today();
        change(&mut self.day);
        self.tell_daily_threshold();
        self.commit(Event::Day(self.day));
    }

    pub(crate) fn count_time(&mut self, worked: Duration) {
        self.change_today(|day| day.worked.0 += Millis::from(worked).0);
    }

    /// Takes an attempt's running total, and stops whatever it leaves without budget.
    pub(crate) fn charge(&mut self, id: SessionId, position: u64, usage: Usage) {
        let session = &self[id];
        let Some(stay) = &session.stay else { return };
        let (from, to) = (stay.spent, Spend::of(usage, session.model(), &self.settings));
        if position < stay.spent_as_of || from == to {
            return;
        }
        self.record_session(id, session::Event::Spent { position, total: to });
        self.pass_on(id.owner(), from, to);
        self.enforce_caps(id);
    }

    pub(crate) fn charge_worker(&mut self, run: RunId, to: Spend) {
        let (owner, from) = (Owner::Run(run), Spend::default());
        self.record(owner, work::Event::Charged { from, to });
        self.pass_on(owner, from, to);
        self.suspend_spent(owner);
    }

    /// Counts what an owner has spent against its ancestors and the day.
    fn pass_on(&mut self, spender: Owner, from: Spend, to: Spend) {
        self.change_today(|day| day.spent.revise(&from, &to));
        for owner in self.lineage(spender) {
            if owner != spender {
                self.record(owner, work::Event::Charged { from, to });
            }
            self.tell_threshold(owner);
        }
    }

    fn suspend_spent(&mut self, spender: Owner) {
        let root = *self.lineage(spender).last().unwrap_or(&spender);
        let day_is_spent = self.spent_day().is_some();
        let affected = self.works.values().filter(|work| {
            (day_is_spent || self.lineage(work.owner).contains(&root))
                && self.spent_cap(work.owner).is_some()
        });
        let sessions: Vec<_> = affected.flat_map(Work::running).map(|it| it.id).collect();
        sessions.into_iter().for_each(|session| self.suspend(session));
    }

    fn enforce_caps(&mut self, spender: SessionId) {
        if self[spender].ending.is_none() && !self[spender].takes_turns() {
            // It spends on, so these are not its last words.
            self.interrupt(spender);
        }
        self.suspend_spent(spender.owner());

        let session = &self[spender];
        let own =
            session.spec.as_ref().and_then(|spec| session.spent.reached(&spec.profile.budget));
        if let Some(cap) = own.filter(|_| session.turn().is_some()) {
            let failure = format!("it has spent its agent file's {cap}");
            self.fail_attempt(spender, FailureClass::Permanent.because(failure));
        }
    }

    pub(crate) fn spent_day(&self) -> Option<String> {
        let (today, caps) = (self.today(), &self.settings.daily);
        let time = caps.time.filter(|cap| today.worked >= *cap).map(Cap::Time);
        let cap = today.spent.reached(caps).or(time)?;
        Some(format!("the daily {cap} is spent; raise it under [budget.daily], or resume tomorrow"))
    }

    /// Why the owner may spend no more, and the next step.
    pub(crate) fn spent_cap(&self, owner: Owner) -> Option<String> {
        let of_lineage = self.lineage(owner).into_iter().find_map(|holder| {
            let cap = self[holder].spent.reached(&self[holder].charter.caps)?;
            Some(match holder {
                _ if holder != owner => {
                    format!("the {cap} of {holder}, which started it, is spent")
                }
                Owner::Run(_) => cap.pause_reason(),
                Owner::Session(_) => format!("its {cap} is spent"),
            })
        });
        of_lineage.or_else(|| self.spent_day())
    }

    pub(crate) fn room_for(&self, run: RunId) -> Room {
        let owner = Owner::Run(run);
        if self.spent_cap(owner).is_some() {
            return Room::Spent;
        }
        let is_reserved = |holder: Option<Owner>, mut total: Spend, caps: &Caps| {
            if caps.cost.is_none() && caps.tokens.is_none() {
                return false;
            }
            let counts = |work: &&Work| {
                holder.is_none_or(|holder| self.lineage(work.owner).contains(&holder))
            };
            // An agent that waits for work it started must not keep that work from starting.
            let waits = |work: &&Work| self.lineage(owner)[1..].contains(&work.owner);
            for work in self.works.values().filter(counts).filter(|it| !waits(it)) {
                let here = work.local().map(|session| self.still_expected(session));
                // In whole, as there may be too many to ask each what it has spent.
                let leased = work.run.iter().map(|run| {
                    self.expected(run, run.leased_requests().len() as u64, Spend::default())
                });
                here.chain(leased).for_each(|more| total.revise(&Spend::default(), &more));
            }
            total.reached(caps).is_some()
        };
        let by_lineage = self.lineage(owner).into_iter().any(|holder| {
            is_reserved(Some(holder), self[holder].spent, &self[holder].charter.caps)
        });
        if by_lineage || is_reserved(None, self.today().spent, &self.settings.daily) {
            Room::Reserved
        } else {
            Room::Free
        }
    }

    /// What a session's turn has yet to spend, if it is like its run's answered requests.
    fn still_expected(&self, session: &Session) -> Spend {
        let stay = session.stay.as_ref().filter(|_| session.turn().is_some());
        let (Some(request), Some(stay)) = (self.claimed_request(session.id), stay) else {
            return Spend::default();
        };
        let mut spent = stay.spent;
        spent.revise(&stay.spent_before_turn, &Spend::default());
        self.expected(&self[request.run], 1, spent)
    }

    /// What so many of a run's requests spend beyond `spent`.
    fn expected(&self, run: &Run, requests: u64, spent: Spend) -> Spend {
        let (sum, count) = run.measured;
        let cost = |spend: &Spend| spend.cost().unwrap_or_default().0;
        let mean = |sum: u64, reserve: u64| {
            sum.checked_div(count).unwrap_or(reserve).saturating_mul(requests)
        };
        let expected = mean(cost(&sum), self.settings.reserve_cost.0);
        Spend {
            tokens: mean(sum.tokens, self.settings.reserve_tokens).saturating_sub(spent.tokens),
            reported: None,
            estimated: Usd(expected.saturating_sub(cost(&spent))),
        }
    }

    /// Whether one more turn would not fit, by what has been measured rather than guessed.
    pub(crate) fn is_short_of_room(&self, run: RunId) -> bool {
        !self[run].measured_agents.is_empty() && self.room_for(run) != Room::Free
    }

    pub(crate) fn spent_on(&self, id: RequestId) -> Spend {
        let mut spent = self[id].spent;
        let session = self.session(SessionId::Request(id));
        session.into_iter().for_each(|session| spent.revise(&Spend::default(), &session.spent));
        spent
    }

    /// Learns from an answered request what the next will cost.
    pub(crate) fn measure(&mut self, request: RequestId) {
        let (spent, agent) = (self.spent_on(request), self[request].agent.to_string());
        let first = !self[request.run].measured_agents.contains(&agent);
        let session = self.session(SessionId::Request(request));
        let model = session.map(|session| session.model().unwrap_or("MODEL").to_owned());
        self.record_run(request.run, run::Event::Measured { agent: agent.clone(), spent });

        let lineage = self.lineage(Owner::Run(request.run));
        let caps = lineage.iter().map(|holder| &self[*holder].charter.caps);
        let caps = caps.fold(self.settings.daily, |all, caps| all.within(caps));
        let unmeasured = if caps.cost.is_some() && spent.cost().is_none() && spent.tokens > 0 {
            model.map_or("no cost".into(), |model| {
                format!("no cost, and {model} has no price; add one under [prices]")
            })
        } else if caps.cost.is_some() && spent.cost().is_none() {
            "no cost and no tokens".into()
        } else if caps.tokens.is_some() && spent.tokens == 0 {
            "no tokens".into()
        } else {
            return;
        };
        if first {
            let reason = format!(
                "its cap cannot be measured: {agent} reports {unmeasured}. \
                 Resuming goes on without that measure"
            );
            self.pause(request.run, reason);
        }
    }

    pub(crate) fn watch_time_cap(&mut self, id: RunId) {
        let Some(run) = self.run(id).filter(|run| run.is_under_way()) else { return };
        let Some(cap) = self[Owner::Run(id)].charter.caps.time else { return };
        let (owner, used) = (Owner::Run(id), run.clock.read(self.now));
        if used >= cap.into() {
            return self.pause(id, Cap::Time(cap).pause_reason());
        }
        if self.time_warning(owner).is_some_and(|due| used >= due) {
            self.warn_of_time(owner);
        }
        let next = self.time_warning(owner).unwrap_or(cap.into());
        self.timers.set(Timer::TimeCap(id), self.now + (next - used));
    }
}
