//! Landing a change: in the checkout, beside what the user has done since, or on a new branch.

use std::sync::Mutex;

use heeler_core::apply::{Change, Landing, Outcome, SHORT_HASH};
use heeler_core::refusal::Code;
use heeler_core::worktree::Commit;

use super::base::{Snapshot, check_is_settled};
use super::swap::{Content, Edit, Swap};
use super::{Repository, Result, git};

/// Two changes must not be merged with the same state of a checkout.
static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());

impl Repository<'_> {
    pub fn land(&self, landing: &Landing) -> Outcome {
        let _turn = ONE_AT_A_TIME.lock();
        let landed = match &landing.branch {
            Some(branch) => self.land_on_branch(&landing.change, branch),
            None => self.land_in_checkout(landing),
        };
        landed.unwrap_or_else(|refusal| Outcome::Failed(refusal.in_full()))
    }

    fn swap(&self) -> Swap {
        let checkout = &self.0.checkout;
        Swap::new(&checkout.root, checkout.git_directory.join(format!("heeler-{}", self.0.owner)))
    }

    fn land_in_checkout(&self, landing: &Landing) -> Result<Outcome> {
        let swap = self.swap();
        if !swap.is_begun() {
            check_is_settled(&self.0.checkout)?;
            let moved = self.stage(landing, &self.snapshot()?)?;
            if !moved.is_empty() {
                return Ok(Outcome::Moved(moved));
            }
        }
        swap.finish().map(|()| Outcome::Applied)
    }

    /// Begins the swap, or gives the files that keep it from beginning.
    pub(super) fn stage(&self, landing: &Landing, now: &Snapshot) -> Result<Vec<String>> {
        self.hold(&landing.change.commit)?;
        let since = landing.after.as_ref().unwrap_or(&self.0.commit);
        let merged = self.merge_since(since, &now.tree, &landing.change.commit.0)?;
        if !merged.conflicts.is_empty() {
            return Ok(merged.conflicts);
        }
        let diff = self.raw_diff(&now.tree, &merged.tree)?;
        let fields: Vec<_> = git::fields(&diff).collect();
        let edits = fields.chunks_exact(2).map(|pair| edit(&git::text(pair[0]), pair[1]));
        let edits: Vec<_> = edits.collect();
        let objects = edits.iter().filter_map(|edit| Some(&*edit.content.as_ref()?.1));
        let objects: Vec<_> = objects.collect();
        self.swap().begin(&edits, self.blobs(&objects), || self.touched_since(now))
    }

    /// On the commit that the user was at. Their uncommitted changes come along, in a commit of
    /// their own, only if the change cannot do without them.
    fn land_on_branch(&self, change: &Change, branch: &str) -> Result<Outcome> {
        let (base, name) = (self.0, format!("refs/heads/{branch}"));
        if branch.starts_with('-')
            || branch == "HEAD"
            || !self.git(&["check-ref-format", &name]).attempt()?.0
        {
            let refusal =
                Code::BadInput.because(format!("`{branch}` is no valid name for a branch"));
            return Err(refusal.hint("give another, or a bare --branch to have one chosen"));
        }
        let message = format!("Apply heeler's change {:.SHORT_HASH$}", change.hash);
        let alone = self.merge_since(&base.commit, &base.head.0, &change.commit.0)?;
        let commit = if alone.conflicts.is_empty() {
            self.commit(&alone.tree, &[&base.head], &message)?
        } else {
            self.commit(&self.tree(&change.commit)?, &[&base.commit], &message)?
        };
        match self.find(&name)? {
            None => self.git(&["update-ref", &name, &commit.0, ""]).run().map(drop)?,
            Some(found) if found == commit.0 => {}
            Some(_) => {
                let refusal = Code::WrongState.because(format!("the branch {branch} exists"));
                return Err(refusal.hint("give --branch another name"));
            }
        }
        Ok(Outcome::Applied)
    }

    /// Merges another base's change into this base, conflicts and all, for an agent to resolve.
    pub fn seed(&self, since: &Commit, change: &Change) -> Result<(Commit, Vec<String>)> {
        let mut merged = self.merge_since(since, &self.0.commit.0, &change.commit.0)?;
        merged.conflicts.extend(change.conflicts.iter().cloned());
        merged.conflicts.sort();
        merged.conflicts.dedup();
        let seed = self.commit_merge(&merged, &[&self.0.commit])?;
        self.hold(&seed)?;
        Ok((seed, merged.conflicts))
    }
}

fn edit(summary: &str, name: &[u8]) -> Edit {
    let words: Vec<_> = summary.split(' ').collect();
    let content = match words[..] {
        [_, "000000", ..] => None,
        [_, "120000", _, object, _] => Some((Content::Link, object.into())),
        [_, mode, _, object, _] => {
            Some((Content::File { executable: mode == "100755" }, object.into()))
        }
        _ => None,
    };
    Edit { path: git::path(name).into(), existed: !summary.ends_with('A'), content }
}
