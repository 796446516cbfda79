//! Runners on other machines: who is there, and what passes between them and the core.
//!
//! A runner's attempt is like any other. Its orders leave by another way, and its claim can run out.

mod attempt;
mod presence;
mod wire;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use attempt::Footing;
pub use presence::RunnerView;
pub use wire::*;

use crate::Core;
use crate::authority::Principal;
use crate::batch::Effect;
use crate::id::Owner;
use crate::time::Time;

/// No event holds any of it: runners keep saying that they are there.
#[derive(Default)]
pub(crate) struct Cluster {
    runners: BTreeMap<Arc<str>, Known>,
    /// Why no runner can be reached, while that lasts.
    pub outage: Option<String>,
    /// By agent, how many offers no runner has taken up yet.
    pub offered: BTreeMap<Arc<str>, usize>,
}

#[derive(Default)]
struct Known {
    /// `None` if nothing that it has said of itself could be read.
    presence: Option<(RunnerId, Presence)>,
    heard_at: Time,
    set_aside: Option<String>,
}

impl Core {
    pub(crate) fn hear_runner(&mut self, name: Arc<str>, words: Vec<Word>, by: Principal) {
        let Principal::Runner(life) = by else { return };
        let runner = RunnerId { name, life };
        for word in words {
            match word {
                Word::Present(presence) => self.note_presence(&runner, presence),
                Word::Unreadable(why) => self.set_aside(&runner, why),
                Word::Query(query, reply_to) => {
                    let reply = match query {
                        Query::Claim { agent } => self.grant_to(&runner, &agent),
                        Query::Renew { held } => self.renew_for(&runner, held),
                    };
                    self.dispatch_to_cluster(Dispatch::Reply(reply_to, reply));
                }
                Word::About(attempt, news) => self.take_news(&runner, attempt, news),
            }
        }
    }

    /// `None` when runners can be reached again.
    pub(crate) fn note_outage(&mut self, outage: Option<String>) {
        self.cluster.outage = outage;
        if self.cluster.outage.is_none() {
            self.renew_offers();
        }
        let remote = self.open_sessions().filter(|session| session.runner.is_some());
        for id in remote.map(|session| session.id).collect::<Vec<_>>() {
            self.follow_outage(id);
        }
        self.redraw_cluster();
    }

    pub(crate) fn is_remote(&self, owner: Owner) -> bool {
        self[owner].charter.agents.remote
    }

    pub(crate) fn retire_on_runners(&mut self, owner: Owner) {
        if self.is_remote(owner) {
            // A short run can be over before its runner has next said that it is there.
            let served = self[owner].sessions.keys().filter_map(|id| self.runner_at(*id));
            let runners = self.present().map(|(runner, _)| runner.clone()).chain(served).collect();
            self.dispatch_to_cluster(Dispatch::Retire(owner, runners));
        }
    }

    pub(crate) fn dispatch_to_cluster(&mut self, dispatch: Dispatch) {
        self.effect(Effect::Cluster(Box::new(dispatch)));
    }

    fn redraw_cluster(&mut self) {
        let mut remote = self.runs_under_way();
        remote.retain(|run| self.is_remote(Owner::Run(*run)));
        remote.into_iter().for_each(|run| self.redraw(Owner::Run(run)));
        self.dispatch_to_cluster(Dispatch::Redraw);
    }
}
