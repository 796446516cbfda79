//! Workers: programs outside heeler that claim the requests of an `external` agent.
//!
//! A worker holds a [lease](super::Lease) and has no session. heeler only hears how its claim ends.

mod api;
mod grant;
mod reply;
mod terms;

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

pub use api::*;

use super::{Claim, Lease};
use crate::Core;
use crate::authority::Principal;
use crate::id::{Owner, RequestId, SessionId, Stem};
use crate::refusal::{Code, Refusal};
use crate::time::Millis;

/// Of a lease, and of a wait for a request.
const LONGEST: Duration = Duration::from_hours(24);

/// What a worker says.
#[derive(Debug, Clone)]
pub enum Word {
    /// Answered by [`Effect::Hand`](crate::batch::Effect::Hand), whenever there is a request.
    Wait(Ticket, ClaimRequest),
    Leave(Ticket, String),
    Extend(Claim, Option<Millis>),
    Answer(Claim, String, Account),
    Fail(Claim, FailClaim),
    /// The worker never got this claim.
    Return(Claim),
}

/// Names one call that waits for a request.
pub type Ticket = Stem;

/// The workers that wait, by agent, longest first. No event holds this.
pub(crate) type Workers = BTreeMap<String, VecDeque<(Ticket, Lease)>>;

impl Word {
    pub(crate) fn owner(&self) -> Option<Owner> {
        match self {
            Self::Wait(..) | Self::Leave(..) | Self::Return(_) => None,
            Self::Extend(claim, _) | Self::Answer(claim, ..) | Self::Fail(claim, _) => {
                Some(Owner::Run(claim.request.run))
            }
        }
    }
}

impl Core {
    pub(crate) fn hear_worker(&mut self, word: Word, by: Principal) -> Result<(), Refusal> {
        match word {
            Word::Wait(ticket, wish) => self.enqueue_worker(ticket, wish, by)?,
            Word::Leave(ticket, agent) => self.dequeue_worker(ticket, &agent),
            Word::Extend(claim, length) => self.extend_claim(claim, length, by)?,
            Word::Answer(claim, text, account) => self.answer_claim(claim, &text, account, by)?,
            Word::Fail(claim, failure) => self.fail_claim(claim, failure, by)?,
            Word::Return(claim) => self.return_claim(claim),
        }
        Ok(())
    }

    pub(crate) fn is_with_worker(&self, id: RequestId) -> bool {
        self[id.run].leased.contains(&id.number)
            && self.session(SessionId::Request(id)).is_none_or(|it| !it.is_running())
    }
}

fn check_lease(length: Millis) -> Result<(), Refusal> {
    if length == Millis(0) || length > LONGEST.into() {
        let refusal = Code::BadInput.because("a lease must be over 0 and at most 24 hours long");
        return Err(refusal.hint("take a short one, such as 60s, and extend it while you work"));
    }
    Ok(())
}
