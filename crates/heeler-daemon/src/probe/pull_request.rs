//! When each checkout's pull request is looked at, and who is asked.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use heeler_core::oversight::{PullRequest, PullRequestState, Reading};

use super::branch::Branch;
use super::github::{GitHub, Miss};

pub const INTERVAL: Duration = Duration::from_mins(5);

/// When each checkout is next looked at, and each repository may next be asked about.
#[derive(Default)]
pub struct PullRequests {
    checkouts: BTreeMap<PathBuf, Instant>,
    repositories: BTreeMap<PathBuf, Instant>,
}

impl PullRequests {
    /// Reads those that are due. A new checkout is due at once, as its first reading tells nobody.
    pub async fn look(
        &mut self,
        checkouts: &[PathBuf],
        github: Option<&GitHub>,
        now: Instant,
    ) -> Vec<Reading> {
        let turn = |checkout| self.checkouts.get(checkout).copied().unwrap_or(now);
        self.checkouts = checkouts.iter().map(|it| (it.clone(), turn(it))).collect();
        self.repositories.retain(|_, turn| *turn > now);

        let mut readings = Vec::new();
        let mut by_repository = BTreeMap::<PathBuf, Vec<Branch>>::new();
        for (checkout, turn) in self.checkouts.iter_mut().filter(|(_, turn)| **turn <= now) {
            *turn = now + INTERVAL;
            let Some(branch) = Branch::of(checkout).await else { continue };
            if branch.upstream.is_none() {
                readings.push(reading(&branch, PullRequestState::Absent));
            } else if let Some(later) = self.repositories.get(&branch.repository) {
                *turn = *later;
            } else {
                by_repository.entry(branch.repository.clone()).or_default().push(branch);
            }
        }
        for (repository, branches) in by_repository {
            self.repositories.insert(repository, now + INTERVAL);
            readings.extend(read(&branches, github).await);
        }
        readings
    }

    /// Never returns while there is no checkout.
    pub async fn until_due(&self) {
        match self.checkouts.values().min() {
            Some(turn) => tokio::time::sleep_until((*turn).into()).await,
            None => std::future::pending().await,
        }
    }
}

/// The branches are of one repository, and each has an upstream.
async fn read(branches: &[Branch], github: Option<&GitHub>) -> Vec<Reading> {
    let upstreams: Vec<_> = branches.iter().flat_map(|branch| &branch.upstream).collect();
    let found = match github {
        Some(github) => github.query(&branches[0].checkout, &upstreams).await,
        None => Err(Miss::Unusable),
    };
    let mut readings = Vec::new();
    for (index, (branch, upstream)) in branches.iter().zip(upstreams).enumerate() {
        readings.extend(match &found {
            Ok(found) => Some(match found.pull_request(index, upstream) {
                Some(found) => Reading::PullRequest {
                    checkout: branch.checkout.clone(),
                    pull_request: PullRequest { branch: branch.name.clone(), ..found },
                },
                None => reading(branch, PullRequestState::Absent),
            }),
            Err(Miss::Unusable) => branch.is_merged().await.map(|merged| {
                reading(
                    branch,
                    if merged { PullRequestState::Merged } else { PullRequestState::Absent },
                )
            }),
            Err(Miss::Failed) => None,
        });
    }
    readings
}

fn reading(branch: &Branch, state: PullRequestState) -> Reading {
    let pull_request = PullRequest { branch: branch.name.clone(), state, url: None, title: None };
    Reading::PullRequest { checkout: branch.checkout.clone(), pull_request }
}
