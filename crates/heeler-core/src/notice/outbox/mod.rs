//! The outbox: which notice is owed to whom. It holds only open episodes and owed deliveries.

mod clearance;
mod presence;
mod send;
mod settle;

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::mem;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::entry::Delivery;
use super::{
    Audience, Category, DeliveryState, Entry, Manner, Notice, Recipient, RecipientId, Subject,
};
use crate::table::{Stored, Table};
use crate::text::Secrets;
use crate::time::Time;
use presence::Presence;

#[derive(Default)]
pub(crate) struct Outbox {
    channels: BTreeMap<RecipientId, Recipient>,
    devices: Table<RecipientId, Recipient>,
    hushes: Table<Subject, Hush>,
    /// When each recipient's latest alerting pushes went.
    alerts: Table<RecipientId, VecDeque<Time>>,
    entries: BTreeMap<u64, Entry>,
    newest: BTreeMap<(Subject, Category), u64>,
    unsaved: BTreeSet<u64>,
    lanes: BTreeMap<RecipientId, Lane>,
    /// The last number that an episode or a ticket was given.
    serial: u64,
    /// When to look at what is owed again.
    wake: Option<Time>,
    presence: Option<Presence>,
    /// Of all work, as one notice may speak of several, and may outlast them. Never stored.
    secrets: Secrets,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Hush {
    Mute,
    Snooze { until: Time },
}

/// One recipient's queue. None waits for another's.
#[derive(Default)]
struct Lane {
    /// Without what is in flight.
    owed: BTreeSet<u64>,
    flight: Option<Flight>,
    failures: u32,
    not_before: Time,
    dead: Option<String>,
}

struct Flight {
    ticket: u64,
    /// More than one in a summary.
    episodes: Vec<u64>,
    manner: Manner,
    deadline: Time,
}

impl Outbox {
    pub fn tables(&mut self) -> [(&'static str, &mut dyn Stored); 3] {
        [("devices", &mut self.devices), ("hushes", &mut self.hushes), ("alerts", &mut self.alerts)]
    }

    /// Oldest first.
    pub fn restore(&mut self, entry: Entry) {
        let episode = entry.episode;
        self.serial = self.serial.max(episode);
        self.newest.insert(entry.topic(), episode);
        self.entries.insert(episode, entry);
        self.queue(episode);
    }

    /// What the store lacks. What is no longer live is then forgotten.
    pub fn take_unsaved(&mut self) -> Vec<Entry> {
        let episodes = mem::take(&mut self.unsaved).into_iter();
        let entries: Vec<_> = episodes.filter_map(|it| self.entries.get(&it).cloned()).collect();
        for entry in entries.iter().filter(|entry| !entry.is_live()) {
            self.entries.remove(&entry.episode);
            if self.newest.get(&entry.topic()) == Some(&entry.episode) {
                self.newest.remove(&entry.topic());
            }
        }
        entries
    }

    pub fn next_deadline(&self) -> Option<Time> {
        self.wake
    }

    pub fn recipients(&self) -> impl Iterator<Item = &Recipient> {
        self.channels.values().chain(self.devices.values())
    }

    pub fn recipient(&self, id: &RecipientId) -> Option<&Recipient> {
        self.channels.get(id).or(self.devices.get(id))
    }

    pub fn set_channels(&mut self, channels: &[Recipient]) {
        channels.iter().for_each(|channel| self.revive_if_moved(channel));
        self.channels = channels.iter().map(|it| (it.id.clone(), it.clone())).collect();
        self.stir();
    }

    pub fn register(&mut self, device: Recipient) {
        self.revive_if_moved(&device);
        self.devices.insert(device.id.clone(), device);
        self.stir();
    }

    pub fn drop_devices(&mut self, which: impl Fn(&Recipient) -> bool) {
        for device in self.devices.values().filter(|it| which(it)) {
            self.alerts.remove(&device.id);
        }
        self.devices.retain(|device| !which(device));
        self.stir();
    }

    fn revive_if_moved(&mut self, recipient: &Recipient) {
        if self.recipient(&recipient.id).is_none_or(|known| known.address != recipient.address) {
            self.revive(&recipient.id);
        }
    }

    pub fn revive(&mut self, id: &RecipientId) {
        if let Some(lane) = self.lanes.get_mut(id) {
            (lane.dead, lane.failures, lane.not_before) = Default::default();
        }
    }

    pub fn hush(&mut self, subject: Subject, hush: Option<Hush>, now: Time) {
        self.hushes.retain(|hush| hush.holds_at(now));
        match hush {
            Some(hush) => self.hushes.insert(subject, hush),
            None => self.hushes.remove(&subject),
        };
        self.stir();
    }

    pub fn hushes(&self, now: Time) -> Vec<(Subject, Hush)> {
        let in_force = self.hushes.iter().filter(|(_, hush)| hush.holds_at(now));
        in_force.map(|(subject, hush)| (subject.clone(), *hush)).collect()
    }

    pub fn secrets(&self) -> &Secrets {
        &self.secrets
    }

    pub fn learn_secrets(&mut self, secrets: &Secrets) {
        self.secrets.learn(secrets);
    }

    /// While an episode is open, a silent notice updates it and an alerting one is not repeated.
    pub fn raise(&mut self, notice: Notice, now: Time) {
        let notice = notice.masked(&self.secrets);
        let topic = (notice.subject.clone(), notice.category);
        if let Some(entry) = self.newest_of(&topic).filter(|entry| entry.is_open()) {
            if notice.manner() == Manner::Silent && entry.notice != notice {
                self.update(entry.episode, notice);
            }
            return;
        }
        self.end(&topic, now);
        let entry = Entry::new(self.next_serial(now), notice, self.recipients(), now);
        self.unsaved.insert(entry.episode);
        self.restore(entry);
    }

    fn update(&mut self, episode: u64, notice: Notice) {
        let Some(mut entry) = self.entries.remove(&episode) else { return };
        for (to, delivery) in &mut entry.deliveries {
            if let Some(anew) = self.recipient(to).and_then(|to| Delivery::of(&notice, to)) {
                (delivery.state, delivery.reason) = (anew.state, anew.reason);
            }
        }
        self.unsaved.insert(episode);
        self.restore(Entry { notice, ..entry });
        self.enqueue(episode, |_| true);
    }

    /// The notice is no longer true.
    pub fn end(&mut self, topic: &(Subject, Category), now: Time) {
        let Some(entry) = self.newest_of(topic).filter(|it| it.ended_at.is_none()) else { return };
        let episode = entry.episode;
        self.edit(episode, |entry| entry.ended_at = Some(now));
        self.withdraw(episode);
        self.stir();
    }

    fn withdraw(&mut self, episode: u64) {
        let Some(entry) = self.entries.get(&episode).filter(|it| it.is_decided_ask()) else {
            return;
        };
        let showing = entry.deliveries.iter().filter(|(to, delivery)| {
            (delivery.state, delivery.shown) == (DeliveryState::Sent, true)
                && self.recipient(to).is_some_and(|to| to.withdraws)
        });
        for to in showing.map(|(to, _)| to.clone()).collect::<Vec<_>>() {
            self.amend(episode, &to, |delivery| delivery.state = DeliveryState::Withdrawing);
        }
        self.queue(episode);
    }

    /// Time that the machine slept is no silence.
    pub fn excuse(&mut self, slept: Duration) {
        for entry in self.entries.values_mut() {
            if let Audience::Patient { since, .. } = &mut entry.notice.audience {
                *since = *since + slept;
                self.unsaved.insert(entry.episode);
            }
        }
        self.stir();
    }

    fn newest_of(&self, topic: &(Subject, Category)) -> Option<&Entry> {
        self.entries.get(self.newest.get(topic)?)
    }

    /// Follows the clock, so that it rises across restarts.
    fn next_serial(&mut self, now: Time) -> u64 {
        self.serial = now.0.max(self.serial + 1);
        self.serial
    }

    fn queue(&mut self, episode: u64) {
        self.enqueue(episode, |lane| lane.flight.as_ref().is_none_or(|it| !it.carries(episode)));
    }

    fn enqueue(&mut self, episode: u64, admits: impl Fn(&Lane) -> bool) {
        for to in self.entries.get(&episode).into_iter().flat_map(Entry::owed) {
            let lane = self.lanes.entry(to.clone()).or_default();
            if admits(lane) {
                lane.owed.insert(episode);
            }
        }
        self.stir();
    }

    fn edit(&mut self, episode: u64, change: impl FnOnce(&mut Entry)) {
        if let Some(entry) = self.entries.get_mut(&episode) {
            change(entry);
            self.unsaved.insert(episode);
        }
    }

    /// A change that changes nothing is not stored.
    fn amend(&mut self, episode: u64, to: &RecipientId, change: impl FnOnce(&mut Delivery)) {
        let entry = self.entries.get_mut(&episode);
        let Some(delivery) = entry.and_then(|entry| entry.deliveries.get_mut(to)) else { return };
        let before = delivery.clone();
        change(delivery);
        if *delivery != before {
            self.unsaved.insert(episode);
        }
    }

    fn stir(&mut self) {
        self.wake_at(Time::default());
    }

    fn wake_at(&mut self, time: Time) {
        self.wake = Some(self.wake.map_or(time, |wake| wake.min(time)));
    }
}

impl Flight {
    fn carries(&self, episode: u64) -> bool {
        self.episodes.contains(&episode)
    }
}

impl Hush {
    fn holds_at(self, now: Time) -> bool {
        !matches!(self, Self::Snooze { until } if until <= now)
    }
}
