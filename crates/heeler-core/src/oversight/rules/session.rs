//! What each fact does to a session's state, and the rule for `looping`.

use std::mem;

use super::dossier::Stage;
use super::{Directive, Dossier, Due, Rules, wording};
use crate::id::SessionId;
use crate::notice::{Category, Notice, Subject};
use crate::oversight::looping::{Detector, Finding};
use crate::oversight::{Fact, Identity, Remedy, Step};
use crate::time::{Stopwatch, Time};

const MOST_SUBAGENTS: usize = 256;

impl Rules {
    pub fn session(&self, id: SessionId) -> Option<&Dossier> {
        self.sessions.get(&id)
    }

    pub fn sessions(&self) -> impl Iterator<Item = (SessionId, &Dossier)> {
        self.sessions.iter().map(|(id, dossier)| (*id, dossier))
    }

    pub fn jot(&mut self, id: SessionId) -> Option<&mut Dossier> {
        self.sessions.jot(&id)
    }

    pub fn observe(&mut self, id: SessionId, fact: Fact, now: Time) {
        if let Fact::Began(identity) = fact {
            return self.begin(id, identity, now);
        }
        let Some(dossier) = self.sessions.jot(&id) else { return };
        dossier.active_at = now;
        // The pool reports the steps of heeler's own agents again after a restart.
        let is_repeated = matches!(fact, Fact::Step(_)) && dossier.is_steerable();
        if !(is_repeated || matches!(fact, Fact::Activity(_))) {
            self.sessions.save(&id);
        }
        self.apply(id, fact, now);
        self.wind(id, now);
    }

    fn begin(&mut self, id: SessionId, identity: Identity, now: Time) {
        match self.sessions.jot(&id) {
            Some(dossier) if dossier.identity == identity && !dossier.gone => return,
            Some(dossier) => (dossier.identity, dossier.gone) = (identity, false),
            None => _ = self.sessions.insert(id, Dossier::new(identity, now)),
        }
        self.sessions.save(&id);
        self.wind(id, now);
    }

    fn apply(&mut self, id: SessionId, fact: Fact, now: Time) {
        let Some(dossier) = self.sessions.jot(&id) else { return };
        match fact {
            Fact::Began(_) => {}
            Fact::Prompted => self.begin_turn(id, now),
            Fact::Activity(doing) => {
                dossier.doing = doing.as_deref().map(wording::line).or(dossier.doing.take());
                self.note_activity(id, now);
            }
            Fact::Step(step) => {
                dossier.note_step(&step);
                self.note_activity(id, now);
                self.look_for_loop(id, &step);
            }
            Fact::TurnEnded(message) => {
                if dossier.run().is_some() {
                    dossier.stage = Stage::Idle;
                } else if dossier.stage != Stage::Idle {
                    dossier.stage = Stage::Over(message.as_deref().map(wording::tail));
                }
                dossier.nudged = false;
                self.note_activity(id, now);
                self.unblock(id);
            }
            Fact::Interrupted => {
                if dossier.stage == Stage::InTurn {
                    dossier.stage = Stage::Idle;
                    dossier.subagents.clear();
                }
                self.unblock(id);
            }
            Fact::SubagentBegan(subagent) => {
                if dossier.subagents.len() < MOST_SUBAGENTS {
                    dossier.subagents.insert(subagent);
                }
                self.note_activity(id, now);
            }
            Fact::SubagentEnded(subagent) => {
                if dossier.subagents.remove(&subagent) {
                    self.note_activity(id, now);
                }
            }
            Fact::Blocked(wants) => {
                dossier.blocked = true;
                let notice = wants.map(|wants| dossier.blocked(id, &wants));
                self.note_activity(id, now);
                if let Some(notice) = notice {
                    self.raise(notice);
                }
            }
            Fact::Unblocked => self.unblock(id),
            Fact::Died(cause) => {
                let notice = dossier.run().is_none().then(|| dossier.died(id, &cause));
                self.forget(id, now);
                if let Some(notice) = notice {
                    self.raise(notice);
                }
            }
            Fact::Ended if matches!(dossier.stage, Stage::Over(_)) => {
                dossier.gone = true;
                dossier.subagents.clear();
                self.unblock(id);
            }
            Fact::Ended | Fact::Stopped => self.forget(id, now),
        }
    }

