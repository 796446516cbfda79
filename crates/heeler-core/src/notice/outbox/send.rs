//! Choosing each recipient's next push.

use std::mem;
use std::time::Duration;

use super::clearance::Clearance;
use super::{Flight, Lane, Outbox};
use crate::notice::{
    DeliveryState, Entry, Manner, Notice, NoticeView, Outcome, Push, Recipient, RecipientId,
    Subject, Ticket,
};
use crate::time::Time;

/// An alert waits this long for others of the same moment, and for an ask that a program decides.
const GATHER: Duration = Duration::from_secs(1);
const MOST_AT_ONCE: usize = 3;
const TITLES_IN_SUMMARY: usize = 8;
const ANSWER_WITHIN: Duration = Duration::from_mins(1);

impl Outbox {
    /// The pushes that are due. Each is answered through [`Outbox::settle`].
    pub fn take_pushes(&mut self, now: Time) -> Vec<Push> {
        if self.wake.is_none_or(|wake| wake > now) {
            return Vec::new();
        }
        self.expire_flights(now);
        self.wake = None;
        let mut lanes = mem::take(&mut self.lanes);
        let pushes = lanes.iter_mut().filter_map(|(to, lane)| self.serve(to, lane, now)).collect();
        lanes.retain(|to, lane| lane.flight.is_some() || self.recipient(to).is_some());
        for flight in lanes.values().filter_map(|lane| lane.flight.as_ref()) {
            self.wake_at(flight.deadline);
        }
        self.lanes = lanes;
        pushes
    }

    fn expire_flights(&mut self, now: Time) {
        let overdue = self.lanes.iter().filter_map(|(to, lane)| {
            let flight = lane.flight.as_ref().filter(|flight| flight.deadline <= now)?;
            Some(Ticket { to: to.clone(), number: flight.ticket })
        });
        for ticket in overdue.collect::<Vec<_>>() {
            let outcome = Outcome::retry("it did not answer");
            self.settle(&ticket, outcome, now);
        }
    }

    fn serve(&mut self, id: &RecipientId, lane: &mut Lane, now: Time) -> Option<Push> {
        let to = self.recipient(id).cloned();
        let gone = to.is_none().then_some("it is no longer a recipient");
        if let Some(reason) = lane.dead.as_deref().or(gone) {
            for episode in mem::take(&mut lane.owed) {
                self.amend(episode, id, |it| it.set(DeliveryState::Failed, Some(reason), None));
            }
            return None;
        }
        let to = to.filter(|_| lane.flight.is_none())?;
        let ready = self.sift(&to, lane, now);
        let (manner, episodes) = self.choose(&ready, lane.not_before, now)?;
        episodes.iter().for_each(|episode| _ = lane.owed.remove(episode));
        let (notice, earlier) = match episodes[..] {
            [only] => {
                let entry = &self.entries[&only];
                (entry.view(), entry.deliveries[id].message_id.clone())
            }
            _ => (self.summary(&episodes, now), None),
        };
        let ticket = self.next_serial(now);
        lane.flight = Some(Flight { ticket, episodes, manner, deadline: now + ANSWER_WITHIN });
        let (ticket, collapse_id) =
            (Ticket { to: id.clone(), number: ticket }, format!("heeler-{}", notice.id));
        Some(Push { ticket, to, manner, notice, collapse_id, earlier })
    }

    /// Notes what is held or dropped, and gives the rest, oldest first.
    fn sift(&mut self, to: &Recipient, lane: &mut Lane, now: Time) -> Vec<(Manner, u64)> {
        // An update may have found that the recipient no longer wants it.
        let is_owed = |entry: &Entry| entry.owed().any(|id| *id == to.id);
        lane.owed.retain(|episode| self.entries.get(episode).is_some_and(is_owed));
        let mut ready = Vec::new();
        for episode in lane.owed.clone() {
            let entry = &self.entries[&episode];
            let was_held = entry.deliveries[&to.id].state == DeliveryState::Held;
            let (state, reason, until) = match self.clearance(entry, to, now) {
                Clearance::Go(manner) => {
                    ready.push((manner, episode));
                    if !was_held {
                        continue;
                    }
                    (DeliveryState::Pending, None, None)
                }
                Clearance::Hold(why, until) => {
                    self.wake_at(until);
                    (DeliveryState::Held, Some(why), Some(until))
                }
                Clearance::Skip(why) => {
                    lane.owed.remove(&episode);
                    (DeliveryState::Skipped, Some(why), None)
                }
            };
            self.amend(episode, &to.id, |delivery| delivery.set(state, reason, until));
        }
        ready
    }

    /// A test goes first, and then alerts.
    fn choose(
        &mut self,
        ready: &[(Manner, u64)],
        not_before: Time,
        now: Time,
    ) -> Option<(Manner, Vec<u64>)> {
        let alone = |&(manner, episode): &(Manner, u64)| (manner, vec![episode]);
        if not_before > now && !ready.is_empty() {
            self.wake_at(not_before);
            return None;
        }
        if let Some(test) = ready.iter().find(|(_, it)| self.entries[it].notice.is_test()) {
            return Some(alone(test));
        }
        let (alerts, others): (Vec<(Manner, u64)>, Vec<_>) =
            ready.iter().partition(|(manner, _)| *manner == Manner::Alerting);
        if let Some(oldest) = alerts.first() {
            let raised = self.entries[&oldest.1].at;
            // A notice from the future means that the clock was set back.
            if (raised..raised + GATHER).contains(&now) {
                self.wake_at(raised + GATHER);
            } else if alerts.len() > MOST_AT_ONCE {
                return Some((Manner::Alerting, alerts.iter().map(|(_, it)| *it).collect()));
            } else {
                return Some(alone(oldest));
            }
        }
        others.first().map(alone)
    }

    /// It takes the category of the most pressing of them.
    fn summary(&mut self, episodes: &[u64], now: Time) -> NoticeView {
        let mut notices: Vec<_> = episodes.iter().map(|it| &self.entries[it].notice).collect();
        notices.sort_by_key(|notice| notice.category);
        let titles: Vec<_> = notices.iter().take(TITLES_IN_SUMMARY).map(|it| &*it.title).collect();
        let title = format!("{} things need a look", notices.len());
        let notice = Notice::new(Subject::Inbox, notices[0].category, title, titles.join("\n"));
        let notice = notice.masked(&Default::default());
        Entry::new(self.next_serial(now), notice, std::iter::empty(), now).view()
    }
}
