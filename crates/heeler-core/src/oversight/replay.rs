//! The live rules over one recorded session, on a simulated clock.

use std::time::Duration;

use serde::Serialize;

use super::rules::Directive;
use super::{Fact, Identity, Remedy, Rules, Tie, Tuning};
use crate::id::{SessionId, Stem};
use crate::notice::Category;
use crate::text::Secrets;
use crate::time::Time;

/// No rule tells a longer one apart, and the clock must not run out.
const LONGEST_GAP: Duration = Duration::from_hours(24);

pub struct Replay {
    rules: Rules,
    session: SessionId,
    secrets: Secrets,
    now: Time,
    /// By the trace's own clock, which may start anywhere.
    recorded_at: Option<Time>,
    in_turn: bool,
    step: u64,
    notices: Vec<Replayed>,
}

#[derive(Debug, PartialEq, Serialize)]
pub struct Replayed {
    pub category: Category,
    /// The step that raised it, or the last before it.
    pub step: u64,
    pub title: String,
    pub body: String,
}

impl Replay {
    pub fn new(name: &str, tuning: &Tuning, secrets: Secrets) -> Self {
        let (mut rules, now) = (Rules::default(), Time::default());
        let only_telling = Tuning { on_stuck: Remedy::Notify, ..tuning.clone() };
        rules.tune(&only_telling, None, now);
        let session = SessionId::Background(Stem::new(0));
        let identity = Identity { name: name.into(), workspace: name.into(), tie: Tie::Watched };
        rules.observe(session, Fact::Began(identity), now);
        let notices = Vec::new();
        Self { rules, session, secrets, now, recorded_at: None, in_turn: false, step: 0, notices }
    }

    /// Where a trace has no times, no time passes.
    pub fn observe(&mut self, step: u64, time: Option<Time>, fact: Fact) {
        // A transcript does not say when a person broke a turn off, only when they went on.
        if fact == Fact::Prompted {
            self.tell(Fact::Interrupted);
        }
        if let Some((time, last)) = time.zip(self.recorded_at) {
            self.pass(time.since(last));
        }
        (self.recorded_at, self.step) = (self.recorded_at.max(time), step);
        if matches!(fact, Fact::Step(_)) {
            self.enter_turn();
        }
        self.in_turn = !matches!(fact, Fact::TurnEnded(_));
        self.tell(fact);
    }

    /// Leaves the session in mid-turn for so long.
    pub fn idle(&mut self, length: Duration) {
        self.enter_turn();
        self.pass(length);
    }

    pub fn into_notices(self) -> Vec<Replayed> {
        self.notices
    }

    fn enter_turn(&mut self) {
        if !std::mem::replace(&mut self.in_turn, true) {
            self.tell(Fact::Prompted);
        }
    }

    fn tell(&mut self, fact: Fact) {
        self.rules.observe(self.session, fact, self.now);
        self.collect();
    }

    fn pass(&mut self, length: Duration) {
        self.now = self.now + length.min(LONGEST_GAP);
        while let Some(deadline) = self.rules.next_deadline().filter(|it| *it <= self.now) {
            self.rules.wake(deadline);
        }
        self.collect();
    }

    fn collect(&mut self) {
        for directive in self.rules.take_directives() {
            if let Directive::Raise(notice) = directive {
                let notice = notice.masked(&self.secrets);
                let (category, title, body) = (notice.category, notice.title, notice.body);
                self.notices.push(Replayed { category, step: self.step, title, body });
            }
        }
    }
}
