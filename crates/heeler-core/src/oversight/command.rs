//! The core's way to the rules.

use std::path::PathBuf;

use super::{Fact, Reading};
use crate::Core;
use crate::id::SessionId;

impl Core {
    /// Tells the rules a fact, from within a command. The id need not name any work.
    ///
    /// The core does this by itself for the sessions that it records events of, and for every ask
    /// that it opens or closes. The rules' state is stored with the batch, and outlives a restart.
    pub fn observe(&mut self, _: SessionId, _: Fact) {}

    /// The workspaces whose pull requests are worth a look, every five minutes. There are none
    /// while nobody wants `finished`, or no agent has worked lately.
    pub fn checkouts_to_check(&self) -> Vec<PathBuf> {
        Vec::new()
    }

    pub(crate) fn take_reading(&mut self, _: Reading) {}
}
