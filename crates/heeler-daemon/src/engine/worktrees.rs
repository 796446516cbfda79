//! Performing the core's tasks for git, off its thread.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;
use std::time::Duration;

use heeler_agents::Pool;
use heeler_agents::worktree::{Bin, Repository, Slot};
use heeler_core::command::Command;
use heeler_core::exec::Exec;
use heeler_core::id::Owner;
use heeler_core::refusal::{Code, Refusal};
use heeler_core::worktree::{Base, Done, Preparation, Prepared, Task};
use tokio::runtime;
use tokio::sync::Mutex as Turn;
use tokio_util::sync::CancellationToken;

use crate::Daemon;
use crate::api::blocking;

const SETUP_TIMEOUT: Duration = Duration::from_mins(30);
const QUOTED_BYTES: usize = 600;

#[derive(Clone, Default)]
pub struct Worktrees(Arc<Mutex<BTreeMap<(Owner, u32), Preparing>>>);

#[derive(Clone, Default)]
struct Preparing {
    /// A core that was rebuilt may order a preparation that is still under way.
    turn: Arc<Turn<()>>,
    abandoned: CancellationToken,
}

impl Worktrees {
    /// Gives the answer, if there is one on the spot.
    pub fn perform(
        &self,
        base: Arc<Base>,
        task: Task,
        daemon: &Daemon,
        runtime: &runtime::Handle,
    ) -> Option<Command> {
        let owner = base.owner;
        let mut preparing = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        match task {
            Task::Abandon(slot) => preparing.get(&(owner, slot))?.abandoned.cancel(),
            Task::Prepare(task) => {
                let Preparing { turn, abandoned } =
                    preparing.entry((owner, task.slot)).or_default().clone();
                let (all, daemon) = (self.clone(), daemon.clone());
                runtime.spawn(async move {
                    let (_turn, session, slot) = (turn.lock().await, task.session, task.slot);
                    let prepared = prepare(base, task, &daemon, abandoned).await;
                    all.0.lock().unwrap_or_else(PoisonError::into_inner).remove(&(owner, slot));
                    daemon.mailbox.tell(Command::Git(owner, Done::Prepare(session, prepared)));
                });
            }
            Task::Pack(session, basis) => {
                let daemon = daemon.clone();
                runtime.spawn(async move {
                    let packed = daemon.cluster.pack(base, basis).await;
                    daemon.mailbox.tell(Command::Git(owner, Done::Prepare(session, packed)));
                });
            }
            // Here and now, so that no client is answered while a checkout is half changed.
            Task::Apply { is_resumed: true, .. } => return do_now(&base, task),
            task => {
                let mailbox = daemon.mailbox.clone();
                runtime.spawn_blocking(move || do_now(&base, task).map(|done| mailbox.tell(done)));
            }
        }
        None
    }
}

fn do_now(base: &Base, task: Task) -> Option<Command> {
    let repository = Repository(base);
    let done = match task {
        Task::Commit { session, slot, parent, message } => {
            Done::Commit(session, Slot::new(base, slot).commit(&parent, &message))
        }
        Task::Combine { remove, patches } => {
            remove.into_iter().for_each(|slot| warn(Slot::new(base, slot).remove()));
            // It stays if a directory is still in use.
            std::fs::remove_dir(&base.folder).ok();
            let offer = repository.offer(&patches);
            empty_bin(base.worktrees());
            Done::Combine(offer)
        }
        Task::Apply { landing, .. } => Done::Apply(repository.land(&landing)),
        Task::Prepare(_) | Task::Pack(..) | Task::Abandon(_) => return None,
    };
    Some(Command::Git(base.owner, done))
}

/// Nobody waits for this, not even a daemon that stops: the next one goes on with it.
pub fn empty_bin(worktrees: &Path) {
    let bin = Bin::new(worktrees);
    thread::Builder::new().name("bin".into()).spawn(move || bin.empty()).ok();
}

fn warn(result: Result<(), Refusal>) {
    result.unwrap_or_else(|refusal| tracing::warn!("{}", refusal.in_full()));
}

async fn prepare(
    base: Arc<Base>,
    Preparation { slot, lease, basis, setup, .. }: Preparation,
    daemon: &Daemon,
    abandoned: CancellationToken,
) -> Result<Prepared, Refusal> {
    if let Some(prepared) = Slot::new(&base, slot).ready_for(lease) {
        return Ok(prepared);
    }
    let (own, command) = (base.clone(), setup.as_ref().and_then(|setup| setup.command.clone()));
    let prepared = blocking(move || {
        let (prepared, slot) = (Repository(&own).start(&basis)?, Slot::new(&own, slot));
        slot.reset(&prepared.start, setup.is_none())?;
        slot.copy_ignored(&setup.unwrap_or_default().copy)?;
        Ok(prepared)
    });
    let prepared = prepared.await?;
    if let Some(command) = command {
        run_setup(&daemon.pool, &base, slot, command, &abandoned).await?;
    }
    Slot::new(&base, slot).mark_ready(lease, &prepared)?;
    Ok(prepared)
}

pub async fn run_setup(
    pool: &Pool,
    base: &Base,
    slot: u32,
    command: String,
    abandoned: &CancellationToken,
) -> Result<(), Refusal> {
    let exec = Exec { command, timeout: SETUP_TIMEOUT.into() };
    let errand = pool.run_errand(base.owner, base.worktree(slot), &exec, abandoned.cancelled());
    let failed =
        |why: String| Code::WrongState.because(format!("`{}` failed: {why}", exec.command));
    let result = errand.await.map_err(|error| failed(error.to_string()))?;
    if !result.ok {
        let said = result.stdout + &result.stderr;
        let end = said[said.ceil_char_boundary(said.len().saturating_sub(QUOTED_BYTES))..].trim();
        return Err(failed(format!("it exited with {}: {end}", result.exit_code)));
    }
    Ok(())
}
