//! What becomes of a request whose attempt ended without an answer.

use super::Event;
use super::request::Release;
use crate::Core;
use crate::agent::{Failure, FailureClass, Start};
use crate::id::{RequestId, SessionId};
use crate::session::Ending;
use crate::timer::Timer;

/// As in Claude Code.
const STALL_ATTEMPTS: u32 = 6;

/// Reboots cost no attempt, but an agent that keeps killing its keeper must not go on forever.
const MOST_EXPIRED_CLAIMS: u32 = 20;

impl Core {
    /// Called once the attempt's processes are gone, so that two never work on one request.
    pub(crate) fn release(&mut self, id: RequestId, ending: &Ending) {
        let release = match ending {
            // The claim stands while a person has the session.
            Ending::HandedOver | Ending::Retired => return,
            Ending::Completed | Ending::Stopped | Ending::Suspended => Release::Excused,
            Ending::Restarted => Release::Afresh,
            Ending::Failed(failure) => match self.second_chance(id, failure) {
                Some(release) => release,
                None => return self.fail_request(id, failure),
            },
        };
        self.record_run(id.run, Event::Released(id.number, release));
        self.unwind_lease(id);
    }

    fn second_chance(&mut self, id: RequestId, failure: &Failure) -> Option<Release> {
        let request = &self[id];
        let spec = self.session(SessionId::Request(id)).and_then(|it| it.spec.as_ref());
        let was_resumed = spec.is_some_and(|spec| spec.start != Start::Fresh);
        Some(match failure.class {
            FailureClass::RateLimit { .. } | FailureClass::Quota { .. } | FailureClass::Login => {
                Release::Excused
            }
            FailureClass::CannotResume if was_resumed => Release::Afresh,
            FailureClass::SharedCrash if !request.alone => Release::Alone,
            FailureClass::Lost if request.expired_claims < MOST_EXPIRED_CLAIMS => Release::Expired,
            class if request.failures + 1 >= self.attempts_allowed(class) => return None,
            _ => {
                let backoff = self.settings.backoff.saturating_mul(1 << request.failures.min(6));
                let retry_at = self.now + backoff.mul_f64(0.5 + self.random.f64() / 2.0);
                self.log_failure(id, failure, Some(retry_at));
                self.timers.set(Timer::Retry(id), retry_at);
                Release::Failed { retry_at }
            }
        })
    }

    pub(super) fn attempts_allowed(&self, class: FailureClass) -> u32 {
        match class {
            FailureClass::Stalled => STALL_ATTEMPTS,
            FailureClass::Transient | FailureClass::Crashed | FailureClass::Quit => {
                self.settings.attempts
            }
            _ => 1,
        }
    }

    pub(crate) fn end_backoff(&mut self, id: RequestId) {
        if self.run(id.run).is_some_and(|run| run.request(id.number).retry_at.is_some()) {
            self.record_run(id.run, Event::BackoffEnded(id.number));
        }
    }
}
