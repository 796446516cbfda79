//! What a worker does with its claim, and what ends one without the worker.

use super::{Account, FailClaim, check_lease};
use crate::Core;
use crate::agent::FailureClass;
use crate::authority::{Authority, Principal};
use crate::budget::Spend;
use crate::id::{RequestId, RunId};
use crate::refusal::{Code, Refusal};
use crate::run::{Claim, Event, Lease, Outcome};
use crate::session::Ending;
use crate::text;
use crate::time::Millis;

const LONGEST_CAUSE: usize = 4000;

impl Core {
    pub(super) fn extend_claim(
        &mut self,
        claim: Claim,
        length: Option<Millis>,
        by: Principal,
    ) -> Result<(), Refusal> {
        let (id, lease) = (claim.request, self.held(claim, by)?);
        let (length, before) = (length.unwrap_or(lease.length), lease.length);
        check_lease(length)?;
        let timeout = self.timeout_of(id);
        if self.now.since(self[id].timed_from) >= timeout.into() {
            let why = format!("{} timed out after {timeout}", self[id].agent);
            self.fail_request(id, &FailureClass::TimedOut.because(&why));
            return Err(over(claim, &why));
        }
        if length != before {
            self.record_run(id.run, Event::Extended(id.number, length));
        }
        self.renew(claim);
        Ok(())
    }

    pub(super) fn answer_claim(
        &mut self,
        claim: Claim,
        text: &str,
        account: Account,
        by: Principal,
    ) -> Result<(), Refusal> {
        self.held(claim, by)?;
        let id = claim.request;
        let answer = self[id].read_answer(text).map_err(|violation| {
            self.record_run(id.run, Event::Corrected(id.number));
            let refusal = Code::BadInput.because(format!("the answer is refused: {violation}"));
            refusal.hint("the claim stands; answer again, corrected")
        })?;
        self.take_account(id, account);
        self.settle_request(id, Ok(answer), Outcome::Done);
        self.measure(id);
        Ok(())
    }

    pub(super) fn fail_claim(
        &mut self,
        claim: Claim,
        failure: FailClaim,
        by: Principal,
    ) -> Result<(), Refusal> {
        self.held(claim, by)?;
        if failure.why.trim().is_empty() {
            return Err(Code::BadInput.because("the cause is empty").hint("say why it failed"));
        }
        self.take_account(claim.request, failure.account);
        let class = if failure.retry { FailureClass::Transient } else { FailureClass::Permanent };
        let why = text::cut(&text::flatten(&failure.why), LONGEST_CAUSE);
        self.release(claim.request, &Ending::Failed(class.because(why)));
        Ok(())
    }

    pub(super) fn return_claim(&mut self, claim: Claim) {
        if self.lease_of(claim).is_some() {
            self.release(claim.request, &Ending::Stopped);
        }
    }

    /// For a run that is over. Through a pause its claims stand, so that no work is lost.
    pub(in crate::run) fn recall_from_workers(&mut self, run: RunId) {
        for id in self[run].leased_requests().collect::<Vec<_>>() {
            if self.is_with_worker(id) {
                self.release(id, &Ending::Stopped);
            }
        }
    }

    fn take_account(&mut self, id: RequestId, account: Account) {
        if account != Account::default() {
            self.record_run(id.run, Event::Accounted(id.number, account));
            self.charge_worker(id.run, account.into());
        }
    }

    /// The lease, if it stands and is the caller's to use.
    fn held(&self, claim: Claim, by: Principal) -> Result<&Lease, Refusal> {
        let id = claim.request;
        if !self.has_request(id) || !(1..=self[id].claims).contains(&claim.number) {
            let refusal = Code::NotFound.because(format!("no claim is {claim}"));
            return Err(refusal.hint("give the `claim` that came with the request"));
        }
        match self.lease_of(claim).filter(|_| self.is_with_worker(id)) {
            Some(lease) if lease.holder == by || by.authority() == Authority::Manage => Ok(lease),
            Some(_) => Err(Code::Forbidden.because(format!("claim {claim} is another worker's"))),
            None => Err(over(claim, self.fate_of(claim))),
        }
    }

    fn fate_of(&self, claim: Claim) -> &'static str {
        let request = &self[claim.request];
        match request.outcome {
            _ if request.last_expired == Some(claim.number) => "it has expired",
            Some(Outcome::Done) => "its request has been answered",
            Some(Outcome::Failed(_)) => "its request has failed",
            Some(Outcome::Skipped) => "its request was skipped",
            None if self[claim.request.run].is_over() => "its run has ended",
            None => "it has expired, or was given up",
        }
    }
}

fn over(claim: Claim, why: &str) -> Refusal {
    Code::WrongState
        .because(format!("claim {claim} no longer stands: {why}"))
        .hint("drop this work, and claim another request")
}

impl From<Account> for Spend {
    fn from(account: Account) -> Self {
        Self { tokens: account.tokens, reported: account.cost_usd, ..Self::default() }
    }
}
