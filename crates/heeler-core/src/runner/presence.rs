//! Which runners are there, and what a run waits for when the right one is not.

use std::collections::BTreeMap;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Known, Presence, RunnerId};
use crate::Core;
use crate::id::{Owner, SessionId};
use crate::run::Run;
use crate::text;
use crate::time::Time;
use crate::timer::Timer;

/// After this long without a word a runner is no longer listed.
const SILENCE: Duration = Duration::from_secs(15);
const REASON_COLUMNS: usize = 200;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RunnerView {
    pub name: String,
    pub agents: Vec<String>,
    pub slots: u32,
    /// How many it holds of this daemon's.
    pub claims: u32,
    pub draining: bool,
    /// Why the newest of its messages to be set aside was.
    pub set_aside: Option<String>,
    pub heard_at: Time,
}

impl RunnerView {
    /// What a person should know of it.
    pub fn note(&self) -> Option<String> {
        let set_aside = self.set_aside.as_ref().map(|why| format!("set aside: {why}"));
        self.draining.then(|| "draining".into()).or(set_aside)
    }
}

impl Core {
    pub(super) fn note_presence(&mut self, runner: &RunnerId, presence: Option<Presence>) {
        let Some(presence) = presence else {
            self.cluster.runners.remove(&runner.name);
            return self.redraw_cluster();
        };
        let now = Some((runner.clone(), presence));
        let before = std::mem::replace(&mut self.heard_from(runner).presence, now.clone());
        if before.as_ref().is_none_or(|(known, _)| known != runner) {
            self.expire_earlier_lives(runner);
        }
        if before != now {
            self.redraw_cluster();
        }
    }

    pub(super) fn set_aside(&mut self, runner: &RunnerId, why: String) {
        let why = Some(text::cut(&text::flatten(&why), REASON_COLUMNS));
        if std::mem::replace(&mut self.heard_from(runner).set_aside, why.clone()) != why {
            self.redraw_cluster();
        }
    }

    fn heard_from(&mut self, runner: &RunnerId) -> &mut Known {
        self.timers.hasten(Timer::Runners, self.now + SILENCE);
        let known = self.cluster.runners.entry(runner.name.clone()).or_default();
        known.heard_at = self.now;
        known
    }

    pub(crate) fn forget_silent_runners(&mut self) {
        let (now, runners) = (self.now, &mut self.cluster.runners);
        let forgotten = runners.extract_if(.., |_, it| it.heard_at + SILENCE <= now).count();
        if let Some(earliest) = runners.values().map(|it| it.heard_at).min() {
            self.timers.set(Timer::Runners, earliest + SILENCE);
        }
        if forgotten > 0 {
            self.redraw_cluster();
        }
    }

    pub(super) fn present(&self) -> impl Iterator<Item = &(RunnerId, Presence)> {
        self.cluster.runners.values().filter_map(|known| known.presence.as_ref())
    }

    pub fn runner_views(&self) -> Vec<RunnerView> {
        let mut claims = BTreeMap::<_, u32>::new();
        for request in self.runs().flat_map(Run::leased_requests) {
            if let Some(runner) = self.runner_at(SessionId::Request(request)) {
                *claims.entry(runner.name).or_default() += 1;
            }
        }
        let view = |(name, known): (&std::sync::Arc<str>, &Known)| {
            let presence = known.presence.as_ref().map(|(_, presence)| presence);
            let agents = presence.iter().flat_map(|it| &it.agents);
            RunnerView {
                name: name.to_string(),
                agents: agents.map(|agent| text::flatten(agent)).collect(),
                slots: presence.map_or(0, |it| it.slots),
                claims: claims.get(name).copied().unwrap_or(0),
                draining: presence.is_some_and(|it| it.draining),
                set_aside: known.set_aside.clone(),
                heard_at: known.heard_at,
            }
        };
        self.cluster.runners.iter().map(view).collect()
    }

    /// Why no runner can be reached, while that lasts.
    pub fn outage(&self) -> Option<&str> {
        self.cluster.outage.as_deref()
    }

    /// The outage, if it holds up this run.
    pub(crate) fn outage_for(&self, run: &Run) -> Option<&str> {
        let has_work = run.counts.queued + run.counts.working > 0;
        self.outage().filter(|_| has_work && self.is_remote(Owner::Run(run.id)))
    }

    /// In words, if requests wait for an agent that no runner has.
    pub(crate) fn missing_runner(&self, run: &Run) -> Option<String> {
        let is_served =
            |agent: &str| self.present().any(|(_, it)| !it.draining && it.agents.contains(agent));
        let agent = self.awaited_runners(run).find(|agent| !is_served(agent))?;
        let mut unread = self.cluster.runners.iter().filter(|(_, it)| it.presence.is_none());
        let next = unread.find_map(|(name, it)| {
            Some(format!("runner {name} is set aside, as {}", it.set_aside.as_ref()?))
        });
        let next = next.unwrap_or("start one with `heeler runner --name NAME`".into());
        Some(format!("it waits for a runner that has agent `{agent}`; {next}"))
    }
}
