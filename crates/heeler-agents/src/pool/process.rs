//! The roster's record of one agent process.

use std::collections::BTreeMap;
use std::time::Duration;

use heeler_core::agent::{Attempt, FailureClass, Order};
use heeler_core::id::Owner;
use tokio::sync::mpsc;
use tokio::time::Instant;

use super::Shared;
use super::driver::{Command, Driver, News};
use super::fold::Note;
use super::plan::Plan;
use crate::adapter::Reuse;
use crate::keeper::Folder;

const IDLE_PATIENCE: Duration = Duration::from_secs(20);
/// Closing takes this long only if the keeper is stopped, or cannot spool.
const DEAF_PATIENCE: Duration = Duration::from_secs(4);

pub struct Process {
    pub owner: Owner,
    pub folder: Folder,
    pub life: Life,
    pub is_starting: bool,
    pub attempts: BTreeMap<Attempt, Stage>,
    /// What it was started for, while it can take more of the same.
    plan: Option<Plan>,
    /// How many attempts it has been given.
    served: u32,
    commands: mpsc::UnboundedSender<Command>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Life {
    Busy,
    /// Its last attempts are closing, since then.
    Closing(Instant),
    Idle(Instant),
    Ending,
    Gone,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Stage {
    Open,
    Closing,
    /// Closed, but for the end of what it started.
    Released,
}

impl Process {
    /// Without a plan it only sees out the attempts that it has.
    pub fn run(driver: Driver, plan: Option<Plan>) -> Self {
        let stays = driver.fold.stays().iter();
        let stage = |is_closing| if is_closing { Stage::Closing } else { Stage::Open };
        let (commands, received) = mpsc::unbounded_channel();
        let process = Self {
            owner: driver.link.tag.owner,
            folder: driver.link.folder.clone(),
            life: Life::Busy,
            is_starting: true,
            attempts: stays.map(|(&attempt, stay)| (attempt, stage(stay.is_closing))).collect(),
            plan: plan.filter(|plan| plan.launch.reuse != Reuse::Never),
            served: 0,
            commands,
        };
        tokio::spawn(driver.run(received));
        process
    }

    pub fn suits(&self, wanted: &Plan) -> bool {
        self.plan.as_ref().is_some_and(|plan| plan.matches(wanted))
    }

    pub fn has_room(&self) -> bool {
        let is_shared = self.plan.as_ref().is_some_and(|plan| plan.launch.reuse == Reuse::AtOnce);
        is_shared || self.attempts.is_empty()
    }

    pub fn has_open_attempt(&self) -> bool {
        self.attempts.values().any(|&stage| stage == Stage::Open)
    }

    pub fn admit(&mut self, attempt: Attempt, orders: Vec<Order>) {
        (self.life, self.served) = (Life::Busy, self.served + 1);
        self.attempts.insert(attempt, Stage::Open);
        orders.into_iter().for_each(|order| self.order(attempt, order));
    }

    pub fn order(&mut self, attempt: Attempt, order: Order) {
        if let Some(stage @ Stage::Open) = self.attempts.get_mut(&attempt) {
            if order == Order::Close {
                *stage = Stage::Closing;
            }
            self.commands.send(Command::Note(Note::Order(attempt, order))).ok();
        }
    }

    /// When it is to be ended, unless something happens first.
    pub fn deadline(&self) -> Option<Instant> {
        match self.life {
            Life::Closing(since) => Some(since + DEAF_PATIENCE),
            Life::Idle(since) => Some(since + IDLE_PATIENCE),
            Life::Busy | Life::Ending | Life::Gone => None,
        }
    }

    pub fn end(&mut self) {
        if !matches!(self.life, Life::Ending | Life::Gone) {
            (self.life, self.plan) = (Life::Ending, None);
            self.commands.send(Command::End).ok();
        }
    }

    pub fn hear(&mut self, news: News, shared: &Shared) {
        match news {
            News::Started => self.is_starting = false,
            News::Spent => self.plan = None,
            News::Released(attempt) => {
                self.attempts.entry(attempt).and_modify(|stage| *stage = Stage::Released);
            }
            News::Gone(told) => {
                (self.life, self.plan) = (Life::Gone, None);
                let is_shared = self.served > 1;
                let class =
                    if is_shared { FailureClass::SharedCrash } else { FailureClass::Crashed };
                for (attempt, &stage) in &self.attempts {
                    if stage == Stage::Open && !told.contains(attempt) {
                        let cause = "the agent's process ended before it took the work";
                        shared.report_broke(*attempt, class.because(cause));
                    }
                }
            }
        }
    }

    /// Ends the process if it is of no more use, and gives up the attempts that are fully closed.
    pub fn settle(&mut self) -> Vec<Attempt> {
        if self.plan.is_none() && self.attempts.values().all(|&stage| stage == Stage::Released) {
            self.end();
        }
        let life = self.life;
        let closed = self.attempts.extract_if(.., |_, stage| match life {
            Life::Busy | Life::Closing(_) | Life::Idle(_) => *stage == Stage::Released,
            Life::Ending => false,
            Life::Gone => *stage != Stage::Open,
        });
        let closed = closed.map(|(attempt, _)| attempt).collect();
        self.life = match life {
            Life::Busy | Life::Closing(_) if self.attempts.is_empty() => Life::Idle(Instant::now()),
            Life::Busy if !self.has_open_attempt() => Life::Closing(Instant::now()),
            _ => life,
        };
        closed
    }
}
