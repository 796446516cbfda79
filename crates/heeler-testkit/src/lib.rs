//! Runs tests beside the real agents and the mock model of `tests/rig`, and fuzzes parsers.

mod fuzz;
pub mod manual;
mod model;
mod sandbox;
mod services;
mod stand_in;

use std::thread::sleep;
use std::time::{Duration, Instant};

pub use fuzz::{Mutator, fuzz};
pub use model::{ModelRequest, model_requests};
pub use sandbox::{Sandbox, in_own_network, sandboxed};
pub use stand_in::{Answer, Received, StandIn};

/// How long a test waits for anything. Generous, as it is only ever reached by a failure.
pub const PATIENCE: Duration = Duration::from_secs(90);

/// Waits until `condition` holds. `what` completes "gave up waiting until ...".
#[track_caller]
pub fn eventually(what: &str, mut condition: impl FnMut() -> bool) {
    let started = Instant::now();
    while !condition() {
        assert!(started.elapsed() < PATIENCE, "gave up waiting until {what}");
        sleep(Duration::from_millis(20));
    }
}
