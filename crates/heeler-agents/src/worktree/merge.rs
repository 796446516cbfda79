//! Merging commits. A conflict stops nothing: it stays in the files, and in the merge's message,
//! until some later commit resolves it.

use std::collections::BTreeSet;
use std::sync::Mutex;

use heeler_core::digest::Digest;
use heeler_core::worktree::{Basis, Commit, Prepared};

use super::{Repository, Result, git};

/// Starts a line of a merge's message, which goes on with a JSON list of files.
const CONFLICTS: &str = "Heeler-Conflicts: ";

pub(super) struct Merged {
    pub tree: String,
    pub conflicts: Vec<String>,
}

impl Repository<'_> {
    /// The commit that a worktree starts from.
    pub fn start(&self, basis: &[Basis]) -> Result<Prepared> {
        // After a join many requests want the same merge, and the first makes it for all.
        static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
        let start = {
            let _turn = ONE_AT_A_TIME.lock();
            self.resolve(basis)?
        };
        Ok(Prepared { conflicts: self.unresolved(&start)?, start })
    }

    fn resolve(&self, basis: &[Basis]) -> Result<Commit> {
        let commit = |part: &Basis| match part {
            Basis::Commit(commit) => Ok(commit.clone()),
            Basis::Merge(id, parts) => {
                if let Some(known) = self.find(&format!("{}/merge-{id}", self.namespace()))? {
                    return Ok(Commit(known));
                }
                let merged = self.resolve(parts)?;
                self.hold_as(&format!("merge-{id}"), &merged).map(|()| merged)
            }
        };
        self.merge_all(&basis.iter().map(commit).collect::<Result<Vec<_>>>()?)
    }

    /// Remembered, as the offer, each `diff` and `apply` all want the same merge.
    pub(super) fn merge_once(&self, commits: Vec<Commit>) -> Result<Commit> {
        if commits.len() < 2 {
            return self.merge_all(&commits);
        }
        let id = Digest::of(&commits);
        self.resolve(&[Basis::Merge(id, commits.into_iter().map(Basis::Commit).collect())])
    }

    pub(super) fn merge_all(&self, commits: &[Commit]) -> Result<Commit> {
        self.merge_halves(&self.tips(commits)?)
    }

    /// One by one, each merge would go through all the commits and changes before it.
    fn merge_halves(&self, tips: &[Commit]) -> Result<Commit> {
        match tips {
            [] => Ok(self.0.seed.as_ref().unwrap_or(&self.0.commit).clone()),
            [only] => Ok(only.clone()),
            _ => {
                let (first, second) = tips.split_at(tips.len() / 2);
                let (ours, theirs) = (self.merge_halves(first)?, self.merge_halves(second)?);
                self.commit_merge(&self.merge(&ours, &theirs)?, &[&ours, &theirs])
            }
        }
    }

    /// Those that no other one contains, in their order.
    fn tips(&self, commits: &[Commit]) -> Result<Vec<Commit>> {
        if commits.len() < 2 {
            return Ok(commits.to_vec());
        }
        let wanted: String = commits.iter().map(|commit| format!("{commit}\n")).collect();
        let history = self.git(&["rev-list", "--parents", "--stdin"]);
        let history = history.input(format!("{wanted}^{}\n", self.0.commit)).line()?;
        let mut seen: BTreeSet<_> = history.lines().flat_map(|it| it.split(' ').skip(1)).collect();
        Ok(commits.iter().filter(|commit| seen.insert(&commit.0)).cloned().collect())
    }

    /// Of two trees or commits, as if both came straight from `since`.
    pub(super) fn merge_since(&self, since: &Commit, ours: &str, theirs: &str) -> Result<Merged> {
        let child = |files| self.commit(&format!("{files}^{{tree}}"), &[since], "One side");
        self.merge(&child(ours)?, &child(theirs)?)
    }

    /// From their common ancestor.
    fn merge(&self, ours: &Commit, theirs: &Commit) -> Result<Merged> {
        let git = self.plain(&["merge-tree", "--write-tree", "--name-only", "--no-messages", "-z"]);
        let (_, output) = git.args([&ours.0, &theirs.0]).attempt()?;
        let mut fields = git::fields(&output).map(git::text);
        Ok(Merged { tree: fields.next().unwrap_or_default(), conflicts: fields.collect() })
    }

    pub(super) fn commit_merge(&self, merged: &Merged, parents: &[&Commit]) -> Result<Commit> {
        let mut message = "Merge".to_owned();
        if !merged.conflicts.is_empty() {
            message += &format!("\n\n{CONFLICTS}{}", serde_json::json!(merged.conflicts));
        }
        self.commit(&merged.tree, parents, &message)
    }

    /// Files that some merge left in conflict, and that are still as it left them or hold markers.
    pub(super) fn unresolved(&self, commit: &Commit) -> Result<Vec<String>> {
        if *commit == self.0.commit {
            return Ok(Vec::new());
        }
        let (range, grep) =
            (format!("{}..{commit}", self.0.commit), format!("--grep=^{CONFLICTS}"));
        let log =
            ["rev-list", "--no-commit-header", "--format=%H %b", "--basic-regexp", &grep, &range];
        let mut files = BTreeSet::new();
        for line in self.git(&log).line()?.lines() {
            let Some((merge, list)) = line.split_once(&format!(" {CONFLICTS}")) else { continue };
            for file in serde_json::from_str::<Vec<String>>(list).unwrap_or_default() {
                if !files.contains(&file) && self.is_unresolved(&file, merge, commit)? {
                    files.insert(file);
                }
            }
        }
        Ok(files.into_iter().collect())
    }

    fn is_unresolved(&self, file: &str, merge: &str, commit: &Commit) -> Result<bool> {
        let now = self.find(&format!("{commit}:{file}"))?;
        if now == self.find(&format!("{merge}:{file}"))? {
            return Ok(true);
        }
        let Some(object) = now else { return Ok(false) };
        let content = self.git(&["cat-file", "-p", &object]).run()?;
        Ok(content.split(|&byte| byte == b'\n').any(|line| line.starts_with(b"<<<<<<< ")))
    }
}
