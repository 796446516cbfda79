//! What the core's own runs, asks and providers mean for a person.

use std::time::Duration;

use super::Fact;
use crate::Core;
use crate::ask::{Ask, AskKind};
use crate::authority::Principal;
use crate::card::{Card, Look, Problem};
use crate::id::{AskId, Owner, RequestId, RunId, SessionId};
use crate::machine::Hold;
use crate::notice::{Audience, Category, Client, Notice, Subject};
use crate::run::{self, Rest, RunView};
use crate::timer::Timer;
use crate::work::Event;

const HEARTBEAT_STEP: Duration = Duration::from_secs(30);

impl Core {
    /// Follows an event that has just been applied.
    pub(crate) fn oversee(&mut self, owner: Owner, event: &Event) {
        match (event, owner) {
            // Its signs are told as they come.
            (Event::Session(session, _), _) if self.is_watched(*session) => {}
            (Event::Session(session, event), _) => self.oversee_session(*session, event),
            (Event::Run(event), Owner::Run(run)) => self.oversee_run(run, event),
            (Event::ToldOfTime(_), Owner::Run(run)) => self.tell_cap(run, &Problem::TimeCap),
            (Event::AskOpened(ask), _) => self.tell_ask(owner, ask),
            (Event::AskClosed(ask, _), _) => self.end_ask(owner, *ask),
            _ => {}
        }
    }

    fn tell_ask(&mut self, owner: Owner, ask: &Ask) {
        if let Some(session) = ask.session() {
            self.observe(session, Fact::Blocked(None));
        }
        let work = &self[owner];
        if work.charter.unattended {
            return;
        }
        let view = self.view_of_ask(work, ask);
        // Not its title, which is cut and may hold half of a secret.
        let body = match view.kind {
            AskKind::Permission => view.detail.lines().next().unwrap_or_default().into(),
            _ => view.detail,
        };
        let title = format!("{} needs you", view.from);
        let mut notice = Notice::new(Subject::Ask(ask.id), Category::Ask, title, body).opened();
        notice.within.extend(view.session.map(Subject::Session));
        notice.within.extend(view.run.map(Subject::Run));
        notice.within.push(Subject::Workspace(work.charter.directory.clone()));
        self.rules.raise(notice);
    }

    fn end_ask(&mut self, owner: Owner, id: AskId) {
        self.rules.end(Subject::Ask(id), Category::Ask);
        let session = self[owner].asks.get(&id).and_then(Ask::session);
        if let Some(session) =
            session.filter(|it| self.session(*it).is_none_or(|it| !it.is_asking()))
        {
            self.observe(session, Fact::Unblocked);
        }
    }

    fn oversee_run(&mut self, id: RunId, event: &run::Event) {
        let owner = Owner::Run(id);
        match event {
            run::Event::Started(plan) | run::Event::Resumed { plan, .. } => {
                let (path, name) =
                    (self[owner].charter.directory.clone(), &plan.workflow.meta.name);
                self.rules.begin_run(id);
                self.rules.join(path, Subject::Run(id), name.clone(), self.now);
                self.tell_parent(owner, Fact::SubagentBegan(owner.to_string()));
                self.schedule_heartbeats();
            }
            run::Event::Settled { settlement, outcome } => {
                if let Some(number) = self[id].request_of(settlement.key) {
                    self.observe(SessionId::Request(RequestId { run: id, number }), Fact::Stopped);
                }
                if outcome.is_done() {
                    self.rules.note_progress(id, self.now);
                }
            }
            // A worker that takes a request again and again, and never answers, is no progress.
            run::Event::Leased(number, _) if self[id].request(*number).claims == 1 => {
                self.rules.note_progress(id, self.now);
            }
            run::Event::Told { threshold, .. } => self.tell_cap(id, &Problem::Budget(*threshold)),
            run::Event::Rested(rest) => {
                self.rules.end_run(id, self.now);
                self.rules.end(Subject::Run(id), Category::Started);
                self.rules.end(Subject::Run(id), Category::Looping);
                self.tell_parent(owner, Fact::SubagentEnded(owner.to_string()));
                self.tell_outcome(id, rest);
            }
            _ => {}
        }
    }

    /// Follows all of a batch's changes to the owner.
    pub(crate) fn oversee_unclaimed(&mut self, owner: Owner) {
        if let Some(run) = self.work(owner).and_then(|work| work.run.as_ref()) {
            let lacks_runner = self.outage_for(run).is_some() || self.missing_runner(run).is_some();
            let is_unclaimed =
                run.is_under_way() && lacks_runner || self.unclaimed_agent(run).is_some();
            self.rules.note_unclaimed(run.id, is_unclaimed, self.now);
        }
    }

