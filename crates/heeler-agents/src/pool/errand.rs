//! A command that belongs to no attempt, such as the set-up of a worktree.

use std::io;
use std::path::PathBuf;

use heeler_core::exec::{Exec, ExecResult};
use heeler_core::id::Owner;

use super::Pool;
use super::plan::Plan;
use crate::keeper::{Entry, Link};

impl Pool {
    /// Runs it under a keeper, until it ends or `abandoned` does. If the daemon dies meanwhile, the
    /// next one ends it.
    pub async fn run_errand(
        &self,
        owner: Owner,
        directory: PathBuf,
        exec: &Exec,
        abandoned: impl Future<Output = ()>,
    ) -> io::Result<ExecResult> {
        let mut link = Plan::for_errand(&self.shared, owner, directory)?.start(&self.shared)?;
        self.shared.keepers.add(&link.tag);
        link.input(1, &[serde_json::to_string(exec)?]);
        let result = tokio::select! {
            result = result_of(&mut link) => result,
            () = abandoned => None,
        };
        link.end(&self.shared.home).await;
        self.shared.keepers.remove(&link.tag);
        link.folder.remove();
        result.ok_or_else(|| io::Error::other("it was ended early"))
    }
}

async fn result_of(link: &mut Link) -> Option<ExecResult> {
    while link.is_alive() {
        link.changed().await;
        for record in &mut link.spool {
            match record.entry {
                Entry::Line(line) if line.starts_with('{') => {
                    return serde_json::from_str(&line).ok();
                }
                Entry::Exit(_) => return None,
                _ => {}
            }
        }
    }
    None
}
