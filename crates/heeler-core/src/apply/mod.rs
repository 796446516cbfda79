//! Reviewed apply: the patches of a run or session become one change, which only a person lands.

mod offer;
mod view;

use serde::{Deserialize, Serialize};

pub use view::*;

use crate::digest::Digest;
use crate::worktree::Commit;

/// How much of a hash a card shows, and the least that `apply` takes.
pub const SHORT_HASH: usize = 12;

/// Patches combined on their base.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Change {
    /// Of the files before and after.
    pub hash: Digest,
    pub commit: Commit,
    pub patches: u32,
    pub files: Vec<String>,
    /// Files in which patches overlap.
    pub conflicts: Vec<String>,
}

/// A change on its way to the user.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Landing {
    pub change: Change,
    /// `None` is the checkout.
    pub branch: Option<String>,
    /// What an earlier apply put into the checkout.
    pub after: Option<Commit>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Applied,
    /// The checkout has moved on in these files.
    Moved(Vec<String>),
    Failed(String),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    Combined(Result<Option<Change>, String>),
    Began(Landing),
    Ended(Outcome),
    Discarded,
}

#[derive(Debug, Default)]
pub(crate) struct Apply {
    /// What the patches come to when nobody chooses among them.
    offer: Option<Change>,
    /// Why they could not be combined.
    fault: Option<String>,
    pub landing: Option<Landing>,
    /// This daemon began the landing. No event holds this.
    is_own: bool,
    /// The newest try since the offer last changed.
    tried: Option<(Landing, Outcome)>,
    in_checkout: Option<Commit>,
    pub is_discarded: bool,
}

impl Apply {
    pub fn applied_patches(&self) -> usize {
        match &self.tried {
            Some((landing, Outcome::Applied)) => landing.change.patches as usize,
            _ => 0,
        }
    }

    pub fn apply(&mut self, event: &Event) {
        match event {
            Event::Combined(result) => {
                let offer = result.clone().unwrap_or_default();
                let hash = |offer: &Option<Change>| offer.as_ref().map(|it| it.hash);
                self.tried.take_if(|_| hash(&offer) != hash(&self.offer));
                (self.offer, self.fault) = (offer, result.clone().err());
            }
            Event::Began(landing) => self.landing = Some(landing.clone()),
            Event::Ended(outcome) => {
                self.tried = self.landing.take().map(|landing| (landing, outcome.clone()));
                if let Some((Landing { change, branch: None, .. }, Outcome::Applied)) = &self.tried
                {
                    self.in_checkout = Some(change.commit.clone());
                }
            }
            Event::Discarded => *self = Self { is_discarded: true, ..Self::default() },
        }
    }
}
