//! The steps that the rules can still see.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::Gist;
use crate::oversight::diagnostic::Purpose;

/// The newest steps, which are all kept.
const RECENT: usize = 32;
/// Beyond the recent ones only runs are kept, so that no amount of reading hides a failing check.
const CAPACITY: usize = 96;

#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
pub struct History {
    newest_first: VecDeque<Gist>,
}

impl History {
    pub fn push(&mut self, mut gist: Gist) {
        gist.stale = self.is_stale(&gist);
        self.newest_first.push_front(gist);
        if self.newest_first.get(RECENT).is_some_and(|aged| !aged.purpose.is_run()) {
            self.newest_first.remove(RECENT);
        }
        self.newest_first.truncate(CAPACITY);
    }

    /// Forgets all but the newest step.
    pub fn start_afresh(&mut self) {
        self.newest_first.truncate(1);
    }

    /// Newest first.
    pub fn all(&self) -> impl Iterator<Item = &Gist> + Clone {
        self.newest_first.iter()
    }

    /// Newest first, with none left out in between.
    pub fn recent(&self) -> impl Iterator<Item = &Gist> + Clone {
        self.all().take(RECENT)
    }

    fn is_stale(&self, gist: &Gist) -> bool {
        // After a new edit, a step that goes well again says something of the new code.
        let outlasts_edits = gist.failed() || matches!(gist.purpose, Purpose::Look | Purpose::Edit);
        let mut known = self.recent().take_while(|it| outlasts_edits || it.stale || !it.edits);
        match gist.purpose {
            Purpose::Say => true,
            Purpose::Look => {
                known.any(|it| it.purpose == Purpose::Look && it.result == gist.result)
            }
            _ if gist.edits && gist.purpose.is_run() && !gist.failed() => false,
            _ => known.any(|it| it.repeats(gist)),
        }
    }
}
