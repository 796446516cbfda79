//! Tells when an agent goes round in circles, from its steps alone.
//!
//! Each step becomes a [`Gist`]: fingerprints of what it did and of what came back. The rules
//! ask of the newest steps whether they brought new information or changed anything.

mod episode;
mod finding;
mod fingerprint;
mod gist;
mod history;
mod rules;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};

use episode::Episode;
pub use finding::{Finding, Loop, LoopKind};
pub(super) use finding::{brief, label};
use gist::Gist;
use history::History;
pub use rules::Thresholds;

use super::Step;

/// Watches one session. Its size is bounded, whatever the steps hold.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
pub struct Detector {
    history: History,
    episode: Option<Episode>,
    /// The last step only slept, so the next one may be a poll.
    slept: bool,
}

impl Detector {
    /// Findings alternate: a loop begins, and is over before the next can begin.
    pub fn observe(&mut self, thresholds: &Thresholds, step: &Step) -> Option<Finding> {
        let gist = Gist::of(step, &mut self.slept)?;
        self.history.push(gist);
        if let Some(episode) = &mut self.episode {
            return episode.ends_with(&self.history).then(|| {
                self.episode = None;
                self.history.start_afresh();
                Finding::Over
            });
        }
        let proof = rules::find(&self.history, thresholds)?;
        self.episode = Some(Episode::of(&proof));
        Some(Finding::Began(Loop::of(&proof, step)))
    }
}
