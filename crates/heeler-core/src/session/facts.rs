//! What the rules hear of heeler's own sessions, and how they step in.

use std::path::PathBuf;

use serde::Serialize;

use super::{Ending, Event, Note};
use crate::Core;
use crate::agent::{Action, Report, SessionEvent, TurnOutcome};
use crate::authority::Principal;
use crate::id::{Owner, SessionId};
use crate::json::Json;
use crate::oversight::{Fact, Identity, Step, StepKind, Tie};

/// The arguments of a call on files, as a step holds them.
#[derive(Serialize)]
struct OnFiles<'a> {
    path: String,
    #[serde(skip_serializing_if = "str::is_empty")]
    diff: &'a str,
}

impl Core {
    pub(crate) fn oversee_session(&mut self, id: SessionId, event: &Event) {
        let request = self.claimed_request(id);
        let fact = match event {
            Event::Began(_) | Event::Renamed(_) if self[id].ending.is_none() => {
                Fact::Began(Identity {
                    name: self[id].name.clone(),
                    workspace: self[id.owner()].charter.directory.clone(),
                    tie: request.map_or(Tie::Background, |request| Tie::Request(request.run)),
                })
            }
            Event::Prompted(_) => Fact::Prompted,
            Event::Ending(Ending::Failed(failure)) if request.is_none() => {
                // A spent cap has been told as `budget`.
                let is_told = self.spent_cap(id.owner()).as_ref() == Some(&failure.message);
                if is_told { Fact::Stopped } else { Fact::Died(failure.message.clone()) }
            }
            Event::Ending(Ending::Completed | Ending::Stopped | Ending::HandedOver) => {
                Fact::Stopped
            }
            // A turn that ended by itself has been told from its report.
            Event::Ending(_) | Event::TurnEnded { .. } => Fact::Interrupted,
            _ => return,
        };
        if let owner @ Owner::Session(_) = id.owner() {
            let news = if self[id].waits_for_person() || self[id].ending.is_some() {
                Fact::SubagentEnded
            } else {
                Fact::SubagentBegan
            };
            self.tell_parent(owner, news(owner.to_string()));
        }
        self.observe(id, fact);
    }

    /// Whether the rules have yet to hear this report. Their stored state says how far they had
    /// come, so after a restart each report counts once.
    pub(super) fn is_news(&mut self, report: &Report) -> bool {
        let place = Some((report.attempt.number, report.position));
        let dossier = self.rules.jot(report.attempt.session);
        dossier.is_some_and(|dossier| {
            dossier.heard = dossier.heard.max(place);
            dossier.heard_before < place
        })
    }

    /// Before the event is taken.
    pub(super) fn oversee_report(&mut self, id: SessionId, event: &SessionEvent) {
        let session = &self[id];
        let fact = match event {
            SessionEvent::Text(_) | SessionEvent::Thought(_) => Fact::Activity(None),
            SessionEvent::ToolStarted { action, .. } => Fact::Activity(Some(action.in_brief())),
            SessionEvent::ToolEnded { call, failed, exit, output } => {
                let action = session.stay.as_ref().and_then(|stay| stay.running_tools.get(call));
                action.map_or(Fact::Activity(None), |action| {
                    Fact::Step(Step { exit: *exit, failed: Some(*failed), ..action.step(output) })
                })
            }
            SessionEvent::TurnEnded { turn, outcome: TurnOutcome::Said(message) }
                if session
                    .turn()
                    .is_some_and(|it| it.number == *turn && it.interrupted_at.is_none()) =>
            {
                let (agent, message) =
                    (session.agent.clone(), self[id.owner()].secrets.mask(message));
                if self.machine.hold(&agent, self.now).is_none_or(|hold| hold.guesses > 0) {
                    self.end_quota(agent);
                }
                Fact::TurnEnded(Some(message))
            }
            _ => return,
        };
        if let Fact::Step(step) = &fact {
            self.oversee_exec(id, step);
        }
        self.observe(id, fact);
        for owner in self.lineage(id.owner()) {
            self.tell_parent(owner, Fact::Activity(None));
        }
    }

    /// Ends the turn, and begins the next with the nudge if there is one.
    pub(crate) fn break_in(&mut self, id: SessionId, nudge: Option<&str>) {
        if self.session(id).is_some_and(|session| session.takes_turns() && session.turn().is_some())
            && !self.is_exec(id)
        {
            self.note(id, Note::Said("interrupted by heeler, as it makes no progress".into()));
            if let Some(nudge) = nudge {
                self.send(id, nudge, Principal::System);
            }
            self.interrupt(id);
        }
    }
}

impl Action {
    pub(super) fn in_brief(&self) -> String {
        match self {
            Self::Command(line) | Self::Other(line) => line.clone(),
            Self::Edit { paths, .. } => format!("Edit {}", listed(paths)),
            Self::Read { paths } => format!("Read {}", listed(paths)),
        }
    }

    fn step(&self, output: &str) -> Step {
        let on_files = |tool, paths, diff| {
            Step::of_tool(tool, Json::of(&OnFiles { path: listed(paths), diff }).text(), output)
        };
        match self {
            Self::Command(line) => Step::of_tool("Bash", line, output),
            Self::Edit { paths, diff } => on_files("Edit", paths, diff),
            Self::Read { paths } => on_files("Read", paths, ""),
            Self::Other(summary) => {
                let tool = summary.split([' ', ':']).next().unwrap_or_default();
                let step = Step::of_tool(tool, summary, output);
                // A summary is neither a command nor a change.
                let kind = Some(step.kind).filter(|kind| *kind == StepKind::Search);
                Step { kind: kind.unwrap_or_default(), ..step }
            }
        }
    }
}

fn listed(paths: &[PathBuf]) -> String {
    paths.iter().map(|path| path.to_string_lossy()).collect::<Vec<_>>().join(" ")
}
