//! The rules and the outbox in the real core, on an injected clock, among stand-ins for the store,
//! the pool and the channels.

mod claims;
mod cluster;
mod delivery;
mod runs;
mod sessions;
mod workspaces;

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::time::Duration;

use crate::agent::{
    Action, Agent, Agents, Attempt, CallId, Order, Protocol, Report, SessionEvent, TurnOutcome,
};
use crate::authority::{Policy, Principal};
use crate::batch::{Effect, Event};
use crate::budget::Day;
use crate::command::Command;
use crate::digest::Digest;
use crate::id::{Claim, Owner, SessionId, Stem};
use crate::notice::{
    Address, Category, Entry, Manner, NoticeView, Outcome, Push, Recipient, RecipientId,
};
use crate::oversight::{News, Tiding};
use crate::run::ScriptId;
use crate::session::NewSession;
use crate::settings::Settings;
use crate::table::Row;
use crate::time::Time;
use crate::work::{self, Charter, Work};
use crate::{Core, machine};

/// 2027-01-15 12:00 UTC.
const NOON: Time = Time(1_800_014_400_000);
const RED: &str = "error[E0308]: mismatched types\n --> src/db.rs:71:5\n";

struct Rig {
    core: Core,
    now: Time,
    events: BTreeMap<Owner, Vec<(Time, work::Event)>>,
    machine: Vec<machine::Event>,
    day: Day,
    rows: BTreeMap<(String, String), Row>,
    inbox: BTreeMap<u64, String>,
    commits: usize,
    /// What the pool would report again, and each session's attempt and turn.
    reports: Vec<Report>,
    turns: BTreeMap<SessionId, (Attempt, u32)>,
    prompts: Vec<String>,
    script: Option<ScriptId>,
    handed: Option<Claim>,
    pushes: Vec<(Time, Push)>,
    /// How a recipient answers, if not with success. `None` hangs.
    faults: BTreeMap<RecipientId, Option<Outcome>>,
}

fn channel(name: &str) -> Recipient {
    Recipient::new(name, Address::Channel(Digest::default()))
}

fn charter() -> Charter {
    let (name, protocol) = ("mine".to_owned(), Protocol::Acp);
    let agent = Agent { name, protocol, command: Vec::new(), shared: false, models: [].into() };
    Charter {
        isolation: Default::default(),
        directory: "/shop".into(),
        agents: Agents { found: [("mine".into(), agent)].into(), ..Agents::default() },
        policy: Policy::default(),
        caps: Default::default(),
        inherited: Default::default(),
        starter: Principal::User,
        unattended: false,
    }
}

impl Rig {
    fn new() -> Self {
        Self::with(|_| {})
    }

    fn with(change: impl FnOnce(&mut Settings)) -> Self {
        let channels = vec![channel("team")];
        let mut settings = Settings { channels, free_room: 100, ..Settings::default() };
        change(&mut settings);
        let mut rig = Self {
            core: Core::new(settings, Vec::new(), Default::default(), 1),
            now: NOON,
            events: [].into(),
            machine: Vec::new(),
            day: Day::default(),
            rows: [].into(),
            inbox: [].into(),
            commits: 0,
            reports: Vec::new(),
            turns: [].into(),
            prompts: Vec::new(),
            script: None,
            handed: None,
            pushes: Vec::new(),
            faults: [].into(),
        };
        rig.restart();
        rig
    }

    fn restart(&mut self) {
        let settings = self.core.settings.clone();
        self.core = Core::new(settings, self.machine.clone(), self.day, self.now.0);
        for (owner, events) in &self.events {
            let Ok(work) =
                Work::replay(*owner, true, events.iter().cloned().map(Ok::<_, Infallible>));
            self.core.restore(work.unwrap(), self.now);
        }
        let rows: Vec<_> = self.rows.values().cloned().collect();
        let live = self.entries().filter(Entry::is_live).collect();
        self.core.restore_oversight(&rows, live, self.now).unwrap();
        self.reports.clone().into_iter().for_each(|report| self.tell(Command::Report(report)));
        self.tell(Command::Recover { held: None });
    }

    fn entries(&self) -> impl Iterator<Item = Entry> {
        self.inbox.values().map(|json| serde_json::from_str(json).unwrap())
    }

    fn tell(&mut self, command: Command) {
        self.act(Principal::System, command);
    }

    fn act(&mut self, by: Principal, command: Command) {
        self.core.handle(command, by, self.now).unwrap();
        let batch = self.core.take_batch();
        self.commits += usize::from(!batch.events.is_empty());
        batch.events.into_iter().for_each(|(at, event)| self.store(at, event));
        batch.effects.into_iter().for_each(|effect| self.perform(effect));
    }

