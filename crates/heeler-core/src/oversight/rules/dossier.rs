//! What the rules remember of one session. Its size is bounded.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::id::RunId;
use crate::oversight::diagnostic::{self, Verdict};
use crate::oversight::looping::{self, Detector};
use crate::oversight::{Identity, Step, Tie};
use crate::session::Phase;
use crate::text::Secrets;
use crate::time::{Stopwatch, Time};

#[derive(Debug, Serialize, Deserialize)]
pub struct Dossier {
    pub identity: Identity,
    pub began_at: Time,
    pub active_at: Time,
    /// As last reported.
    pub phase: Option<Phase>,
    /// The attempt and position of the last report that this state holds.
    pub heard: Option<(u32, u64)>,
    /// `heard` as it was stored. Reports up to there come again after a restart.
    #[serde(skip)]
    pub heard_before: Option<(u32, u64)>,
    /// It has exited, and only its last turn is still to be told.
    pub gone: bool,
    pub(super) stage: Stage,
    pub(super) blocked: bool,
    pub(super) subagents: BTreeSet<String>,
    /// Since its last activity. It stands still while the session waits on purpose.
    pub(super) silence: Stopwatch,
    /// The store has its silence, and so must hear of any change to that.
    pub(super) silence_is_stored: bool,
    pub(super) turn: Stopwatch,
    pub(super) doing: Option<String>,
    /// The last of this turn.
    pub(super) check: Option<Check>,
    pub(super) detector: Detector,
    /// Its workspace was stopped in this turn.
    pub(super) wound_up: bool,
    pub(super) stuck: bool,
    /// It has had its nudge, and has neither passed a check nor ended a turn since.
    pub(super) nudged: bool,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Stage {
    Idle,
    InTurn,
    /// How its turn went is yet to be told. With its last message.
    Over(Option<String>),
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Check {
    pub label: String,
    pub verdict: Verdict,
    pub error: Option<String>,
}

impl Dossier {
    pub(super) fn new(identity: Identity, now: Time) -> Self {
        Self {
            identity,
            began_at: now,
            active_at: now,
            phase: None,
            heard: None,
            heard_before: None,
            gone: false,
            stage: Stage::Idle,
            blocked: false,
            subagents: BTreeSet::new(),
            silence: Stopwatch::default(),
            silence_is_stored: false,
            turn: Stopwatch::default(),
            doing: None,
            check: None,
            detector: Detector::default(),
            wound_up: false,
            stuck: false,
            nudged: false,
        }
    }

    pub(super) fn run(&self) -> Option<RunId> {
        if let Tie::Request(run) = self.identity.tie { Some(run) } else { None }
    }

    pub(super) fn is_steerable(&self) -> bool {
        matches!(self.identity.tie, Tie::Request(_) | Tie::Background)
    }

    /// Its turn goes on, or that of a subagent.
    pub(super) fn is_mid_work(&self) -> bool {
        match self.stage {
            Stage::Idle => false,
            Stage::InTurn => true,
            Stage::Over(_) => !self.subagents.is_empty(),
        }
    }

    pub fn is_at_work(&self) -> bool {
        self.is_mid_work() && !self.blocked
    }

    /// Its turn is over, and it may yet go on.
    pub(super) fn is_settling(&self) -> bool {
        matches!(self.stage, Stage::Over(_)) && !self.is_mid_work() && !self.blocked
    }

    /// Masks all that the notice of its ending would say.
    pub fn mask(&mut self, secrets: &Secrets) {
        let Stage::Over(message) = &mut self.stage else { return };
        let check = self.check.iter_mut().flat_map(|it| it.error.iter_mut().chain([&mut it.label]));
        for text in check.chain(message).chain([&mut self.identity.name]) {
            *text = secrets.mask_cut(text);
        }
    }

    pub(super) fn note_step(&mut self, step: &Step) {
        let label = looping::label(step, &step.subject());
        if let Some(verdict) = diagnostic::verdict(step) {
            let first = (verdict == Verdict::Red).then(|| diagnostic::first(&step.output));
            let error = first.flatten().map(|it| super::wording::line(&it.to_string()));
            self.nudged &= verdict == Verdict::Red;
            self.check = Some(Check { label: label.clone(), verdict, error });
        }
        self.doing = Some(label);
    }
}