    fn tell_cap(&mut self, id: RunId, problem: &Problem) {
        let now = self.now;
        self.tell_run(id, Category::Budget, |run, look| Card::problem(problem, run, now, look));
    }

    fn tell_outcome(&mut self, id: RunId, rest: &Rest) {
        let has_patches = !self[Owner::Run(id)].patches().is_empty();
        let card = if has_patches { Card::terminal_with_patches } else { Card::terminal };
        match rest {
            Rest::Finished(_) => self.tell_run(id, Category::Finished, card),
            Rest::Failed(_) => self.tell_run(id, Category::Failed, card),
            Rest::Cancelled(_) => {
                self.rules.end(Subject::Run(id), Category::Failed);
                self.rules.end(Subject::Run(id), Category::Budget);
            }
            Rest::Paused(_) | Rest::PausedBy(_) => {}
        }
    }

    /// For a pause that nobody asked for, which only a person can end.
    pub(crate) fn tell_pause(&mut self, id: RunId) {
        let (owner, run) = (Owner::Run(id), &self[id]);
        let caps = self[owner].charter.caps;
        let is_days_doing = self.has_told_spent_day() && !self[owner].sessions.is_empty();
        if self.stopping || run.told == Some((caps, 100)) || is_days_doing {
            return;
        }
        let is_spent = self.spent_cap(owner).is_some()
            || caps.time.is_some_and(|cap| run.clock.read(self.now) >= cap.into());
        let category = if is_spent { Category::Budget } else { Category::Failed };
        self.tell_run(id, category, Card::terminal);
    }

    fn tell_run(
        &mut self,
        id: RunId,
        category: Category,
        card: impl FnOnce(&RunView, &Look) -> Card,
    ) {
        let notice = Notice::new(Subject::Run(id), category, String::new(), String::new());
        let notice = self.with_card(id, notice, card);
        self.rules.raise(notice);
    }

    fn with_card(
        &self,
        id: RunId,
        notice: Notice,
        card: impl FnOnce(&RunView, &Look) -> Card,
    ) -> Notice {
        let Some(run) = self.listed_run(id, self.now) else { return notice };
        let card = card(&run, &Look::new(&self[Owner::Run(id)].secrets));
        Notice { within: vec![Subject::Workspace(run.directory)], ..notice.with_card(card) }
    }

    /// The rules know that a run has stalled, but not what its card shows.
    pub(super) fn with_stall_card(&self, notice: Notice) -> Notice {
        let (&Subject::Run(id), &Audience::Patient { since, .. }) =
            (&notice.subject, &notice.audience)
        else {
            return notice;
        };
        let stall = Problem::Stalled(self.now.since(since).into());
        self.with_card(id, notice, |run, look| Card::problem(&stall, run, self.now, look))
    }

    /// Work that a background session's agent started is its subagent.
    pub(crate) fn tell_parent(&mut self, owner: Owner, fact: Fact) {
        if let Some(Owner::Session(parent)) = self[owner].parent() {
            self.observe(SessionId::Background(parent), fact);
        }
    }

    /// Two clients with one token, or two at this machine, are one device.
    pub(crate) fn tell_take_over(&mut self, id: SessionId, loser: Principal, by: Principal) {
        let Some(session) = self.session(id).filter(|_| loser.token() != by.token()) else {
            return;
        };
        let title = format!("Another client has taken over {}", session.name);
        let notice = Notice::new(Subject::Session(id), Category::Control, title, String::new());
        let audience = Audience::Client(Client { name: None, token: loser.token() });
        self.rules.raise(Notice { audience, ..notice });
    }

    pub(crate) fn tell_quota(&mut self, agent: &str, hold: &Hold) {
        let (title, body) = (format!("{agent} is out of quota"), hold.describe(agent, self.now));
        let notice = Notice::new(Subject::Provider(agent.into()), Category::Budget, title, body);
        self.rules.raise(notice.opened());
    }

    pub(crate) fn end_quota(&mut self, agent: String) {
        self.rules.end(Subject::Provider(agent), Category::Budget);
    }

    /// The timer runs only while there is a run to show and someone who wants to see it.
    pub(super) fn schedule_heartbeats(&mut self) {
        if self.outbox.recipients().any(|it| it.heartbeats) && !self.runs_under_way().is_empty() {
            self.timers.hasten(Timer::Heartbeats, self.now + HEARTBEAT_STEP);
        }
    }

    /// Each step changes the time on a card, so each is due a heartbeat.
    pub(crate) fn send_heartbeats(&mut self) {
        for id in self.runs_under_way() {
            let notice =
                Notice::new(Subject::Run(id), Category::Started, String::new(), String::new());
            let notice = self.with_card(id, notice.opened(), Card::heartbeat);
            self.rules.raise(Notice { audience: Audience::Heartbeats, ..notice });
        }
        self.schedule_heartbeats();
    }
}