    fn begin_turn(&mut self, id: SessionId, now: Time) {
        let Some(dossier) = self.sessions.jot(&id) else { return };
        if !dossier.is_mid_work() {
            (dossier.turn, dossier.check, dossier.wound_up) = Default::default();
        }
        dossier.stage = Stage::InTurn;
        let (workspace, run) = (dossier.identity.workspace.clone(), dossier.run());
        let name = dossier.identity.name.clone();
        self.unblock(id);
        // To start a silent request again is no progress, and its run has a place already.
        if run.is_none() {
            self.note_activity(id, now);
            self.end(Subject::Session(id), Category::Finished);
            self.end(Subject::Session(id), Category::Failed);
            self.join(workspace, Subject::Session(id), name, now);
        }
    }

    fn note_activity(&mut self, id: SessionId, now: Time) {
        let Some(dossier) = self.sessions.jot(&id) else { return };
        dossier.silence = Stopwatch::default();
        let (run, was_stuck) = (dossier.run(), mem::take(&mut dossier.stuck));
        if mem::take(&mut dossier.silence_is_stored) || was_stuck {
            self.sessions.save(&id);
        }
        if was_stuck {
            self.end(Subject::Session(id), Category::Stuck);
        }
        if let Some(run) = run {
            self.note_progress(run, now);
        }
    }

    fn unblock(&mut self, id: SessionId) {
        if self.sessions.jot(&id).is_some_and(|dossier| mem::take(&mut dossier.blocked)) {
            self.end(Subject::Session(id), Category::Ask);
        }
    }

    pub(super) fn forget(&mut self, id: SessionId, now: Time) {
        let Some(dossier) = self.sessions.remove(&id) else { return };
        self.timers.clear(Due::Session(id));
        for category in [Category::Ask, Category::Stuck, Category::Looping] {
            self.end(Subject::Session(id), category);
        }
        match dossier.run() {
            Some(run) => self.note_member(run, id, None, now),
            None => self.leave(&Subject::Session(id)),
        }
    }

    fn look_for_loop(&mut self, id: SessionId, step: &Step) {
        let Some(dossier) = self.sessions.jot(&id) else { return };
        match dossier.detector.observe(&self.tuning.looping, step) {
            None => return,
            Some(Finding::Over) => self.end(Subject::Session(id), Category::Looping),
            Some(Finding::Began(found)) => {
                let notice = dossier.looping(id, &found);
                if self.remedy(id, self.tuning.on_looping, notice) == Remedy::Nudge {
                    // It takes a whole new loop to show that the nudge did not help.
                    if let Some(it) = self.sessions.jot(&id) {
                        it.detector = Detector::default();
                    }
                }
            }
        }
        self.sessions.save(&id);
    }

    /// For a step of a loop that spans sessions, as each command of a script has its own.
    pub fn look_for_script_loop(&mut self, id: SessionId, detector: &mut Detector, step: &Step) {
        let Some(dossier) = self.sessions.get(&id) else { return };
        let Some(subject) = dossier.run().map(Subject::Run) else { return };
        match detector.observe(&self.tuning.looping, step) {
            None => {}
            Some(Finding::Over) => self.end(subject, Category::Looping),
            Some(Finding::Began(found)) => {
                let notice = Notice { subject, ..dossier.looping(id, &found) };
                self.raise(notice);
            }
        }
    }

    /// Does what the user wants, as far as that can be done, and says what that was.
    pub(super) fn remedy(&mut self, id: SessionId, wanted: Remedy, mut notice: Notice) -> Remedy {
        let done = self.act(id, wanted, &notice);
        if done == Remedy::Interrupt {
            notice.body = format!("{}\n{}", wording::INTERRUPTED, notice.body);
        }
        if done != Remedy::Nudge {
            self.raise(notice);
        }
        done
    }

    pub(super) fn act(&mut self, id: SessionId, wanted: Remedy, about: &Notice) -> Remedy {
        let Some(dossier) = self.sessions.jot(&id) else { return Remedy::Notify };
        let directive = match wanted {
            _ if !dossier.is_steerable() || dossier.stage != Stage::InTurn => {
                return Remedy::Notify;
            }
            Remedy::Nudge if !mem::replace(&mut dossier.nudged, true) => {
                Directive::Nudge(id, wording::nudge(about))
            }
            Remedy::Interrupt => Directive::Interrupt(id),
            Remedy::Nudge | Remedy::Notify => return Remedy::Notify,
        };
        self.directives.push(directive);
        wanted
    }
}
