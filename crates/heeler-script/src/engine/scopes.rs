//! The tree of `pipeline` items and `parallel` tasks: their progress, the writers each has seen,
//! and the commits that each builds on.

use std::iter::successors;
use std::ops::Range;

use heeler_core::digest::Digest;
use heeler_core::script::{Items, Scope};
use heeler_core::worktree::Head;

/// Counts entries from 1, in the order that they were opened.
pub type ScopeId = usize;
/// The script's own top level.
const ROOT: ScopeId = 0;

/// A set of writers, as the XOR of their digests. Each writer is in one scope's set at a time, so
/// the order of their arrival leaves no trace, and a union costs the same at any size.
#[derive(Default, Clone, Copy)]
pub struct Writers(pub [u8; 32]);

impl Writers {
    fn with(self, other: Self) -> Self {
        Self(std::array::from_fn(|at| self.0[at] ^ other.0[at]))
    }
}

#[derive(Default, Clone)]
struct Entry {
    group: u32,
    stage: u32,
    writers: Writers,
    /// What its isolated calls have come to. A call leaves at most one here.
    heads: Vec<Head>,
}

/// One call of `pipeline` or `parallel`.
struct Group {
    parent: ScopeId,
    entries: Range<ScopeId>,
    /// How many unfinished entries are in each stage. Empty for `parallel`.
    in_stage: Vec<u32>,
    joined: bool,
}

pub struct Scopes {
    /// By [`ScopeId`].
    entries: Vec<Entry>,
    groups: Vec<Group>,
    items: Items,
    newest_pipeline: Option<usize>,
}

impl Scopes {
    pub fn new() -> Self {
        let (groups, items) = Default::default();
        Self { entries: vec![Entry::default()], groups, items, newest_pipeline: None }
    }

    /// Opens a group of `size` scopes, and gives the first.
    pub fn open(&mut self, parent: ScopeId, size: u32, stages: usize) -> ScopeId {
        let (first, group) = (self.entries.len(), self.groups.len());
        let entries = first..first + size as usize;
        self.entries.resize(entries.end, Entry { group: group as u32, ..Entry::default() });
        let in_stage = (0..stages).map(|stage| if stage == 0 { size } else { 0 }).collect();
        self.groups.push(Group { parent, entries, in_stage, joined: false });
        if parent == ROOT {
            self.items.total += u64::from(size);
            self.newest_pipeline = (stages > 0).then_some(group).or(self.newest_pipeline);
        }
        first
    }

    pub fn next_stage(&mut self, scope: ScopeId) {
        let entry = &mut self.entries[scope];
        let in_stage = &mut self.groups[entry.group as usize].in_stage;
        if let Some([left, entered, ..]) = in_stage.get_mut(entry.stage as usize..) {
            *left -= 1;
            *entered += 1;
            entry.stage += 1;
        }
    }

    pub fn finish(&mut self, scope: ScopeId, failed: bool) {
        let entry = &self.entries[scope];
        let group = &mut self.groups[entry.group as usize];
        if let Some(count) = group.in_stage.get_mut(entry.stage as usize) {
            *count -= 1;
        }
        if group.parent == ROOT {
            self.items.done += 1;
            self.items.failed += u64::from(failed);
        }
    }

    /// Hands the writers of this scope and of its siblings to the scope around them.
    pub fn join(&mut self, scope: ScopeId) {
        let group = &mut self.groups[self.entries[scope].group as usize];
        group.joined = true;
        let entries = self.entries[group.entries.clone()].iter_mut();
        let heads: Vec<_> = entries.flat_map(|entry| std::mem::take(&mut entry.heads)).collect();
        let entries = self.entries[group.entries.clone()].iter_mut();
        let writers = entries.map(|entry| std::mem::take(&mut entry.writers));
        let (parent, writers) = (group.parent, writers.fold(Writers::default(), Writers::with));
        self.add(parent, writers);
        let heir = self.heir(parent);
        self.entries[heir].heads.extend(heads);
    }

    pub fn wrote(&mut self, scope: ScopeId, order: u64) {
        self.add(scope, Writers(Digest::of_bytes(order.to_le_bytes()).0));
    }

    /// The writers that came before a call made now in this scope.
    pub fn writers(&self, scope: ScopeId) -> Writers {
        let sets = self.outwards(scope).map(|scope| self.entries[scope].writers);
        sets.fold(Writers::default(), Writers::with)
    }

    /// Notes what an isolated call came to, given the heads that it started from.
    pub fn advance(&mut self, scope: ScopeId, from: &[Head], head: Head) {
        let heir = self.heir(scope);
        let heads = &mut self.entries[heir].heads;
        match heads.first_mut() {
            Some(_) if head == Head::Base => {}
            Some(first) if from.contains(first) => *first = head,
            _ => heads.push(head),
        }
    }

    /// What a call made now in this scope builds on: at most one head for each scope around it.
    /// Where a scope has several, they get one name, and are added to `merges`.
    pub fn heads(&mut self, scope: ScopeId, merges: &mut Vec<(Digest, Vec<Head>)>) -> Vec<Head> {
        let scopes: Vec<_> = self.outwards(scope).collect();
        let head = |scope: ScopeId| {
            let heads = &mut self.entries[scope].heads;
            if heads.len() > 1 {
                let id = Digest::of(heads);
                merges.push((id, std::mem::replace(heads, vec![Head::Merge(id)])));
            }
            heads.first().cloned()
        };
        scopes.into_iter().rev().filter_map(head).collect()
    }

    pub fn describe(&self, scope: ScopeId) -> Option<Scope> {
        let item = (scope - self.group(scope)?.entries.start) as u32;
        let Entry { group, stage, .. } = self.entries[scope];
        Some(Scope { group, item, stage })
    }

    pub fn items(&self) -> Items {
        let stage = self.newest_pipeline.and_then(|group| {
            let in_stage = &self.groups[group].in_stage;
            let earliest = in_stage.iter().position(|&count| count > 0)?;
            Some((earliest as u32 + 1, in_stage.len() as u32))
        });
        Items { stage, ..self.items }
    }

    /// A bare promise can outlive its scope. What it writes then goes to the scope that was joined.
    fn heir(&self, scope: ScopeId) -> ScopeId {
        let open = |&scope: &ScopeId| self.group(scope).is_some_and(|group| !group.joined);
        self.outwards(scope).find(open).unwrap_or(ROOT)
    }

    fn add(&mut self, scope: ScopeId, writers: Writers) {
        let heir = self.heir(scope);
        self.entries[heir].writers = self.entries[heir].writers.with(writers);
    }

    fn outwards(&self, scope: ScopeId) -> impl Iterator<Item = ScopeId> {
        successors(Some(scope), |&scope| Some(self.group(scope)?.parent))
    }

    fn group(&self, scope: ScopeId) -> Option<&Group> {
        (scope != ROOT).then(|| &self.groups[self.entries[scope].group as usize])
    }
}
