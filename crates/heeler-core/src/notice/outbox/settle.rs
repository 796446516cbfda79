//! Taking the outcome of a push.

use std::time::Duration;

use super::clearance::ALERTS_AN_HOUR;
use super::{Flight, Outbox};
use crate::notice::{DeliveryState, Manner, Outcome, RecipientId, Ticket};
use crate::time::Time;

/// It doubles with each failure in a row.
const FIRST_BACKOFF: Duration = Duration::from_secs(2);
const LONGEST_BACKOFF: Duration = Duration::from_mins(15);
const GIVE_UP_AFTER: Duration = Duration::from_hours(7 * 24);

impl Outbox {
    pub fn settle(&mut self, ticket: &Ticket, outcome: Outcome, now: Time) {
        let to = &ticket.to;
        let Some(lane) = self.lanes.get_mut(to) else { return };
        let Some(flight) = lane.flight.take_if(|it| it.ticket == ticket.number) else { return };
        match outcome {
            Outcome::Sent(message_id) => {
                lane.failures = 0;
                self.note_sent(to, &flight, message_id, now);
            }
            Outcome::Retry { after, reason } => {
                let backoff = LONGEST_BACKOFF.min(FIRST_BACKOFF * (1 << lane.failures.min(16)));
                let retry_at = now + after.unwrap_or_default().max(backoff);
                (lane.failures, lane.not_before) = (lane.failures + 1, retry_at);
                flight.episodes.iter().for_each(|it| self.retry(*it, to, &reason, retry_at));
            }
            Outcome::Rejected(reason) => {
                flight.episodes.iter().for_each(|episode| self.give_up(*episode, to, &reason));
            }
            Outcome::Dead(reason) => {
                lane.dead = Some(reason.clone());
                flight.episodes.iter().for_each(|episode| self.give_up(*episode, to, &reason));
                self.drop_devices(|device| device.id == *to);
            }
        }
        self.stir();
    }

    fn note_sent(&mut self, to: &RecipientId, flight: &Flight, id: Option<String>, now: Time) {
        if flight.manner == Manner::Alerting {
            let alerts = self.alerts.edit(to.clone());
            alerts.push_back(now);
            alerts.drain(..alerts.len().saturating_sub(ALERTS_AN_HOUR));
        }
        let is_alone = flight.episodes.len() == 1;
        for &episode in &flight.episodes {
            let state = match flight.manner {
                Manner::Withdraw => DeliveryState::Withdrawn,
                // It was updated on the way.
                _ if self.lanes[to].owed.contains(&episode) => DeliveryState::Pending,
                _ => DeliveryState::Sent,
            };
            self.amend(episode, to, |delivery| {
                delivery.set(state, (!is_alone).then_some("in a summary"), Some(now));
                delivery.shown = is_alone;
                delivery.message_id = id.clone().or(delivery.message_id.take());
            });
            self.withdraw(episode);
        }
    }

    fn retry(&mut self, episode: u64, to: &RecipientId, reason: &str, at: Time) {
        // One that nobody is owed any more may have been forgotten while its push was under way.
        let Some(entry) = self.entries.get(&episode) else { return };
        if entry.notice.is_test() || at.since(entry.at) > GIVE_UP_AFTER {
            return self.give_up(episode, to, reason);
        }
        self.amend(episode, to, |delivery| delivery.set(delivery.state, Some(reason), Some(at)));
        self.queue(episode);
    }

    fn give_up(&mut self, episode: u64, to: &RecipientId, reason: &str) {
        self.lanes.entry(to.clone()).and_modify(|lane| _ = lane.owed.remove(&episode));
        self.amend(episode, to, |delivery| delivery.set(DeliveryState::Failed, Some(reason), None));
    }
}
