//! Staying with a run or a session: showing what it does, and putting its asks to the person.

mod asks;
mod run;
mod session;

use tokio::signal::unix::{Signal, SignalKind, signal};

pub use run::{Follow, OnCtrlC, announce, detach, later};
pub use session::{Role, attach};

/// From here on, this signal no longer ends the process by itself.
pub fn catch(kind: SignalKind) -> Signal {
    signal(kind).expect("the runtime takes signals")
}
