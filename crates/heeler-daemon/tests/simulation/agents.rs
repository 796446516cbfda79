//! A stand-in for the pool that keeps its contract: spools outlive the daemon, repeated orders do
//! nothing, and a new daemon hears every open attempt's reports again.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use heeler_core::agent::{
    Action, Attempt, CallId, FailureClass, Order, Permission, Report, SessionEvent, TurnOutcome,
};
use heeler_core::id::SessionId;
use heeler_core::usage::Usage;

pub const COST_OF_A_TURN: f64 = 1.0;

#[derive(Default)]
pub struct Agents {
    keepers: BTreeMap<Attempt, Keeper>,
    /// What each session was asked for.
    pub tasks: BTreeMap<SessionId, String>,
    failed_once: BTreeSet<SessionId>,
}

#[derive(Default)]
struct Keeper {
    spool: Vec<SessionEvent>,
    /// How much of the spool the present daemon has heard.
    heard: usize,
    /// What the agent is yet to do.
    plan: VecDeque<SessionEvent>,
    blocked: bool,
    turn: u32,
    closing: bool,
}

impl Agents {
    /// True if the order gave an agent a prompt that it had not had.
    pub fn order(
        &mut self,
        attempt: Attempt,
        order: Order,
        luck: &mut fastrand::Rng,
        faulty: bool,
    ) -> bool {
        if matches!(order, Order::Open(_)) {
            let at_work = self.keepers.iter().filter(|(_, keeper)| keeper.turn > 0);
            let rival = at_work
                .map(|(it, _)| it)
                .find(|it| it.session == attempt.session && **it != attempt);
            assert_eq!(rival, None, "two attempts work on one session");
        }
        let keeper = self.keepers.entry(attempt).or_default();
        match order {
            _ if keeper.closing => {}
            Order::Prompt { turn, text } if turn > keeper.turn => {
                if let Some((task, _)) =
                    text.split_once('<').and_then(|(_, rest)| rest.split_once('>'))
                {
                    self.tasks.insert(attempt.session, task.into());
                }
                let fault = faulty && luck.u8(..5) == 0 && self.failed_once.insert(attempt.session);
                keeper.begin(
                    turn,
                    &self.tasks[&attempt.session],
                    text.contains("JSON"),
                    fault.then(|| luck.u8(..5)),
                );
                return true;
            }
            Order::Interrupt { turn } if turn == keeper.turn && keeper.plan.len() > 2 => {
                keeper.plan =
                    [SessionEvent::TurnEnded { turn, outcome: TurnOutcome::Interrupted }].into();
                keeper.blocked = false;
            }
            Order::Decide { .. } => keeper.blocked = false,
            Order::Close => {
                (keeper.plan, keeper.blocked, keeper.closing) =
                    ([SessionEvent::Closed].into(), false, true)
            }
            Order::Open(_) | Order::Prompt { .. } | Order::Interrupt { .. } => {}
        }
        false
    }

    /// One agent takes a step, whether or not a daemon listens.
    pub fn work(&mut self, luck: &mut fastrand::Rng) -> bool {
        let able: Vec<_> =
            self.keepers.values_mut().filter(|it| !it.blocked && !it.plan.is_empty()).collect();
        let Some(keeper) = luck.choice(able) else { return false };
        keeper.spool.extend(keeper.plan.pop_front());
        keeper.blocked = matches!(keeper.spool.last(), Some(SessionEvent::Permission(_)));
        true
    }

    pub fn next_report(&mut self, luck: &mut fastrand::Rng) -> Option<Report> {
        let unheard: Vec<_> =
            self.keepers.iter_mut().filter(|(_, it)| it.heard < it.spool.len()).collect();
        let (&attempt, keeper) = luck.choice(unheard)?;
        let report = Report {
            attempt,
            position: keeper.heard as u64,
            events: vec![keeper.spool[keeper.heard].clone()],
        };
        keeper.heard += 1;
        if report.events == [SessionEvent::Closed] {
            self.keepers.remove(&attempt);
        }
        Some(report)
    }

    /// For a new daemon. Gives the attempts that are held.
    pub fn rewind(&mut self) -> Vec<Attempt> {
        self.keepers.retain(|_, keeper| keeper.spool.last() != Some(&SessionEvent::Closed));
        self.keepers.values_mut().for_each(|keeper| keeper.heard = 0);
        self.keepers.keys().copied().collect()
    }

    /// Every process dies. A spool is not synced, so it may be gone too.
    pub fn reboot(&mut self, luck: &mut fastrand::Rng) {
        self.keepers.retain(|_, keeper| !keeper.closing && luck.bool());
        for keeper in self.keepers.values_mut() {
            (keeper.plan, keeper.turn) = (VecDeque::new(), u32::MAX);
            keeper.spool.push(SessionEvent::Broke(FailureClass::Lost.because("rebooted")));
        }
    }

    pub fn are_gone(&self) -> bool {
        self.keepers.is_empty()
    }
}

impl Keeper {
    fn begin(&mut self, turn: u32, task: &str, wants_json: bool, fault: Option<u8>) {
        let turns =
            1 + self.spool.iter().filter(|event| matches!(event, SessionEvent::Usage(_))).count();
        let cost = Some((turns as f64 * COST_OF_A_TURN).into());
        let said = if wants_json { format!(r#"{{"said":"{task}"}}"#) } else { task.to_uppercase() };
        let failed = |class: FailureClass| TurnOutcome::Failed(class.because("a fault"));
        let outcome = match fault {
            Some(0) => failed(FailureClass::Transient),
            Some(1) => failed(FailureClass::RateLimit { reset: None }),
            Some(2) => failed(FailureClass::SharedCrash),
            Some(_) if wants_json => TurnOutcome::Said("no JSON".into()),
            _ => TurnOutcome::Said(said.into()),
        };
        self.turn = turn;
        self.plan.push_back(SessionEvent::Opened { vendor_id: task.into(), model: None });
        if task.starts_with("edit") {
            self.plan.push_back(SessionEvent::Permission(Permission {
                call: CallId(turn.to_string()),
                tool: "Bash".into(),
                action: Action::Command("make".into()),
                input: serde_json::Value::Null,
            }));
            self.plan.push_back(SessionEvent::Wrote);
        }
        self.plan.extend([
            SessionEvent::Text("working".into()),
            SessionEvent::Usage(Usage { input: turns as u64 * 100, cost, ..Usage::default() }),
            SessionEvent::TurnEnded { turn, outcome },
        ]);
    }
}
