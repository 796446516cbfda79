//! The course of a watched session. Each sign changes its state, its log and what the rules know.

use super::{Event, Sign};
use crate::Core;
use crate::agent::{Action, CallId, FailureClass, SessionEvent, TurnOutcome};
use crate::id::SessionId;
use crate::oversight::{Fact, Step};

use crate::session::{self, Ending, Note};

/// A log does not pair the start of a call with its end.
const ANY_CALL: CallId = CallId(String::new());

impl Core {
    pub(super) fn take_sign(&mut self, id: SessionId, sign: Sign) {
        match sign {
            Sign::Began => {}
            Sign::Prompted(text) => self.begin_watched_turn(id, &text),
            Sign::ToolStarted { action, by_subagent } => {
                if !by_subagent && !self.watch(id).in_turn {
                    self.begin_watched_turn(id, "");
                }
                self.observe(id, Fact::Activity(Some(action.in_brief())));
                self.transcribe(id, SessionEvent::ToolStarted { call: ANY_CALL, action });
            }
            Sign::ToolEnded(action, step) => self.end_tool(id, &action, step),
            Sign::SubagentBegan(name) => self.observe(id, Fact::SubagentBegan(name)),
            Sign::SubagentEnded(name) => self.observe(id, Fact::SubagentEnded(name)),
            Sign::Asks(wish) => self.ask_for(id, wish),
            Sign::Waits(wish) => self.wait_for(id, &wish),
            Sign::Released(call) => self.leave_to_terminal(id, &call),
            Sign::Answered(call) => self.note_answered(id, call.as_ref()),
            Sign::TurnEnded(said) => {
                self.end_watched_turn(id, TurnOutcome::Said(said.unwrap_or_default().into()));
            }
            Sign::TurnFailed(cause) => {
                let failure = FailureClass::Permanent.because(cause);
                self.end_watched_turn(id, TurnOutcome::Failed(failure));
            }
            Sign::Interrupted => self.end_watched_turn(id, TurnOutcome::Interrupted),
            Sign::Ended => self.end_watch(id),
            Sign::Gone => self.lose_watched(id),
        }
    }

    fn begin_watched_turn(&mut self, id: SessionId, prompt: &str) {
        self.note_answered(id, None);
        if self.watch(id).unnamed && !prompt.trim().is_empty() {
            self.rename_watched(id, prompt);
        }
        self.record_watch(id, Event::TurnBegan);
        // The rules forget a session whose turn has failed.
        self.introduce(id);
        self.observe(id, Fact::Prompted);
        self.transcribe(
            id,
            SessionEvent::Prompted { turn: self.watch(id).turns, text: prompt.into() },
        );
    }

    fn end_tool(&mut self, id: SessionId, action: &Action, step: Step) {
        self.note_granted(id, action);
        // What a file or a search holds is no news to a reader of the log.
        let is_quiet = matches!(action, Action::Read { .. } | Action::Edit { .. });
        let failed = step.failed == Some(true);
        let output = if is_quiet && !failed { String::new() } else { step.output.clone() };
        self.transcribe(
            id,
            SessionEvent::ToolEnded { call: ANY_CALL, failed, exit: step.exit, output },
        );
        self.observe(id, Fact::Step(step));
    }

    fn end_watched_turn(&mut self, id: SessionId, outcome: TurnOutcome) {
        self.note_answered(id, None);
        // A turn that only talks shows no sign but its end, if no prompt began it.
        if !self.watch(id).in_turn && outcome == TurnOutcome::Interrupted {
            return;
        }
        let (fact, said) = match &outcome {
            TurnOutcome::Said(text) => {
                let said = (!text.is_empty()).then(|| text.to_string());
                (Fact::TurnEnded(said.clone()), said)
            }
            TurnOutcome::Interrupted => (Fact::Interrupted, None),
            TurnOutcome::Failed(it) => (Fact::Died(it.message.clone()), Some(it.message.clone())),
        };
        let last_message = said.as_deref().map(|said| self.last_words(id, said));
        self.record_session(id, session::Event::TurnEnded { last_message });
        self.observe(id, fact);
        self.transcribe(id, SessionEvent::TurnEnded { turn: self.watch(id).turns, outcome });
        self.note(id, Note::Idle);
    }

    fn end_watch(&mut self, id: SessionId) {
        self.end_watched_turn(id, TurnOutcome::Interrupted);
        self.observe(id, Fact::Ended);
        self.transcribe(id, SessionEvent::Closed);
        self.close(id, Ending::Completed);
    }

    fn lose_watched(&mut self, id: SessionId) {
        let watch = self.watch(id);
        let in_turn = watch.in_turn;
        if !in_turn && watch.origin.process.as_ref().is_some_and(|it| !it.announces_exit) {
            return self.end_watch(id);
        }
        let failure = FailureClass::Lost.because("its process is gone without a word");
        self.observe(id, if in_turn { Fact::Died(failure.message.clone()) } else { Fact::Ended });
        self.note(id, Note::Error(failure.message.clone()));
        self.transcribe(id, SessionEvent::Closed);
        self.close(id, Ending::Failed(failure));
    }

    fn transcribe(&mut self, id: SessionId, event: SessionEvent) {
        self.note(id, Note::Sighted(Box::new(event)));
    }
}
