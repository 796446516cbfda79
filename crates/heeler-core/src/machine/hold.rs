//! Resting a provider that is rate-limited or out of quota.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Event;
use crate::Core;
use crate::agent::{Failure, FailureClass};
use crate::time::{Millis, Time};
use crate::timer::Timer;

/// A provider's rate limit or spent quota. No request goes to it meanwhile.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Hold {
    pub until: Time,
    pub cause: String,
    pub quota: bool,
    /// How many holds in a row had no reset time, so that `until` is a guess.
    pub guesses: u32,
}

impl Hold {
    pub(crate) fn describe(&self, agent: &str, now: Time) -> String {
        let what = if self.quota { "is out of quota" } else { "is rate-limited" };
        let wait = Millis::from(self.until.since(now) + Duration::from_millis(999));
        let when = if self.guesses > 0 { "worth another try" } else { "reset" };
        format!("{agent} {what}, {when} in {wait}: {}", self.cause)
    }
}

impl Core {
    /// Rests the provider if the failure calls for that.
    pub(crate) fn hold_provider(&mut self, agent: &str, failure: &Failure) {
        let (quota, reset, first_guess, longest_guess) = match failure.class {
            FailureClass::RateLimit { reset } => (false, reset, 5, 300),
            FailureClass::Quota { reset } => (true, reset, 60, 3600),
            _ => return,
        };
        let reset = reset.filter(|reset| *reset > self.now);
        // Requests that were in flight together fail together, which is one hold.
        if self.machine.hold(agent, self.now).is_some_and(|hold| reset <= Some(hold.until)) {
            return;
        }
        let guessed = self.machine.holds.get(agent).map_or(0, |hold| hold.guesses);
        let guess = Duration::from_secs(longest_guess.min(first_guess << guessed.min(10)));
        let hold = Hold {
            until: reset.unwrap_or(self.now + guess),
            cause: failure.message.clone(),
            quota,
            guesses: if reset.is_some() { 0 } else { guessed + 1 },
        };
        if quota {
            self.tell_quota(agent, &hold);
        }
        self.record_machine(Event::Held { agent: agent.into(), hold: Some(hold) });
        self.watch_holds();
    }

    /// For when there is reason to think that the provider serves again.
    pub(crate) fn lift_guessed_hold(&mut self, agent: &str) {
        if self.machine.holds.get(agent).is_some_and(|hold| hold.guesses > 0) {
            self.record_machine(Event::Held { agent: agent.into(), hold: None });
        }
    }

    pub(crate) fn watch_holds(&mut self) {
        self.may_admit = true;
        let holds = self.machine.holds.iter();
        let reset = holds.filter(|(_, hold)| hold.guesses == 0 && hold.until <= self.now);
        for agent in reset.map(|(agent, _)| agent.clone()).collect::<Vec<_>>() {
            self.end_quota(agent);
        }
        let ends = self.machine.holds.values().map(|hold| hold.until);
        if let Some(earliest) = ends.filter(|until| *until > self.now).min() {
            self.timers.set(Timer::Hold, earliest);
        }
    }
}
