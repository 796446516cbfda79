//! The thread that one run's script has to itself.

use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;

use heeler_core::command::Command;
use heeler_core::run::ScriptId;
use heeler_core::script::{Output, Program, Settlement};
use heeler_script::{STACK_BYTES, Script};

use super::Mailbox;

/// Dropping it stops the script.
pub struct ScriptThread {
    settlements: Sender<Settlement>,
    stop: Arc<AtomicBool>,
}

impl ScriptThread {
    pub fn spawn(
        id: ScriptId,
        program: Program,
        journal: Vec<Settlement>,
        mailbox: &Mailbox,
    ) -> Self {
        let (settlements, incoming) = mpsc::channel();
        let stop = Arc::new(AtomicBool::new(false));
        let (flag, engine) = (stop.clone(), mailbox.clone());
        let spawned =
            thread::Builder::new().name("script".into()).stack_size(STACK_BYTES).spawn(move || {
                let tell = |outputs| engine.tell(Command::Script(id, outputs));
                let play = || play(Script::new(program, flag), journal, &incoming, tell);
                if panic::catch_unwind(AssertUnwindSafe(play)).is_err() {
                    tell(vec![Output::Threw(
                        "the script engine crashed; see the daemon's log".into(),
                    )]);
                }
            });
        if let Err(error) = spawned {
            mailbox.tell(Command::Script(
                id,
                vec![Output::Threw(format!("the script cannot start: {error}"))],
            ));
        }
        Self { settlements, stop }
    }

    pub fn settle(&self, settlement: Settlement) {
        self.settlements.send(settlement).ok();
    }
}

impl Drop for ScriptThread {
    fn drop(&mut self) {
        self.stop.store(true, Ordering::Relaxed);
    }
}

fn play(
    mut script: Script,
    journal: Vec<Settlement>,
    incoming: &Receiver<Settlement>,
    tell: impl Fn(Vec<Output>),
) {
    journal.into_iter().for_each(|settlement| script.learn(settlement));
    // Told even when empty, as it shows that the replay is over.
    tell(script.advance());
    while let Ok(first) = incoming.recv() {
        std::iter::once(first)
            .chain(incoming.try_iter())
            .for_each(|settlement| script.learn(settlement));
        let outputs = script.advance();
        if !outputs.is_empty() {
            tell(outputs);
        }
    }
}
