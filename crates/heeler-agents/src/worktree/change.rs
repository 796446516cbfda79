//! Combining patches into one change, and showing it.

use std::collections::BTreeSet;

use heeler_core::apply::{Change, DiffView, PatchView};
use heeler_core::digest::Digest;
use heeler_core::id::SessionId;
use heeler_core::worktree::{Commit, Patch};

use super::{Git, Repository, Result, git};

/// How the user departs from the usual patches.
#[derive(Default)]
pub struct Choice {
    pub with: BTreeSet<SessionId>,
    pub without: BTreeSet<SessionId>,
}

impl Choice {
    /// What unfinished requests left is taken only if it is asked for, or is all there is.
    fn among<'a>(&self, patches: &'a [Patch]) -> Vec<&'a Patch> {
        let any_finished = patches.iter().any(|patch| patch.finished);
        let is_wanted =
            |it: &&Patch| it.finished || !any_finished || self.with.contains(&it.session);
        patches.iter().filter(is_wanted).filter(|it| !self.without.contains(&it.session)).collect()
    }
}

impl Repository<'_> {
    pub fn combine(&self, patches: &[Patch], choice: &Choice) -> Result<Change> {
        let chosen = choice.among(patches);
        let commit = if choice.without.is_empty() {
            self.merge_once(chosen.iter().map(|patch| patch.to.clone()).collect())?
        } else {
            // A commit holds all that it built on, so each patch is taken by itself.
            chosen.iter().try_fold(self.merge_all(&[])?, |sum, patch| {
                self.commit_merge(&self.merge_since(&patch.from, &sum.0, &patch.to.0)?, &[&sum])
            })?
        };
        Ok(Change {
            hash: Digest::of(&(self.tree(&self.0.commit)?, self.tree(&commit)?)),
            patches: chosen.len() as u32,
            files: self.changed_files(&self.0.commit, &commit)?,
            conflicts: self.unresolved(&commit)?,
            commit,
        })
    }

    /// The usual change, held by a ref; `None` if it is empty.
    pub fn offer(&self, patches: &[Patch]) -> Result<Option<Change>> {
        let change = self.combine(patches, &Choice::default())?;
        self.hold(&change.commit)?;
        Ok(Some(change).filter(|change| !change.files.is_empty()))
    }

    pub fn diff(&self, patches: &[Patch], choice: &Choice, by_request: bool) -> Result<DiffView> {
        let Change { hash, commit, files, conflicts, .. } = self.combine(patches, choice)?;
        let chosen: BTreeSet<_> = choice.among(patches).iter().map(|it| it.session).collect();
        let view = |(patch, files): (&Patch, _)| {
            Ok(PatchView {
                id: patch.session,
                label: patch.name.clone(),
                finished: patch.finished,
                included: chosen.contains(&patch.session),
                files,
                commit: patch.to.clone(),
                text: by_request.then(|| self.unified(&patch.from, &patch.to)).transpose()?,
            })
        };
        let patches =
            patches.iter().zip(self.files_of_each(patches)?).map(view).collect::<Result<_>>()?;
        let (text, base) = (self.unified(&self.0.commit, &commit)?, self.0.commit.clone());
        Ok(DiffView { hash, files, conflicts, patches, text, base, commit })
    }

    fn diff_tree(&self, how: &[&str]) -> Git {
        self.plain(&["diff-tree", "-r", "--ignore-submodules=all"]).args(how)
    }

    fn compare(&self, how: &[&str], from: &str, to: &str) -> Result<Vec<u8>> {
        self.diff_tree(how).args([from, to]).run()
    }

    fn changed_files(&self, from: &Commit, to: &Commit) -> Result<Vec<String>> {
        let names = self.compare(&["--name-only", "-z"], &from.0, &to.0)?;
        Ok(git::fields(&names).map(git::text).collect())
    }

    /// With one git process for all.
    fn files_of_each(&self, patches: &[Patch]) -> Result<Vec<Vec<String>>> {
        let pairs: String = patches.iter().map(|it| format!("{} {}\n", it.to, it.from)).collect();
        let output = self.diff_tree(&["--stdin", "--always", "--raw", "-z"]).input(pairs).run()?;
        let (mut fields, mut lists) = (git::fields(&output), Vec::<Vec<_>>::new());
        // A commit's id begins each patch, and a summary with a colon comes before each name.
        while let Some(field) = fields.next() {
            match lists.last_mut().filter(|_| field.starts_with(b":")) {
                Some(files) => files.extend(fields.next().map(git::text)),
                None => lists.push(Vec::new()),
            }
        }
        Ok(lists)
    }

    fn unified(&self, from: &Commit, to: &Commit) -> Result<String> {
        self.compare(&["--patch", "--find-renames"], &from.0, &to.0).map(|it| git::text(&it))
    }

    /// Pairs of `:MODE MODE OBJECT OBJECT STATUS` and a name.
    pub(super) fn raw_diff(&self, from: &str, to: &str) -> Result<Vec<u8>> {
        self.compare(&["--raw", "-z"], from, to)
    }
}
