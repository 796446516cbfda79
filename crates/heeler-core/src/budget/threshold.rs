//! Telling, once for each cap, that most or all of it is spent.

use std::time::Duration;

use super::Cap;
use crate::Core;
use crate::card::Tone;
use crate::id::{Owner, SessionId};
use crate::notice::{Category, Notice, Subject};
use crate::run::{self, LineKind};
use crate::usage::Caps;
use crate::work;

const WARNING: u32 = 80;
const SPENT: u32 = 100;

/// The highest threshold that a share has reached, if it is news.
fn untold(share: u32, caps: Caps, told: Option<(Caps, u32)>) -> Option<u32> {
    let reached = [SPENT, WARNING].into_iter().find(|threshold| share >= *threshold)?;
    told.is_none_or(|(told_of, told)| told_of != caps || told < reached).then_some(reached)
}

fn in_words(share: u32, budget: &str) -> String {
    if share < SPENT {
        format!("{share}% of {budget} is spent")
    } else {
        format!("{budget} is spent")
    }
}

fn notice(subject: Subject, threshold: u32, title: String, body: Option<String>) -> Notice {
    let tone = if threshold == SPENT { Tone::Error } else { Tone::Warning };
    Notice { tone, ..Notice::new(subject, Category::Budget, title, body.unwrap_or_default()) }
}

impl Core {
    pub(super) fn tell_threshold(&mut self, owner: Owner) {
        let caps = self[owner].charter.caps;
        let Some(share) = self[owner].spent.share(&caps) else { return };
        let told = match owner {
            Owner::Run(run) => self[run].told,
            Owner::Session(_) => self[owner].told.map(|told| (caps, told)),
        };
        let Some(threshold) = untold(share, caps, told) else { return };
        let text = in_words(share, "the budget");
        match owner {
            Owner::Run(run) => {
                self.record_run(run, run::Event::Told { caps, threshold });
                self.log(run, LineKind::Budget(threshold), text);
            }
            Owner::Session(stem) => {
                self.record(owner, work::Event::Told(threshold));
                self.tell_session(SessionId::Background(stem), threshold, &text);
            }
        }
    }

    /// After how much working time the owner is to be warned, unless it has been.
    pub(crate) fn time_warning(&self, owner: Owner) -> Option<Duration> {
        let work = &self[owner];
        let cap = work.charter.caps.time.filter(|cap| work.told_of_time != Some(*cap))?;
        Some(Duration::from(cap) / SPENT * WARNING)
    }

    pub(crate) fn warn_of_time(&mut self, owner: Owner) {
        let Some(cap) = self[owner].charter.caps.time else { return };
        self.record(owner, work::Event::ToldOfTime(cap));
        let text = in_words(WARNING, &format!("the {}", Cap::Time(cap)));
        match owner {
            Owner::Run(run) => self.log(run, LineKind::TimeCap, text),
            Owner::Session(stem) => self.tell_session(SessionId::Background(stem), WARNING, &text),
        }
    }

    fn tell_session(&mut self, id: SessionId, threshold: u32, text: &str) {
        let title = format!("{}: {text}", self[id].name);
        let body = self.spent_cap(id.owner()).or(Some(format!("heeler show {id}")));
        let within = vec![Subject::Workspace(self[id.owner()].charter.directory.clone())];
        let notice = notice(Subject::Session(id), threshold, title, body);
        self.rules.raise(Notice { within, ..notice });
    }

    /// Before the day is stored.
    pub(super) fn tell_daily_threshold(&mut self) {
        let (caps, spent) = (self.settings.daily, self.spent_day());
        let of_time = caps.time.map(|cap| super::percent(self.day.worked.0, cap.0));
        let share = self.day.spent.share(&caps).max(of_time).unwrap_or(0);
        let Some(threshold) = untold(share, caps, self.day.told) else { return };
        self.day.told = Some((caps, threshold));
        let body = spent.or(Some("At 100% all work pauses; see [budget.daily] in config".into()));
        self.rules.raise(notice(Subject::Day, threshold, in_words(share, "today's budget"), body));
    }

    /// One notice covers all the work that the daily cap stops.
    pub(crate) fn has_told_spent_day(&self) -> bool {
        self.spent_day().is_some() && self.day.told == Some((self.settings.daily, SPENT))
    }
}
