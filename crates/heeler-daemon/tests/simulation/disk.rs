//! A stand-in for the store: events go through JSON, and a batch is kept whole or not at all.

use std::collections::HashSet;
use std::convert::Infallible;

use heeler_core::Core;
use heeler_core::batch::{Batch, Event};
use heeler_core::budget::Day;
use heeler_core::id::Owner;
use heeler_core::script::Key;
use heeler_core::settings::Settings;
use heeler_core::time::Time;
use heeler_core::work::{self, Work};
use heeler_core::{machine, run};

#[derive(Default)]
pub struct Disk {
    events: Vec<(Time, String)>,
    machine: Vec<machine::Event>,
    day: Day,
    live: bool,
    settled: HashSet<Key>,
}

impl Disk {
    pub fn commit(&mut self, batch: &Batch) {
        for (at, event) in &batch.events {
            match event {
                Event::Work(_, event) => {
                    if let work::Event::Run(run::Event::Settled { settlement, outcome }) = event {
                        assert_eq!(*outcome, run::Outcome::Done);
                        assert!(self.settled.insert(settlement.key), "a call settles twice");
                    }
                    self.events.push((*at, serde_json::to_string(event).unwrap()));
                }
                Event::Machine(event) => self.machine.push(event.clone()),
                Event::Day(day) => self.day = *day,
                Event::Forgotten(..) => unreachable!("nothing is swept"),
                Event::Audit(_) | Event::Row(_) | Event::Notice(_) => {}
            }
        }
        self.live = batch.liveness.last().map_or(self.live, |(_, live)| *live);
    }

    pub fn restore(&self, owner: Owner, settings: Settings, seed: u64, now: Time) -> Core {
        let mut core = Core::new(settings, self.machine.clone(), self.day, seed);
        self.load(&mut core, owner, now);
        let is_busy = core.work(owner).is_some_and(Work::is_busy);
        assert_eq!(self.live, is_busy, "a daemon would restore the wrong work");
        core
    }

    pub fn load(&self, core: &mut Core, owner: Owner, now: Time) {
        if core.work(owner).is_none() {
            let events = self
                .events
                .iter()
                .map(|(at, json)| Ok::<_, Infallible>((*at, serde_json::from_str(json).unwrap())));
            let Ok(work) = Work::replay(owner, self.live, events);
            work.into_iter().for_each(|work| core.restore(work, now));
        }
    }
}
