//! The rule for pull requests, which are `finished` once ready for review, and again once merged.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Rules;
use crate::notice::{Category, Notice, Subject};
use crate::oversight::{PullRequest, PullRequestState};
use crate::time::Time;

/// How long after an agent's work a checkout is looked at, without and with an open pull request.
const WATCH_FOR: Duration = Duration::from_hours(24);
const WATCH_OPEN_FOR: Duration = Duration::from_hours(14 * 24);

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Checkout {
    worked_at: Time,
    last_seen: Option<PullRequest>,
}

impl Checkout {
    fn is_watched(&self, now: Time) -> bool {
        use PullRequestState::{Draft, Ready};
        let is_open = self.last_seen.as_ref().is_some_and(|it| matches!(it.state, Draft | Ready));
        now.since(self.worked_at) < if is_open { WATCH_OPEN_FOR } else { WATCH_FOR }
    }
}

impl Rules {
    pub fn checkouts(&self, now: Time) -> Vec<PathBuf> {
        let watched = self.checkouts.iter().filter(|(_, checkout)| checkout.is_watched(now));
        watched.map(|(path, _)| path.clone()).collect()
    }

    pub(super) fn note_work_in(&mut self, path: &Path, now: Time) {
        self.checkouts.retain(|checkout| checkout.is_watched(now));
        self.checkouts.edit(path.into()).worked_at = now;
    }

    pub(super) fn read_pull_request(&mut self, path: PathBuf, seen: PullRequest) {
        use PullRequestState::{Absent, Merged, Ready};
        let Some(checkout) = self.checkouts.get(&path) else { return };
        let is_first = checkout.last_seen.is_none();
        let before = checkout.last_seen.as_ref().filter(|it| it.branch == seen.branch);
        let news = match (before.map(|it| it.state), seen.state) {
            // git alone knows of no pull request, which is no reason to forget one.
            (Some(before), state) if before == state || state == Absent => return,
            (_, Ready) if !is_first => Some("is ready for review"),
            (Some(_), Merged) => Some("was merged"),
            _ => None,
        };
        if let Some(news) = news {
            let (title, body) = (format!("{} {news}", seen.branch), seen.title.clone());
            let subject = Subject::PullRequest(path.clone());
            let notice = Notice::new(subject, Category::Finished, title, body.unwrap_or_default());
            let within = vec![Subject::Workspace(path.clone())];
            self.raise(Notice { url: seen.url.clone(), within, ..notice });
        }
        self.checkouts.edit(path).last_seen = Some(seen);
    }
}
