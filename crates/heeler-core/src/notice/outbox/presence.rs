//! A person at a screen sees a notice there, so their devices wait a little for a reaction.

use std::time::Duration;

use super::Outbox;
use crate::notice::{Address, Entry, Recipient};
use crate::time::Time;

/// How long after their last input a person counts as there.
const FRESH: Duration = Duration::from_mins(1);

/// Not stored: after a restart, a push goes sooner and never later.
pub(super) struct Presence {
    input_at: Time,
    wait: Duration,
}

impl Outbox {
    pub fn attend(&mut self, wait: Duration, now: Time) {
        self.presence = Some(Presence { input_at: now, wait });
    }

    /// Counted from the notice, so that no amount of input holds a push for longer.
    pub(super) fn wait_for_reaction(
        &self,
        entry: &Entry,
        to: &Recipient,
        now: Time,
    ) -> Option<Time> {
        let is_device = !matches!(to.address, Address::Channel(_));
        let presence =
            self.presence.as_ref().filter(|it| is_device && entry.at < it.input_at + FRESH)?;
        Some(entry.at + presence.wait).filter(|until| *until > now)
    }
}
