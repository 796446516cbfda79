//! The thread that one run's script has to itself.

use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::Duration;

use heeler_core::command::Command;
use heeler_core::run::ScriptId;
use heeler_core::script::{Output, Program, Settlement};
use heeler_script::{Leash, STACK_BYTES, Script};
use tokio::runtime;
use tokio::sync::watch;

use super::Mailbox;

/// Below this, a sleep would be a busy loop while the script waits for a CPU.
const SHORTEST_WATCH: Duration = Duration::from_millis(100);

/// Dropping it stops the script.
pub struct ScriptThread {
    settlements: Sender<Settlement>,
    leash: Arc<Leash>,
}

impl ScriptThread {
    pub fn spawn(
        id: ScriptId,
        program: Program,
        journal: Vec<Settlement>,
        mailbox: &Mailbox,
        runtime: &runtime::Handle,
    ) -> Self {
        let (settlements, incoming) = mpsc::channel();
        let (running, is_running) = watch::channel(false);
        let (leash, mailbox) = (Arc::<Leash>::default(), mailbox.clone());
        let tell = move |outputs| mailbox.tell(Command::Script(id, outputs));
        runtime.spawn(guard(leash.clone(), is_running, tell.clone()));

        let (held, say) = (leash.clone(), tell.clone());
        let spawned =
            thread::Builder::new().name("script".into()).stack_size(STACK_BYTES).spawn(move || {
                let play = || play(Script::new(program, held), journal, &incoming, &running, &say);
                if panic::catch_unwind(AssertUnwindSafe(play)).is_err() {
                    say(vec![Output::Threw(
                        "the script engine crashed; see the daemon's log".into(),
                    )]);
                }
            });
        if let Err(error) = spawned {
            tell(vec![Output::Threw(format!("the script cannot start: {error}"))]);
        }
        Self { settlements, leash }
    }

    pub fn settle(&self, settlement: Settlement) {
        self.settlements.send(settlement).ok();
    }
}

impl Drop for ScriptThread {
    fn drop(&mut self) {
        self.leash.stop();
    }
}

/// Fails a script that does not halt at its CPU limit. Its thread ends when QuickJS next looks up.
async fn guard(leash: Arc<Leash>, mut running: watch::Receiver<bool>, tell: impl Fn(Vec<Output>)) {
    while running.wait_for(|it| *it).await.is_ok() && running.has_changed().is_ok() {
        match leash.time_left() {
            Some(Duration::ZERO) => return tell(leash.give_up()),
            left => tokio::time::sleep(left.unwrap_or_default().max(SHORTEST_WATCH)).await,
        }
    }
}

fn play(
    mut script: Script,
    journal: Vec<Settlement>,
    incoming: &Receiver<Settlement>,
    running: &watch::Sender<bool>,
    tell: impl Fn(Vec<Output>),
) {
    journal.into_iter().for_each(|settlement| script.learn(settlement));
    let advance = |script: &mut Script| {
        running.send_replace(true);
        let outputs = script.advance();
        running.send_replace(false);
        outputs
    };
    // Told even when empty: the first shows that the replay is over, and a commit may wait on any.
    tell(advance(&mut script));
    while let Ok(first) = incoming.recv() {
        std::iter::once(first)
            .chain(incoming.try_iter())
            .for_each(|settlement| script.learn(settlement));
        tell(advance(&mut script));
    }
}