    fn store(&mut self, at: Time, event: Event) {
        match event {
            Event::Work(owner, event) => self.events.entry(owner).or_default().push((at, event)),
            Event::Machine(event) => self.machine.push(event),
            Event::Day(day) => self.day = day,
            Event::Row(row) => {
                _ = self.rows.insert((row.table.clone(), row.key.text().into()), row)
            }
            Event::Notice(it) => {
                _ = self.inbox.insert(it.episode, serde_json::to_string(&it).unwrap())
            }
            _ => {}
        }
    }

    fn perform(&mut self, effect: Effect) {
        match effect {
            Effect::Order(attempt, Order::Prompt { turn, text }) => {
                let before = self.turns.insert(attempt.session, (attempt, turn));
                if before != Some((attempt, turn)) {
                    self.prompts.push(text.to_string());
                    let opened = SessionEvent::Opened { vendor_id: "v".into(), model: None };
                    self.report(attempt.session, opened);
                }
            }
            Effect::Order(attempt, Order::Interrupt { turn }) => {
                let outcome = TurnOutcome::Interrupted;
                self.report(attempt.session, SessionEvent::TurnEnded { turn, outcome });
            }
            Effect::Order(attempt, Order::Close) => {
                self.report(attempt.session, SessionEvent::Closed)
            }
            Effect::StartScript { script, .. } => self.script = Some(script),
            Effect::Hand(_, view) => self.handed = Some(view.claim),
            Effect::Retire(owner) => self.tell(Command::Retired(owner)),
            Effect::Deliver(push) => {
                let sent = Some(Outcome::Sent(Some(format!("m{}", self.pushes.len()))));
                let outcome = self.faults.get(&push.to.id).cloned().unwrap_or(sent);
                self.pushes.push((self.now, (*push).clone()));
                outcome
                    .into_iter()
                    .for_each(|it| self.tell(Command::Delivered(push.ticket.clone(), it)));
            }
            _ => {}
        }
    }

    fn pass_seconds(&mut self, seconds: u64) {
        let end = self.now + Duration::from_secs(seconds);
        for _ in 0..100_000 {
            let Some(deadline) = self.core.next_deadline().filter(|it| *it <= end) else {
                self.now = end;
                return;
            };
            self.now = self.now.max(deadline);
            self.tell(Command::Tick);
        }
        panic!("the core never comes to rest");
    }

    fn pass(&mut self, minutes: u64) {
        self.pass_seconds(minutes * 60);
    }

    fn start(&mut self, name: &str) -> SessionId {
        self.start_by(Principal::User, name, charter())
    }

    fn start_by(&mut self, by: Principal, name: &str, charter: Charter) -> SessionId {
        let new = NewSession {
            id: Stem::of(&name),
            charter,
            prompt: name.into(),
            name: None,
            agent: "mine".into(),
            model: None,
            profile: Default::default(),
        };
        self.act(by, Command::StartSession(Box::new(new)));
        SessionId::Background(Stem::of(&name))
    }

    fn report(&mut self, session: SessionId, event: SessionEvent) {
        let (attempt, position) = (self.turns[&session].0, self.reports.len() as u64);
        let report = Report { attempt, position, events: vec![event] };
        self.reports.push(report.clone());
        self.tell(Command::Report(report));
    }

    fn say(&mut self, session: SessionId) {
        self.report(session, SessionEvent::Text("Let me see.".into()));
    }

    fn tool(&mut self, session: SessionId, action: Action, exit: i32, output: &str) {
        let call = CallId(self.reports.len().to_string());
        self.report(session, SessionEvent::ToolStarted { call: call.clone(), action });
        let (failed, exit, output) = (exit != 0, Some(exit), output.into());
        self.report(session, SessionEvent::ToolEnded { call, failed, exit, output });
    }

    fn check(&mut self, session: SessionId, output: &str) {
        let exit = i32::from(output.starts_with("error"));
        self.tool(session, Action::Command("cargo test".into()), exit, output);
    }

    fn end_turn(&mut self, session: SessionId, message: &str) {
        let (turn, outcome) = (self.turns[&session].1, TurnOutcome::Said(message.into()));
        self.report(session, SessionEvent::TurnEnded { turn, outcome });
    }

    fn news(&mut self, session: Option<&str>, news: News) {
        let tiding = Tiding { workspace: "/shop".into(), session: session.map(Into::into), news };
        self.act(Principal::User, Command::Tiding(Box::new(tiding)));
    }

    fn alerts_to(&self, to: &str) -> Vec<&NoticeView> {
        let pushes = self.pushes.iter().map(|(_, push)| push);
        let alerts = pushes.filter(|it| it.to.id.0 == to && it.manner == Manner::Alerting);
        alerts.map(|push| &push.notice).collect()
    }

    /// Once what has just happened has had time to go out.
    fn alerts(&mut self) -> Vec<Category> {
        self.pass_seconds(1);
        self.alerts_to("team").iter().map(|notice| notice.category).collect()
    }

    fn last_alert(&self) -> &NoticeView {
        self.alerts_to("team").pop().unwrap()
    }
}
