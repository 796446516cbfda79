//! Whether a delivery may go now, later or never.

use std::time::Duration;

use super::{Hush, Outbox};
use crate::notice::{Audience, DeliveryState, Entry, Manner, Notice, Recipient};
use crate::time::Time;

pub(super) const ALERTS_AN_HOUR: usize = 20;

pub(super) enum Clearance {
    Go(Manner),
    Hold(&'static str, Time),
    Skip(&'static str),
}

impl Outbox {
    pub(super) fn clearance(&self, entry: &Entry, to: &Recipient, now: Time) -> Clearance {
        const OVER: Clearance = Clearance::Skip("it was over before it was due");
        let (notice, state) = (&entry.notice, entry.deliveries[&to.id].state);
        if state == DeliveryState::Withdrawing {
            return Clearance::Go(Manner::Withdraw);
        }
        if notice.is_test() {
            return Clearance::Go(Manner::Alerting);
        }
        let is_over = entry.ended_at.is_some();
        // An alert that only the channel kept waiting is still owed, unless it calls for an answer.
        let is_moot = state == DeliveryState::Held
            || notice.manner() == Manner::Silent
            || entry.is_decided_ask();
        let awaited = || {
            Some(Clearance::Hold(
                "a person is at a screen",
                self.wait_for_reaction(entry, to, now)?,
            ))
        };
        match self.hindrance(notice, to, now).or_else(awaited) {
            _ if is_over && is_moot => OVER,
            Some(Clearance::Hold(..)) if is_over => OVER,
            hindrance => hindrance.unwrap_or(Clearance::Go(notice.manner())),
        }
    }

    fn hindrance(&self, notice: &Notice, to: &Recipient, now: Time) -> Option<Clearance> {
        let spare = |why, until| {
            if notice.is_problem() { Clearance::Hold(why, until) } else { Clearance::Skip(why) }
        };
        let hushed = self.hush_on(notice, now).map(|hush| match hush {
            Hush::Mute => Clearance::Skip("its subject is muted"),
            Hush::Snooze { until } => spare("its subject is snoozed", until),
        });
        hushed
            .or_else(|| {
                Some(Clearance::Hold("not silent for long enough", patience(notice, to, now)?))
            })
            .or_else(|| Some(spare("quiet hours", to.quiet_hours.as_ref()?.end_after(now)?)))
            .or_else(|| {
                let until = self.next_free_alert(to, now)?;
                (notice.manner() == Manner::Alerting)
                    .then_some(Clearance::Hold("this hour's alerts are used up", until))
            })
    }

    fn hush_on(&self, notice: &Notice, now: Time) -> Option<Hush> {
        let subjects = std::iter::once(&notice.subject).chain(&notice.within);
        subjects.filter_map(|it| self.hushes.get(it).copied()).find(|hush| hush.holds_at(now))
    }

    fn next_free_alert(&self, to: &Recipient, now: Time) -> Option<Time> {
        let alerts = self.alerts.get(&to.id).filter(|alerts| alerts.len() >= ALERTS_AN_HOUR)?;
        Some(*alerts.front()? + Duration::from_hours(1)).filter(|free| *free > now)
    }
}

/// Until when the recipient would rather not hear of a silence.
fn patience(notice: &Notice, to: &Recipient, now: Time) -> Option<Time> {
    let Audience::Patient { since, usual } = notice.audience else { return None };
    Some(since + to.stuck_minutes.map_or(usual.into(), Duration::from)).filter(|due| *due > now)
}
