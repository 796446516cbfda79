//! Quiet hours, by the wall clock of a time zone.

use jiff::tz::TimeZone;
use jiff::{Timestamp, civil};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::time::Time;

/// Written `{start: "22:00", end: "07:00", timeZone: "Europe/Oslo"}`; `time_zone` is read too.
/// Bad values are refused as they are read.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "Written", into = "Written")]
pub struct QuietHours {
    start: civil::Time,
    end: civil::Time,
    zone: TimeZone,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[schemars(inline)]
struct Written {
    /// Such as `"22:00"`.
    start: String,
    /// Such as `"07:00"`.
    end: String,
    /// Such as `"Europe/Oslo"`. It may be spelt `time_zone`.
    #[serde(alias = "time_zone")]
    time_zone: String,
}

impl QuietHours {
    pub fn new(start: &str, end: &str, time_zone: &str) -> Result<Self, String> {
        let clock = |text: &str| {
            civil::Time::strptime("%H:%M", text)
                .map_err(|_| format!("`{text}` is no time of day, such as \"22:00\""))
        };
        let zone = TimeZone::get(time_zone).ok().filter(|zone| zone.iana_name().is_some());
        let zone =
            zone.ok_or(format!("`{time_zone}` is no IANA time zone, such as \"Europe/Oslo\""))?;
        let hours = Self { start: clock(start)?, end: clock(end)?, zone };
        if hours.start == hours.end {
            return Err(format!("quiet hours cannot both start and end at {start}"));
        }
        Ok(hours)
    }

    /// When they are next over, if it is quiet now.
    pub(super) fn end_after(&self, now: Time) -> Option<Time> {
        let mut moment = Timestamp::from_millisecond(now.0.try_into().ok()?).ok()?;
        while let Some(left) = self.left_at(moment) {
            // A clock change on the way moves the end, so it is a place to look again.
            let change = self.zone.following(moment).next().map(|it| it.timestamp());
            let end = moment.checked_add(left).ok()?;
            moment = change.map_or(end, |change| change.min(end));
        }
        Some(Time(moment.as_millisecond().try_into().ok()?)).filter(|end| *end > now)
    }

    /// By the wall clock; `None` outside them.
    fn left_at(&self, moment: Timestamp) -> Option<jiff::SignedDuration> {
        let until_end = |time: civil::Time| {
            let ahead = time.duration_until(self.end);
            if ahead.is_positive() { ahead } else { ahead + jiff::SignedDuration::from_hours(24) }
        };
        Some(until_end(self.zone.to_datetime(moment).time()))
            .filter(|left| *left <= until_end(self.start))
    }
}

impl TryFrom<Written> for QuietHours {
    type Error = String;

    fn try_from(written: Written) -> Result<Self, String> {
        Self::new(&written.start, &written.end, &written.time_zone)
    }
}

impl From<QuietHours> for Written {
    fn from(hours: QuietHours) -> Self {
        let clock = |time: civil::Time| format!("{:02}:{:02}", time.hour(), time.minute());
        let time_zone = hours.zone.iana_name().unwrap_or_default().into();
        Self { start: clock(hours.start), end: clock(hours.end), time_zone }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn time(text: &str) -> Time {
        Time(text.parse::<Timestamp>().unwrap().as_millisecond() as u64)
    }

    #[test]
    fn they_end_by_the_wall_clock_across_midnight_and_clock_changes() {
        for (end, now, over) in [
            ("07:00", "2027-01-15T21:59+01:00", None),
            ("07:00", "2027-01-15T22:00+01:00", Some("2027-01-16T07:00+01:00")),
            ("07:00", "2027-01-16T07:00+01:00", None),
            ("07:00", "2027-03-27T23:00+01:00", Some("2027-03-28T07:00+02:00")),
            ("07:00", "2027-10-30T23:00+02:00", Some("2027-10-31T07:00+01:00")),
            // That night has no half past two.
            ("02:30", "2027-03-27T23:00+01:00", Some("2027-03-28T03:00+02:00")),
        ] {
            let hours = QuietHours::new("22:00", end, "Europe/Oslo").unwrap();
            assert_eq!(hours.end_after(time(now)), over.map(time), "at {now}");
        }
    }

    #[test]
    fn bad_values_are_refused() {
        for (start, zone) in
            [("24:00", "UTC"), ("late", "UTC"), ("07:00", "UTC"), ("22:00", "Mars")]
        {
            assert!(QuietHours::new(start, "07:00", zone).is_err(), "{start} in {zone}");
        }
    }
}
