//! Tokens, and the one-time links that give a browser one. Of both, only a hash is kept.

use std::collections::BTreeMap;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Principal, TokenScope};
use crate::Core;
use crate::batch::Effect;
use crate::digest::Digest;
use crate::id::TokenId;
use crate::machine;
use crate::refusal::{Code, Refusal};
use crate::settings::Approvals;
use crate::time::Time;

pub const LINK_LASTS: Duration = Duration::from_mins(5);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TokenView {
    pub id: TokenId,
    pub name: String,
    pub scope: TokenScope,
    pub created_at: Time,
    /// The kind of link that gave it to a browser; `None` for a bearer token.
    pub link: Option<LinkKind>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum LinkKind {
    /// For a browser on this machine.
    Open,
    /// For another device.
    Pair,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Link {
    pub hash: Digest,
    pub kind: LinkKind,
    pub scope: TokenScope,
    /// For the device, in place of the one that its browser gives.
    pub name: Option<String>,
    pub expires_at: Time,
    /// The link falls with the token that made it.
    pub maker: Option<TokenId>,
}

/// A link's use, with the token that its browser is about to get.
#[derive(Debug, Clone)]
pub struct Entry {
    pub link: Digest,
    /// That of the token which the browser had, if any, so that it stays one device.
    pub token: TokenId,
    pub hash: Digest,
    pub browser: String,
}

#[derive(Debug, Default)]
pub(crate) struct Tokens {
    pub held: BTreeMap<TokenId, (TokenView, Digest)>,
    pub links: BTreeMap<Digest, Link>,
}

impl Tokens {
    pub fn offer(&mut self, link: Link) {
        self.links.retain(|_, old| old.expires_at + LINK_LASTS > link.expires_at);
        self.links.insert(link.hash, link);
    }

    pub fn revoke(&mut self, token: TokenId) {
        self.held.remove(&token);
        self.links.retain(|_, link| link.maker != Some(token));
    }
}

impl Approvals {
    /// What a browser on this machine may do, where anything on this machine could have opened it.
    pub fn limit(self, link: Option<LinkKind>, scope: TokenScope) -> TokenScope {
        match (self, link) {
            (Self::Device, Some(LinkKind::Open)) => scope.min(TokenScope::Prompt),
            _ => scope,
        }
    }
}

impl Core {
    pub fn tokens(&self) -> Vec<TokenView> {
        let in_force = |(token, _): &(TokenView, _)| TokenView {
            scope: self.scope_of(token),
            ..token.clone()
        };
        self.machine.tokens.held.values().map(in_force).collect()
    }

    pub fn bearer(&self, secret: &str) -> Principal {
        let given = Digest::of_bytes(secret).to_string();
        let known = self.machine.tokens.held.values().find(|(_, hash)| hash.matches(&given));
        known.map_or(Principal::Unknown, |(token, _)| Principal::Remote {
            token: token.id,
            scope: self.scope_of(token),
        })
    }

    /// Its token, if it has one, has been neither revoked nor given another scope.
    pub fn stands(&self, principal: Principal) -> bool {
        let Principal::Remote { token, scope } = principal else { return true };
        self.machine.tokens.held.get(&token).is_some_and(|(it, _)| self.scope_of(it) == scope)
    }

    fn scope_of(&self, token: &TokenView) -> TokenScope {
        self.settings.approvals.limit(token.link, token.scope)
    }

    pub(crate) fn enter(&mut self, entry: Entry, by: Principal) -> Result<(), Refusal> {
        let link = self.machine.tokens.links.get(&entry.link).filter(|it| it.expires_at > self.now);
        let link = link.cloned().ok_or_else(|| {
            Code::Forbidden
                .because("this link has been used, or has expired")
                .hint("get a new one from `heeler open` or `heeler pair`")
        })?;
        let token = TokenView {
            id: entry.token,
            name: link.name.unwrap_or(entry.browser),
            scope: link.scope,
            created_at: self.now,
            link: Some(link.kind),
        };
        self.administer(machine::Event::LinkUsed(link.hash), by);
        self.administer(machine::Event::TokenCreated { token, hash: entry.hash }, by);
        self.effect(Effect::Disconnect(entry.token));
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::command::Command;
    use crate::id::Stem;

    fn link(secret: &str, maker: Option<TokenId>) -> Command {
        Command::OfferLink(Link {
            hash: Digest::of_bytes(secret),
            kind: LinkKind::Pair,
            scope: TokenScope::Manage,
            name: None,
            expires_at: Time(0) + LINK_LASTS,
            maker,
        })
    }

    fn enter(core: &mut Core, secret: &str, at: Time) -> Principal {
        let (link, cookie) = (Digest::of_bytes(secret), format!("cookie of {secret}"));
        let (token, hash) = (TokenId(Stem::new(link.0[0].into())), Digest::of_bytes(&cookie));
        let entry = Entry { link, token, hash, browser: String::new() };
        core.handle(Command::Enter(entry), Principal::Unknown, at).ok();
        core.bearer(&cookie)
    }

    #[test]
    fn a_link_ends_with_its_time_and_with_the_token_that_made_it() {
        let mut core = Core::new(Default::default(), Vec::new(), Default::default(), 1);
        for secret in ["early", "late"] {
            core.handle(link(secret, None), Principal::User, Time(0)).unwrap();
        }
        let phone = enter(&mut core, "early", Time(1));
        core.handle(link("passed on", phone.token()), phone, Time(1)).unwrap();
        core.handle(Command::RevokeToken(phone.token().unwrap()), phone, Time(2)).unwrap();

        assert_eq!(enter(&mut core, "passed on", Time(3)), Principal::Unknown);
        assert_eq!(enter(&mut core, "late", Time(0) + LINK_LASTS), Principal::Unknown);
    }
}
