//! Worktrees: where isolated sessions work, and the commits that they leave.
//!
//! This file holds what passes between the core and git. The state is in `state`, and the
//! transitions are in the files beside it.

mod lease;
mod remote;
mod setup;
mod state;
mod tend;

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use state::Event;
pub(crate) use state::Worktrees;

use crate::apply::{Change, Landing, Outcome};
use crate::digest::Digest;
use crate::id::{Owner, SessionId};
use crate::refusal::{Code, Refusal};
use crate::time::Time;

/// A git commit's whole id.
#[derive(
    Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
pub struct Commit(pub String);

impl fmt::Display for Commit {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// What a call builds on, as its script names it.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Head {
    /// An isolated call came before it, and changed nothing.
    Base,
    Commit(Commit),
    /// Several heads, which are listed once, however many calls build on them.
    Merge(Digest),
}

/// A head with all that it stands for.
#[derive(Debug, Clone)]
pub enum Basis {
    Commit(Commit),
    Merge(Digest, Arc<[Basis]>),
}

#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
pub struct Isolation {
    /// Every session gets a worktree, also one that does not ask for it.
    pub all: bool,
    /// `None` if nothing hinted that one would be needed.
    pub base: Option<Result<Arc<Base>, Refusal>>,
}

impl Isolation {
    pub fn base(&self) -> Result<&Arc<Base>, Refusal> {
        match &self.base {
            Some(base) => base.as_ref().map_err(Refusal::clone),
            None => Err(Code::BadInput
                .because("it was started without worktree isolation")
                .hint("write `isolation: \"worktree\"` in the script, or pass --isolate")),
        }
    }
}

/// What the user had when the work started, and where its worktrees go.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Base {
    pub owner: Owner,
    pub checkout: Checkout,
    /// The files, uncommitted and untracked ones included. Its parent is `head`.
    pub commit: Commit,
    pub head: Commit,
    /// Dates every commit, so that making one again gives the same id.
    pub taken_at: Time,
    /// Holds this owner's worktrees and nothing else.
    pub folder: PathBuf,
    pub setup: Setup,
    /// A conflicted merge that the session is to resolve.
    pub seed: Option<Commit>,
}

/// The user's own working tree.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Checkout {
    pub root: PathBuf,
    /// From `root` to where the work was started.
    pub inner: PathBuf,
    pub git_directory: PathBuf,
    /// The one that all of the repository's worktrees share.
    pub common_directory: PathBuf,
    /// The user's own list of files that git ignores in every repository.
    pub excludes: PathBuf,
}

impl Base {
    /// Holds the folders of all owners.
    pub fn worktrees(&self) -> &Path {
        self.folder.parent().unwrap_or(&self.folder)
    }

    /// The root of a worktree. It has the checkout's name, which build tools may rely on.
    pub fn worktree(&self, slot: u32) -> PathBuf {
        let name = self.checkout.root.file_name().unwrap_or("root".as_ref());
        self.folder.join(slot.to_string()).join(name)
    }

    /// Where a session works in a worktree.
    pub fn directory(&self, slot: u32) -> PathBuf {
        self.worktree(slot).join(&self.checkout.inner).components().collect()
    }
}

/// What makes a fresh worktree fit for work.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
pub struct Setup {
    /// Patterns for ignored files of the checkout.
    pub copy: Vec<String>,
    pub command: Option<String>,
    /// It comes from the repository, so the user must approve it.
    pub proposed: bool,
}

/// All that one session changed.
#[derive(Debug, Clone, PartialEq)]
pub struct Patch {
    pub session: SessionId,
    pub name: String,
    pub from: Commit,
    pub to: Commit,
    /// False for what a failed, skipped or cancelled request left.
    pub finished: bool,
}

/// Work for git. Each but `Abandon` is answered by the [`Done`] of its name.
#[derive(Debug)]
pub enum Task {
    Prepare(Preparation),
    /// Finds the commit to start from, and sends it to the runners. Answered as `Prepare` is.
    Pack(SessionId, Vec<Basis>),
    /// Ends the set-up command in this slot, if one runs.
    Abandon(u32),
    Commit {
        session: SessionId,
        slot: u32,
        parent: Commit,
        message: String,
    },
    /// Removes these slots' directories, and combines the patches.
    Combine {
        remove: Vec<u32>,
        patches: Vec<Patch>,
    },
    Apply {
        landing: Landing,
        /// An earlier daemon began it, and may have left the checkout half changed.
        is_resumed: bool,
    },
}

#[derive(Debug)]
pub struct Preparation {
    pub session: SessionId,
    pub slot: u32,
    /// Counts the owner's leases. A slot that is prepared for this one is left as it is.
    pub lease: u64,
    pub basis: Vec<Basis>,
    /// `None` keeps the ignored files that the slot has, as the same item goes on in it.
    pub setup: Option<Setup>,
}

#[derive(Debug, Clone)]
pub enum Done {
    Prepare(SessionId, Result<Prepared, Refusal>),
    Commit(SessionId, Result<Committed, Refusal>),
    /// `None` if nothing has changed.
    Combine(Result<Option<Change>, Refusal>),
    Apply(Outcome),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Prepared {
    pub start: Commit,
    /// Files that a merge left with conflicts.
    pub conflicts: Vec<String>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Committed {
    /// `None` if nothing has changed.
    pub commit: Option<Commit>,
    /// The directory holds more than its commit does, such as build output.
    pub has_ignored: bool,
    /// Submodules with changes, which no commit can hold.
    pub left: Vec<String>,
}
