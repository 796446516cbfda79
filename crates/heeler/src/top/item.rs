//! A row of any of the three lists: its cells, its detail and its keys.

use heeler_core::api::Limits;
use heeler_core::ask::AskView;
use heeler_core::card::{Card, Look, Tone};
use heeler_core::id::{RunId, SessionId};
use heeler_core::need::{Action, Need};
use heeler_core::notice::{Category, Subject};
use heeler_core::run::{RunState, RunView};
use heeler_core::session::{Group, SessionView};
use heeler_core::time::{Millis, Time};

use super::intent::Intent;
use crate::{follow, ui};

#[derive(Clone, Copy)]
pub enum Item<'a> {
    Need(&'a Need),
    Run(&'a RunView),
    Session(&'a SessionView),
}

/// Stays the same while rows come and go around it.
pub type Identity = (Subject, Option<Category>);

pub struct Binding {
    pub key: char,
    pub label: &'static str,
    pub step: Step,
}

/// What a key leads to.
pub enum Step {
    Decide(Box<AskView>),
    Attach(SessionId),
    Nudge(SessionId),
    /// Asks this question first.
    Confirm(String, Intent),
    Carry(Intent),
}

impl Item<'_> {
    pub fn identity(self) -> Identity {
        match self {
            Self::Need(need) => (need.subject.clone(), Some(need.category)),
            Self::Run(run) => (Subject::Run(run.id), None),
            Self::Session(session) => (Subject::Session(session.id), None),
        }
    }

    /// Its state, its name, a fact, and a length of time. The views were read at `read_at`.
    pub fn cells(self, read_at: Time) -> [String; 4] {
        let age = |since| Millis::from(ui::now().since(since)).to_string();
        match self {
            Self::Need(it) => {
                [it.category.to_string(), it.title.clone(), String::new(), age(it.since)]
            }
            Self::Run(run) => {
                let elapsed = aged(run, read_at).elapsed_ms.to_string();
                [ui::word(&run.state), run.name.clone(), ui::answered(run), elapsed]
            }
            Self::Session(it) => {
                [ui::word(&it.group), it.name.clone(), it.agent_and_runner(), age(it.started_at)]
            }
        }
    }

    pub fn tone(self) -> Option<Tone> {
        match self {
            Self::Need(need) => Some(need.tone),
            Self::Run(run) => Some(match run.state {
                RunState::Finished => Tone::Success,
                RunState::Failed => Tone::Error,
                RunState::Paused | RunState::Cancelled => Tone::Warning,
                _ => Tone::Info,
            }),
            Self::Session(session) => match session.group {
                Group::NeedsInput => Some(Tone::Warning),
                Group::Working => Some(Tone::Info),
                _ => None,
            },
        }
    }

    /// A heading, and the text below it.
    pub fn detail(self, read_at: Time, look: &Look) -> (String, String) {
        match self {
            Self::Need(need) => (need.subject.to_string(), need.evidence.clone()),
            Self::Run(run) => {
                let card = if run.state.is_at_rest() { Card::terminal } else { Card::heartbeat };
                let heading = format!("run {} on {}", run.id, ui::agent_of(run));
                (heading, card(&aged(run, read_at), look).to_string())
            }
            Self::Session(it) => {
                let place = format!("in {} · {}", it.directory.display(), ui::spending(&it.usage));
                let said = it.last_message.as_deref().unwrap_or_default();
                (
                    format!("session {} on {}", it.id, it.agent_and_runner()),
                    format!("{place}\n{said}"),
                )
            }
        }
    }

    pub fn bindings(self) -> Vec<Binding> {
        match self {
            Self::Need(need) => {
                let actions = need.actions.iter().filter_map(|action| of_need(need, *action));
                actions.chain(need.session.map(attach)).collect()
            }
            Self::Run(run) => match run.state {
                RunState::Paused => vec![resume(run.id), cancel(run.id)],
                RunState::Failed => vec![resume(run.id)],
                RunState::Finished | RunState::Cancelled => Vec::new(),
                _ => {
                    let oldest = run.working.first().map(|it| attach(SessionId::Request(it.id)));
                    let pause = bind('p', "pause", Step::Carry(Intent::Pause(run.id)));
                    oldest.into_iter().chain([pause, cancel(run.id)]).collect()
                }
            },
            Self::Session(it) if it.interactive => vec![attach(it.id), nudge(it.id), stop(it.id)],
            Self::Session(it) => vec![attach(it.id)],
        }
    }
}

fn aged(run: &RunView, read_at: Time) -> RunView {
    if run.state.is_at_rest() { run.clone() } else { follow::later(run, ui::now().since(read_at)) }
}

fn of_need(need: &Need, action: Action) -> Option<Binding> {
    let decide = |label| Some(bind('a', label, Step::Decide(need.ask.clone()?.into())));
    match action {
        Action::Approve => decide("approve or deny"),
        Action::Answer => decide("answer"),
        Action::Deny => None,
        Action::Nudge => need.session.map(nudge),
        Action::Stop => need.session.map(stop),
        Action::Resume => need.run.map(resume),
        Action::RaiseCap(limits) => need.run.map(|run| raise(run, limits)),
        Action::Cancel => need.run.map(cancel),
    }
}

fn bind(key: char, label: &'static str, step: Step) -> Binding {
    Binding { key, label, step }
}

fn attach(session: SessionId) -> Binding {
    bind('t', "attach", Step::Attach(session))
}

fn nudge(session: SessionId) -> Binding {
    bind('n', "nudge", Step::Nudge(session))
}

fn stop(session: SessionId) -> Binding {
    bind(
        'c',
        "stop",
        Step::Confirm(format!("Stop session {session} for good?"), Intent::Stop(session)),
    )
}

fn cancel(run: RunId) -> Binding {
    bind('c', "cancel", Step::Confirm(format!("Cancel run {run} for good?"), Intent::Cancel(run)))
}

fn resume(run: RunId) -> Binding {
    let intent = Intent::Resume(run, Limits::default());
    bind('r', "resume", Step::Confirm(format!("Resume run {run}?"), intent))
}

fn raise(run: RunId, limits: Limits) -> Binding {
    let raised = [
        limits.caps.cost.map(|cost| cost.to_string()),
        limits.caps.tokens.map(|tokens| format!("{tokens} tokens")),
        limits.caps.time.map(|time| time.to_string()),
        limits.max_agents.map(|most| format!("{most} requests")),
    ];
    let raised = raised.into_iter().flatten().collect::<Vec<_>>().join(" and ");
    let question = format!("Resume run {run} with a cap of {raised}?");
    bind('r', "raise the cap", Step::Confirm(question, Intent::Resume(run, limits)))
}
