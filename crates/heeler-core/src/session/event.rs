//! What can happen to a session, and what each does to its state.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Ending, Session, Stay, Turn, watched};
use crate::agent::{CallId, Decision, Spec};
use crate::ask::{Ask, Blocked};
use crate::budget::Spend;
use crate::runner::Placement;
use crate::time::{Millis, Time};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    Created {
        name: String,
        agent: String,
    },
    Renamed(String),
    /// The next attempt.
    Began(Arc<Spec>),
    Placed(Placement),
    Opened {
        vendor_id: String,
        model: Option<String>,
    },
    Queued(Arc<str>),
    /// The oldest queued message leaves the inbox.
    Dequeued,
    Prompted(Arc<str>),
    Interrupted,
    Suspended,
    Decided {
        call: CallId,
        decision: Decision,
    },
    /// The attempt's running total.
    Spent {
        position: u64,
        total: Spend,
    },
    Wrote,
    /// The machine slept for this long, which is no time at work.
    Slept(Millis),
    TurnEnded {
        last_message: Option<String>,
    },
    Ending(Ending),
    /// The attempt's processes are gone.
    Closed,
    Watched(watched::Event),
}

impl Event {
    pub(crate) fn changes_listing(&self) -> bool {
        matches!(
            self,
            Self::Created { .. }
                | Self::Renamed(_)
                | Self::Began(_)
                | Self::Ending(_)
                | Self::Closed
                | Self::Watched(watched::Event::Appeared(_))
        )
    }
}

impl Session {
    pub(crate) fn apply(&mut self, event: &Event, at: Time) {
        match event {
            Event::Created { name, agent } => {
                (self.name, self.agent) = (name.clone(), agent.clone())
            }
            Event::Renamed(name) => self.name = name.clone(),
            Event::Began(spec) => {
                self.attempts += 1;
                (self.spec, self.stay, self.ending) =
                    (Some(spec.clone()), Some(Stay::default()), None);
            }
            Event::Placed(Placement { directory, mode, model, .. }) => {
                if let Some(spec) = self.spec.as_mut().map(Arc::make_mut) {
                    (spec.directory, spec.model) = (directory.clone(), model.clone());
                    spec.mode = spec.mode.min(*mode);
                }
            }
            Event::Opened { vendor_id, model } => {
                self.vendor_id = Some(vendor_id.clone());
                self.reported_model = model.clone().or(self.reported_model.take());
            }
            Event::Queued(text) => self.inbox.push_back(text.clone()),
            Event::Dequeued => _ = self.inbox.pop_front(),
            Event::Prompted(_) => self.turns += 1,
            Event::Wrote => self.wrote = true,
            Event::TurnEnded { last_message } => {
                self.last_message = last_message.clone().or(self.last_message.take());
            }
            Event::Ending(ending) => {
                if *ending == Ending::Stopped {
                    self.inbox.clear();
                }
                self.ending = Some(ending.clone());
            }
            Event::Closed => self.stay = None,
            Event::Spent { total, .. } => {
                self.spent
                    .revise(&self.stay.as_ref().map(|stay| stay.spent).unwrap_or_default(), total);
            }
            Event::Slept(_) => self.progress_at = at,
            Event::Decided { decision, .. } => self.was_allowed |= *decision == Decision::Allow,
            Event::Interrupted | Event::Suspended | Event::Watched(_) => {}
        }
        self.apply_to_watch(event);
        if let Some(stay) = &mut self.stay {
            stay.apply(event, self.turns, at);
        }
        if !matches!(event, Event::Renamed(_) | Event::Queued(_)) {
            self.active_at = at;
        }
        self.wind_clock(at);
    }

    pub(crate) fn note_ask(&mut self, ask: &Ask, at: Time) {
        if ask.closure.is_some() {
            self.open_asks.remove(&ask.id);
        } else if let (Some(stay), Blocked::Call { call, .. }) = (&mut self.stay, &ask.blocks) {
            self.open_asks.insert(ask.id);
            stay.asks.entry(call.clone()).or_default().push(ask.id);
        } else if let (Some(watch), Blocked::Call { call, .. }) = (&mut self.watch, &ask.blocks) {
            self.open_asks.insert(ask.id);
            watch.calls.entry(call.clone()).and_modify(|call| call.asks.push(ask.id));
        }
        (self.active_at, self.progress_at) = (at, at);
        self.wind_clock(at);
    }

    fn wind_clock(&mut self, at: Time) {
        let working = self.turn().is_some() && !self.waits_for_person();
        if let Some(stay) = &mut self.stay {
            stay.clock.set_running(working, at);
        }
    }
}

impl Stay {
    fn apply(&mut self, event: &Event, turns: u32, at: Time) {
        match event {
            Event::Placed(_) => self.is_placed = true,
            Event::Opened { .. } => self.opened = true,
            Event::Prompted(text) => {
                self.first_prompt.get_or_insert_with(|| text.clone());
                self.spent_before_turn = self.spent;
                self.turn = Some(Turn { number: turns, text: text.clone(), interrupted_at: None });
            }
            Event::Interrupted => {
                if let Some(turn) = &mut self.turn {
                    turn.interrupted_at = Some(at);
                }
            }
            Event::Slept(gap) => self.clock.excuse((*gap).into()),
            Event::Suspended => self.suspended_at = Some(at),
            Event::Decided { call, decision } => {
                _ = self.decisions.insert(call.clone(), decision.clone())
            }
            Event::Spent { position, total } => {
                (self.spent_as_of, self.spent) = (*position, *total)
            }
            Event::TurnEnded { .. } => {
                (self.turn, self.counted) = (None, self.clock.read(at));
                self.running_tools.clear();
            }
            _ => {}
        }
    }
}
