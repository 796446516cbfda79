//! The routes of tokens, trust and the audit log.

use std::path::PathBuf;

use heeler_core::Core;
use heeler_core::api::{CreateToken, ListAudit, ListTokens, NewToken, RevokeToken, Trust};
use heeler_core::authority::{AuditEntry, Deed, Principal, TokenView};
use heeler_core::command::Command;
use heeler_core::digest::Digest;
use heeler_core::id::TokenId;
use heeler_core::refusal::{Code, Refusal};
use heeler_core::text;

use super::{Handle, find};
use crate::Daemon;
use crate::engine::now;
use crate::random::{new_id, new_secret};

impl Handle for CreateToken {
    async fn handle(self, daemon: &Daemon, by: Principal) -> Result<NewToken, Refusal> {
        daemon.reconfigure()?;
        let (id, token) = (TokenId(new_id()), new_secret());
        let name = token_name(&self.name.unwrap_or_default());
        let view = TokenView { id, name, scope: self.scope, created_at: now(), link: None };
        let create = Command::CreateToken { token: view.clone(), hash: Digest::of_bytes(&token) };
        daemon.mailbox.command(by, create).await?;
        Ok(NewToken { token, view })
    }
}

impl Handle for ListTokens {
    async fn handle(self, daemon: &Daemon, _: Principal) -> Result<Vec<TokenView>, Refusal> {
        daemon.mailbox.read(Core::tokens).await
    }
}

impl Handle for RevokeToken {
    async fn handle(self, daemon: &Daemon, by: Principal) -> Result<(), Refusal> {
        let tokens = daemon.mailbox.read(Core::tokens).await?;
        let token = find::only(tokens, |token| token.id, "token", &self.id, "heeler token list")?;
        daemon.mailbox.command(by, Command::RevokeToken(token.id)).await
    }
}

impl Handle for ListAudit {
    async fn handle(self, daemon: &Daemon, _: Principal) -> Result<Vec<AuditEntry>, Refusal> {
        daemon
            .mailbox
            .inspect(move |engine| engine.store.audit(self.limit.unwrap_or(u32::MAX)))
            .await
    }
}

impl Handle for Trust {
    async fn handle(self, daemon: &Daemon, by: Principal) -> Result<PathBuf, Refusal> {
        daemon.mailbox.command(by, Command::Intend(Deed::Trust)).await?;
        let directory = self.directory.canonicalize().map_err(|error| {
            Code::BadInput.because(format!("cannot find {}: {error}", self.directory.display()))
        })?;
        daemon
            .mailbox
            .command(by, Command::Trust { directory: directory.clone(), trusted: self.trusted })
            .await?;
        Ok(directory)
    }
}

pub fn token_name(given: &str) -> String {
    text::cut(&text::flatten(given), 60)
}
