//! What each fact does to a session's state, and the rule for `looping`.

use std::mem;

use super::watch::Stage;
use super::{Directive, Due, Rules, Watch, wording};
use crate::id::SessionId;
use crate::notice::{Category, Notice, Subject};
use crate::oversight::looping::{Detector, Finding};
use crate::oversight::{Fact, Identity, Remedy, Step};
use crate::time::{Stopwatch, Time};

const MOST_SUBAGENTS: usize = 256;

impl Rules {
    pub fn session(&self, id: SessionId) -> Option<&Watch> {
        self.sessions.get(&id)
    }

    pub fn sessions(&self) -> impl Iterator<Item = (SessionId, &Watch)> {
        self.sessions.iter().map(|(id, watch)| (*id, watch))
    }

    pub fn jot(&mut self, id: SessionId) -> Option<&mut Watch> {
        self.sessions.jot(&id)
    }

    pub fn observe(&mut self, id: SessionId, fact: Fact, now: Time) {
        if let Fact::Began(identity) = fact {
            return self.begin(id, identity, now);
        }
        let Some(watch) = self.sessions.jot(&id) else { return };
        watch.active_at = now;
        // The pool reports the steps of heeler's own agents again after a restart.
        let is_repeated = matches!(fact, Fact::Step(_)) && watch.is_steerable();
        if !(is_repeated || matches!(fact, Fact::Activity(_))) {
            self.sessions.save(&id);
        }
        self.apply(id, fact, now);
        self.wind(id, now);
    }

    fn begin(&mut self, id: SessionId, identity: Identity, now: Time) {
        match self.sessions.jot(&id) {
            Some(watch) if watch.identity == identity && !watch.gone => return,
            Some(watch) => (watch.identity, watch.gone) = (identity, false),
            None => _ = self.sessions.insert(id, Watch::new(identity, now)),
        }
        self.sessions.save(&id);
        self.wind(id, now);
    }

    fn apply(&mut self, id: SessionId, fact: Fact, now: Time) {
        let Some(watch) = self.sessions.jot(&id) else { return };
        match fact {
            Fact::Began(_) => {}
            Fact::Prompted => self.begin_turn(id, now),
            Fact::Activity(doing) => {
                watch.doing = doing.as_deref().map(wording::line).or(watch.doing.take());
                self.note_activity(id, now);
            }
            Fact::Step(step) => {
                watch.note_step(&step);
                self.note_activity(id, now);
                self.look_for_loop(id, &step);
            }
            Fact::TurnEnded(message) => {
                if watch.run().is_some() {
                    watch.stage = Stage::Idle;
                } else if watch.stage != Stage::Idle {
                    watch.stage = Stage::Over(message.as_deref().map(wording::tail));
                }
                watch.nudged = false;
                self.note_activity(id, now);
                self.unblock(id);
            }
            Fact::Interrupted => {
                if watch.stage == Stage::InTurn {
                    watch.stage = Stage::Idle;
                    watch.subagents.clear();
                }
                self.unblock(id);
            }
            Fact::SubagentBegan(subagent) => {
                if watch.subagents.len() < MOST_SUBAGENTS {
                    watch.subagents.insert(subagent);
                }
                self.note_activity(id, now);
            }
            Fact::SubagentEnded(subagent) => {
                if watch.subagents.remove(&subagent) {
                    self.note_activity(id, now);
                }
            }
            Fact::Blocked(wants) => {
                watch.blocked = true;
                let notice = wants.map(|wants| watch.blocked(id, &wants));
                self.note_activity(id, now);
                if let Some(notice) = notice {
                    self.raise(notice);
                }
            }
            Fact::Unblocked => self.unblock(id),
            Fact::Died(cause) => {
                let notice = watch.run().is_none().then(|| watch.died(id, &cause));
                self.forget(id, now);
                if let Some(notice) = notice {
                    self.raise(notice);
                }
            }
            Fact::Ended if matches!(watch.stage, Stage::Over(_)) => {
                watch.gone = true;
                watch.subagents.clear();
                self.unblock(id);
            }
            Fact::Ended | Fact::Stopped => self.forget(id, now),
        }
    }

    fn begin_turn(&mut self, id: SessionId, now: Time) {
        let Some(watch) = self.sessions.jot(&id) else { return };
        if !watch.is_mid_work() {
            (watch.turn, watch.check, watch.wound_up) = Default::default();
        }
        watch.stage = Stage::InTurn;
        let (workspace, run) = (watch.identity.workspace.clone(), watch.run());
        let name = watch.identity.name.clone();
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
        let Some(watch) = self.sessions.jot(&id) else { return };
        watch.silence = Stopwatch::default();
        let (run, was_stuck) = (watch.run(), mem::take(&mut watch.stuck));
        if mem::take(&mut watch.silence_is_stored) || was_stuck {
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
        if self.sessions.jot(&id).is_some_and(|watch| mem::take(&mut watch.blocked)) {
            self.end(Subject::Session(id), Category::Ask);
        }
    }

    pub(super) fn forget(&mut self, id: SessionId, now: Time) {
        let Some(watch) = self.sessions.remove(&id) else { return };
        self.timers.clear(Due::Session(id));
        for category in [Category::Ask, Category::Stuck, Category::Looping] {
            self.end(Subject::Session(id), category);
        }
        match watch.run() {
            Some(run) => self.note_member(run, id, None, now),
            None => self.leave(&Subject::Session(id)),
        }
    }

    fn look_for_loop(&mut self, id: SessionId, step: &Step) {
        let Some(watch) = self.sessions.jot(&id) else { return };
        match watch.detector.observe(&self.tuning.looping, step) {
            None => return,
            Some(Finding::Over) => self.end(Subject::Session(id), Category::Looping),
            Some(Finding::Began(found)) => {
                let notice = watch.looping(id, &found);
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
        let Some(watch) = self.sessions.get(&id) else { return };
        let Some(subject) = watch.run().map(Subject::Run) else { return };
        match detector.observe(&self.tuning.looping, step) {
            None => {}
            Some(Finding::Over) => self.end(subject, Category::Looping),
            Some(Finding::Began(found)) => {
                let notice = Notice { subject, ..watch.looping(id, &found) };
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
        let Some(watch) = self.sessions.jot(&id) else { return Remedy::Notify };
        let directive = match wanted {
            _ if !watch.is_steerable() || watch.stage != Stage::InTurn => return Remedy::Notify,
            Remedy::Nudge if !mem::replace(&mut watch.nudged, true) => {
                Directive::Nudge(id, wording::nudge(about))
            }
            Remedy::Interrupt => Directive::Interrupt(id),
            Remedy::Nudge | Remedy::Notify => return Remedy::Notify,
        };
        self.directives.push(directive);
        wanted
    }
}
