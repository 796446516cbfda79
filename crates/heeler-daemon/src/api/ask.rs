//! The routes of asks, and of the rules that settle them.

use heeler_core::Core;
use heeler_core::api::{DecideAsk, ListAsks, ListRules, RevokeRule};
use heeler_core::ask::{AskKind, AskView, Verdict};
use heeler_core::authority::{Principal, RuleView};
use heeler_core::command::Command;
use heeler_core::refusal::Refusal;

use super::{Handle, find};
use crate::Daemon;
use crate::engine::Engine;

impl Handle for ListAsks {
    async fn handle(self, daemon: &Daemon, _: Principal) -> Result<Vec<AskView>, Refusal> {
        daemon.mailbox.inspect(|engine| open_asks(engine)).await
    }
}

/// Oldest first. Offers to apply are read from the store, as their work need not be in memory.
pub fn open_asks(Engine { core, store, .. }: &Engine) -> Result<Vec<AskView>, Refusal> {
    let mut asks = store.open_offers()?;
    asks.extend(core.open_asks().into_iter().filter(|ask| ask.kind != AskKind::Apply));
    asks.sort_by_key(|ask| ask.opened_at);
    Ok(asks)
}

impl Handle for DecideAsk {
    async fn handle(self, daemon: &Daemon, by: Principal) -> Result<AskView, Refusal> {
        let (ask, owner) = daemon.find_ask(&self.id).await?;
        // A config that is broken for the moment must not keep agents waiting.
        daemon.reconfigure().ok();
        let Self { verdict, binding, .. } = self;
        let approves = verdict == Verdict::Approve;
        daemon.mailbox.command(by, Command::Decide { owner, ask, verdict, binding }).await?;
        let decided = daemon.until(owner, move |core| core.ask_view(owner, ask)).await?;
        if approves && decided.kind == AskKind::Apply {
            daemon.landed(owner).await?;
        }
        Ok(decided)
    }
}

impl Handle for ListRules {
    async fn handle(self, daemon: &Daemon, _: Principal) -> Result<Vec<RuleView>, Refusal> {
        daemon.mailbox.read(Core::rules).await
    }
}

impl Handle for RevokeRule {
    async fn handle(self, daemon: &Daemon, by: Principal) -> Result<(), Refusal> {
        let rules = daemon.mailbox.read(Core::rules).await?;
        let rule = find::only(rules, |rule| rule.id, "rule", &self.id, "heeler rules")?;
        daemon.mailbox.command(by, Command::RevokeRule(rule.owner, rule.id)).await
    }
}
