//! What the daemon's probes tell the rules.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

/// Told through `Command::Probed`. A probe that fails tells nothing. One that changes nothing
/// causes no commit.
#[derive(Debug, Clone, PartialEq)]
pub enum Reading {
    /// Of the fullest disk that work is written to. The rules have no timer for the machine: a
    /// length of time is judged from one reading to a later one.
    Disk {
        path: PathBuf,
        free_bytes: u64,
    },
    Memory {
        critical: bool,
    },
    /// For one of [`Core::checkouts_to_check`](crate::Core::checkouts_to_check). The first of a
    /// checkout only says what was already so.
    PullRequest {
        checkout: PathBuf,
        pull_request: PullRequest,
    },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PullRequest {
    pub branch: String,
    pub state: PullRequestState,
    /// Unknown where only git was asked.
    pub url: Option<String>,
    pub title: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PullRequestState {
    /// The branch has no pull request or no upstream, or git alone says that it is not merged.
    Absent,
    Draft,
    /// Open, and no draft.
    Ready,
    Merged,
    Closed,
}
