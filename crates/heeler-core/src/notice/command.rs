//! The core's commands and queries for notices.

use super::{Outcome, Recipient, RecipientId, Ticket};
use crate::Core;
use crate::authority::Principal;
use crate::refusal::Refusal;

impl Core {
    /// Channels and devices.
    pub fn recipients(&self) -> Vec<Recipient> {
        self.settings.channels.clone()
    }

    pub(crate) fn register_device(&mut self, _: Recipient, _: Principal) -> Result<(), Refusal> {
        Ok(())
    }

    pub(crate) fn drop_device(&mut self, _: &RecipientId, _: Principal) -> Result<(), Refusal> {
        Ok(())
    }

    pub(crate) fn send_test(&mut self, _: RecipientId) -> Result<(), Refusal> {
        Ok(())
    }

    pub(crate) fn note_delivery(&mut self, _: &Ticket, _: Outcome) {}
}
