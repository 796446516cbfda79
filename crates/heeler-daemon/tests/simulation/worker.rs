//! An external worker that is slow and forgetful, and says things twice.

use std::collections::BTreeMap;

use heeler_core::Core;
use heeler_core::authority::Principal;
use heeler_core::command::Command;
use heeler_core::id::{RequestId, Stem};
use heeler_core::run::worker::{Account, ClaimRequest, ClaimView, Word};
use heeler_core::time::{Millis, Time};

use crate::agents::COST_OF_A_TURN;

pub const AGENT: &str = "farm";

#[derive(Default)]
pub struct Worker {
    claims: Vec<ClaimView>,
    newest: BTreeMap<RequestId, u32>,
}

impl Worker {
    pub fn take(&mut self, view: ClaimView) {
        let before = self.newest.insert(view.request, view.claim.number);
        assert!(before < Some(view.claim.number), "a claim is handed out twice");
        self.claims.push(view);
    }

    pub fn act(&mut self, core: &mut Core, luck: &mut fastrand::Rng, now: Time) {
        let mut say = |word, by| core.handle(Command::Worker(word), by, now);
        let Some(view) = luck.choice(&self.claims).filter(|_| luck.u8(..4) > 0) else {
            let (ticket, lease_ms) = (Stem::new(1), Some(Millis(2000)));
            let wish =
                ClaimRequest { agent: AGENT.into(), name: None, lease_ms, wait_ms: Millis(1) };
            say(Word::Leave(ticket, AGENT.into()), Principal::System).unwrap();
            return say(Word::Wait(ticket, wish), Principal::User).unwrap();
        };
        let account = Account { cost_usd: Some(COST_OF_A_TURN.into()), ..Account::default() };
        let word = match luck.bool() {
            true => Word::Extend(view.claim, None),
            false => Word::Answer(view.claim, view.prompt.to_uppercase(), account),
        };
        let is_stale = view.claim.number < self.newest[&view.request];
        assert!(say(word, Principal::User).is_err() || !is_stale, "a stale claim is honoured");
    }
}
