//! The rules for `machine`.

use std::path::Path;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Rules;
use crate::notice::{Category, Notice, Subject};
use crate::time::Time;

const GB: u64 = 1_000_000_000;
pub const LOW_DISK: u64 = 5 * GB;
const ENOUGH_DISK: u64 = 6 * GB;
const DISK_RECOVERY: Duration = Duration::from_mins(10);
const LASTING_PRESSURE: Duration = Duration::from_mins(1);

#[derive(Default, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct Gauge {
    alarmed: bool,
    /// Since when every reading has spoken for the other state.
    #[serde(skip)]
    contradicted: Option<Time>,
}

impl Rules {
    pub(super) fn read_disk(&mut self, path: &Path, free: u64, now: Time) {
        let (alarm, calm) = (free < LOW_DISK, free > ENOUGH_DISK);
        let changed =
            self.gauge(Subject::Disk, [(alarm, Duration::ZERO), (calm, DISK_RECOVERY)], now);
        if changed == Some(true) {
            let body =
                format!("{}.{} GB is free on {}", free / GB, free % GB * 10 / GB, path.display());
            self.alarm(Subject::Disk, "The disk is nearly full", body);
        }
    }

    pub(super) fn read_memory(&mut self, critical: bool, now: Time) {
        let turns = [(critical, LASTING_PRESSURE), (!critical, Duration::ZERO)];
        if self.gauge(Subject::Memory, turns, now) == Some(true) {
            let body = "Pressure has been critical for a minute.".into();
            self.alarm(Subject::Memory, "Memory is running out", body);
        }
    }

    fn alarm(&mut self, subject: Subject, title: &str, body: String) {
        self.raise(Notice::new(subject, Category::Machine, title.into(), body).opened());
    }

    /// `turns` says whether the reading speaks for an alarm and for calm, and how long each must
    /// last. Gives whether it is now alarmed, if that has changed.
    fn gauge(&mut self, subject: Subject, turns: [(bool, Duration); 2], now: Time) -> Option<bool> {
        let gauge = self.gauges.get(&subject).copied().unwrap_or_default();
        let (speaks_for_turn, needs) = turns[usize::from(gauge.alarmed)];
        let contradicted = speaks_for_turn.then(|| gauge.contradicted.unwrap_or(now));
        if contradicted.is_none_or(|since| now.since(since) < needs) {
            if contradicted != gauge.contradicted {
                self.gauges.edit(subject).contradicted = contradicted;
            }
            return None;
        }
        self.gauges.insert(subject.clone(), Gauge { alarmed: !gauge.alarmed, contradicted: None });
        self.end(subject, Category::Machine);
        Some(!gauge.alarmed)
    }

    pub(super) fn excuse_gauges(&mut self) {
        for subject in [Subject::Disk, Subject::Memory] {
            if let Some(gauge) = self.gauges.jot(&subject) {
                gauge.contradicted = None;
            }
        }
    }
}
