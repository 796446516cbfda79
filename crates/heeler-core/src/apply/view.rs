//! A change as every interface shows it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Apply, Change, Landing, Outcome};
use crate::digest::Digest;
use crate::id::SessionId;
use crate::text::{self, counted};
use crate::worktree::Commit;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ApplyView {
    pub state: ApplyState,
    pub hash: Option<Digest>,
    pub patches: u32,
    pub files: u32,
    /// The files that need review.
    pub conflicts: Vec<String>,
    pub branch: Option<String>,
    pub error: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ApplyState {
    AwaitingApproval,
    Running,
    Applied,
    NeedsReview,
    Failed,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct DiffView {
    pub hash: Digest,
    /// From the repository's root. A renamed file is here by both its names.
    pub files: Vec<String>,
    /// Files in which patches overlap.
    pub conflicts: Vec<String>,
    pub patches: Vec<PatchView>,
    /// The whole change as a unified diff.
    pub text: String,
    pub base: Commit,
    pub commit: Commit,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PatchView {
    pub id: SessionId,
    pub label: String,
    /// False for what a failed, skipped or cancelled request left.
    pub finished: bool,
    pub included: bool,
    pub files: Vec<String>,
    pub commit: Commit,
    /// Its own unified diff, when asked for.
    pub text: Option<String>,
}

impl Apply {
    pub fn view(&self) -> Option<ApplyView> {
        let landed = |landing: &Landing, state| ApplyView {
            branch: landing.branch.clone(),
            ..landing.change.view(state)
        };
        Some(match (&self.landing, &self.tried, &self.offer) {
            (Some(landing), ..) => landed(landing, ApplyState::Running),
            (_, Some((landing, Outcome::Applied)), _) => landed(landing, ApplyState::Applied),
            (_, Some((landing, Outcome::Moved(files))), _) => ApplyView {
                conflicts: files.clone(),
                error: Some("the checkout has changed in the same places".into()),
                ..landed(landing, ApplyState::NeedsReview)
            },
            (_, Some((landing, Outcome::Failed(error))), _) => {
                ApplyView { error: Some(error.clone()), ..landed(landing, ApplyState::Failed) }
            }
            (.., Some(offer)) if offer.conflicts.is_empty() => {
                offer.view(ApplyState::AwaitingApproval)
            }
            (.., Some(offer)) => offer.overlap(),
            (None, None, None) => ApplyView {
                state: ApplyState::Failed,
                hash: None,
                patches: 0,
                files: 0,
                conflicts: Vec::new(),
                branch: None,
                error: Some(self.fault.clone()?),
            },
        })
    }
}

impl Change {
    fn view(&self, state: ApplyState) -> ApplyView {
        ApplyView {
            state,
            hash: Some(self.hash),
            patches: self.patches,
            files: self.files.len() as u32,
            conflicts: self.conflicts.clone(),
            branch: None,
            error: None,
        }
    }

    pub(super) fn overlap(&self) -> ApplyView {
        ApplyView { error: Some("patches overlap".into()), ..self.view(ApplyState::NeedsReview) }
    }

    pub(crate) fn title(&self) -> String {
        let review = if self.conflicts.is_empty() { "" } else { ", which need review" };
        format!("Apply changes to {}{review}", counted(self.files.len() as u32, "file", "files"))
    }

    pub(crate) fn detail(&self, owner: impl std::fmt::Display) -> String {
        let line = |file: &String| {
            let mark = if self.conflicts.contains(file) { " (patches overlap)" } else { "" };
            format!("{}{mark}\n", text::visible(file).replace('\n', "\\n"))
        };
        let files: String = self.files.iter().map(line).collect();
        format!("{files}\nhash: {}\nread it first: heeler diff {owner}", self.hash)
    }
}
